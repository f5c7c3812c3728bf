package ecs_test

import (
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestEachWayToFailIsNamedBeforeTheBreakerTrips(t *testing.T) {
	for tag, want := range map[string][]string{
		"missing":     {"Image example/web:missing could not be pulled", "CannotPullContainerError", "changes containerDefinitions[web].image", "Check the repository"},
		"crash":       {"Container web exited with code 1"},
		"oom":         {"Container web ran out of memory"},
		"unhealthy":   {"health check of container web"},
		"unreachable": {"load balancer's health check"},
		"nosecret":    {"secrets"},
		"nologs":      {"logging", "log group"},
		"nonetwork":   {"could not start", "network"},
	} {
		t.Run(tag, func(t *testing.T) {
			scene(t, one(awssim.Service{LoadBalancer: true}), func(t *testing.T, r rig) {
				r.image(tag)
				out := r.Deploy()
				first := enginetest.All[*event.Cause](out, web)[0]
				contains(t, first.Summary+first.Change+first.Advice, want...)
				if !first.Time.Before(r.truth().Last().FailedAt) {
					t.Errorf("the cause came after the breaker:\n%s", out)
				}
				r.want(out, event.RolledBack, "web:1", want[0], "of")
				equal(t, "notes", len(enginetest.All[*event.Note](out, "")), 0)
			})
		})
	}
}

func TestACauseHasTheLogsAndTheChangeButNoValue(t *testing.T) {
	seed := awssim.Service{Environment: map[string]string{"DATABASE_URL": "postgres://old-secret", "TOKEN": "kept-secret"}}
	scene(t, one(seed), func(t *testing.T, r rig) {
		r.Engine.StateDir = t.TempDir()
		r.AWS.DecideFate(awssim.CrashWithout("web", "DATABASE_URL", "token is kept-secret, key is new-secret", "FATAL: DATABASE_URL is not set"))
		r.Manifest(`services: {web: {task_definition: [{name: web, image: 'example/web:v1',
  environment: [{name: TOKEN, value: kept-secret}, {name: KEY, value: new-secret}],
  logConfiguration: {logDriver: awslogs, options: {awslogs-group: /ecs/web, awslogs-region: us-east-1, awslogs-stream-prefix: ecs}}}]}}`)
		out := r.console(engine.Request{})
		enginetest.Await[*event.RunSettled](out, "")
		cause := enginetest.Last[*event.Cause](out, web)
		equal(t, "change", cause.Change, "This revision removes DATABASE_URL from the environment.")
		contains(t, strings.Join(cause.Logs, "\n"), "token is (hidden), key is (hidden)", "FATAL")
		lacks(t, out.Want(web, event.RolledBack).Cause, "FATAL")

		var lines strings.Builder
		for _, line := range out.Ask(event.LogsQuery{Step: web}).Logs {
			lines.WriteString(line.Text)
		}
		contains(t, lines.String(), "FATAL")
		tasks := out.Ask(event.TasksQuery{Step: web}).Tasks
		if !tasks[0].New || tasks[len(tasks)-1].New || tasks[len(tasks)-1].Revision != "web:1" {
			t.Errorf("%+v", tasks)
		}
		lacks(t, out.Detach().String()+lines.String(), "old-secret", "kept-secret", "new-secret")
		contains(t, out.String(), "environment[KEY]")
	})
}

func TestACauseOnlyGainsEvidence(t *testing.T) {
	patient := awssim.Service{Environment: map[string]string{"DATABASE_URL": "postgres://db"}, Settings: `{"deploymentConfiguration":
		{"deploymentCircuitBreaker": {"enable": true, "rollback": true, "thresholdConfiguration": {"type": "COUNT", "value": 30}}}}`}
	scene(t, one(patient), func(t *testing.T, r rig) {
		r.AWS.DecideFate(awssim.CrashWithout("web", "DATABASE_URL", "starting", "FATAL: DATABASE_URL is not set"))
		r.Manifest(`services: {web: {task_definition: [{name: web, image: 'example/web:v1',
  logConfiguration: {logDriver: awslogs, options: {awslogs-group: /ecs/web, awslogs-stream-prefix: ecs}}}]}}`)
		causes := enginetest.All[*event.Cause](r.Deploy(), web)
		equal(t, "advice before any line", causes[0].Advice, "Read its log in the CloudWatch group /ecs/web.")
		equal(t, "lines at the end", len(causes[len(causes)-1].Logs), 2)
		for i, cause := range causes[1:] {
			if before := causes[i]; len(cause.Logs) < len(before.Logs) || before.Change != "" && cause.Change != before.Change {
				t.Errorf("%+v came after %+v", cause, before)
			}
			if len(cause.Logs) > 0 && cause.Advice != "" {
				t.Errorf("advice under the log lines: %s", cause.Advice)
			}
		}
	})
}

func TestTheEssentialContainerThatDiedIsBlamed(t *testing.T) {
	scene(t, one(awssim.Service{Definition: definitionOf(appAndProxy)}), func(t *testing.T, r rig) {
		r.Manifest(`services: {web: {image: 'example/proxy:crash'}}`)
		out := r.Deploy()
		r.want(out, event.RolledBack, "shop:1", "Container proxy exited")
		contains(t, enginetest.Last[*event.Cause](out, web).Advice, "no logConfiguration")
	})
}

func TestRoutineStopsAndAPassingShortageAreNoFailures(t *testing.T) {
	for _, fate := range []awssim.Fate{{Kind: awssim.SpotInterrupted}, {Kind: awssim.NoPlacement, After: 4 * time.Second}} {
		scene(t, plain, func(t *testing.T, r rig) {
			r.AWS.SetFate("v2", fate)
			r.image("v2")
			out := r.Run(engine.Request{FailFast: true})
			r.want(out, event.Succeeded, "web:2")
			equal(t, "causes", len(enginetest.All[*event.Cause](out, web)), 0)
		})
	}
}

func TestALastingShortageIsTheCause(t *testing.T) {
	scene(t, plain, func(_ *testing.T, r rig) {
		r.AWS.SetFate("v2", awssim.Fate{Kind: awssim.NoPlacement, Uncounted: true})
		r.image("v2")
		r.want(r.Run(engine.Request{Timeout: time.Minute}), event.Unknown, "web:1", "cannot place a task")
	})
}

func TestFailFastRollsBackAtTheFirstFailureThatCannotHeal(t *testing.T) {
	patient := awssim.Service{Settings: `{"deploymentConfiguration": {"deploymentCircuitBreaker":
		{"enable": true, "rollback": true, "thresholdConfiguration": {"type": "COUNT", "value": 50}}}}`}
	for _, seed := range []awssim.Service{patient, {Breaker: awssim.BreakerOff}} {
		for _, denied := range [][]string{nil, {"StopServiceDeployment"}, recordCalls} {
			scene(t, one(seed), func(t *testing.T, r rig) {
				r.deny(denied...)
				r.image("missing")
				out := r.Run(engine.Request{FailFast: true}).WantExit(event.ExitRolledBack)
				r.want(out, event.RolledBack, "web:1", "--fail-fast", "could not be pulled")
				equal(t, "revision", r.truth().Revision, "web:1")
				equal(t, "steady", r.truth().Steady, true)
			})
		}
	}
}

func TestACauseDoesNotQuoteAChangedSecret(t *testing.T) {
	container := func(password string) string {
		return definitionOf(`{"name": "web", "image": "example/web:v1", "command": ["serve", "postgres://app:` + password + `@db/shop"]}`)
	}
	scene(t, one(awssim.Service{Definition: container("old-password")}), func(t *testing.T, r rig) {
		r.AWS.SetFate("v1", awssim.Fate{Kind: awssim.Crash, ExitCode: 127})
		r.File("web.json", container("new-password"))
		r.Manifest("services: {web: {task_definition: web.json}}")
		out := r.Deploy()
		contains(t, enginetest.Last[*event.Cause](out, web).Change, "changes containerDefinitions[web].command", "app:(hidden)@db")
		lacks(t, out.String(), "old-password", "new-password")
	})
}
