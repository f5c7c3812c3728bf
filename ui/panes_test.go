package ui_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
	"github.com/slipway/slipway/ui"
)

// These tests look at the panes of one watched service, named web.

// A refusingHost notes what it is asked to start, and starts nothing.
type refusingHost struct {
	host.Host
	asked chan host.Change
}

func (refusingHost) First() host.Place { return host.Place{} }
func (refusingHost) ReadOnly() bool    { return false }

func (h refusingHost) Start(_ context.Context, _ host.Place, change host.Change) (host.Run, error) {
	h.asked <- change
	return nil, errors.New("not in this test")
}

type paneRig struct {
	*terminal
	aws   *awssim.Cloud
	asked chan host.Change
}

func atPanes(t *testing.T, service awssim.Service, width, height int, test func(paneRig), adjust ...func(*ui.Options)) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		service.Name = "web"
		rig.AWS.AddService(service)
		rig.Manifest("services: {web: {}}")
		run, err := rig.Launch(engine.Request{Verb: event.VerbWatch, Interactive: true})
		if err != nil {
			t.Fatal(err)
		}
		h := refusingHost{asked: make(chan host.Change, 1)}
		term := open(t, run, width, height, append(adjust, func(o *ui.Options) { o.Host = h })...)
		term.see("[History]")
		test(paneRig{term, rig.AWS, h.asked})
		mustEqual(t, "writes", rig.AWS.Counts().Writes, 0)
	})
}

func (r paneRig) turnTo(pane string) {
	r.t.Helper()
	for range 7 {
		if r.line("["+pane+"]") != "" {
			return
		}
		r.press(tab)
	}
	r.t.Fatalf("there is no pane %s:\n%s", pane, r.text())
}

// changeOf returns what a key asks the host for.
func (r paneRig) changeOf(key string) host.Change {
	r.t.Helper()
	r.press(key)
	r.see("not in this test")
	return <-r.asked
}

const stopTaskKey = "\x0b"

const twoContainers = `{"family": "web", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"], "cpu": "256", "memory": "512",
	"taskRoleArn": "arn:aws:iam::123456789012:role/web", "executionRoleArn": "arn:aws:iam::123456789012:role/pull", "containerDefinitions": [
	{"name": "web", "image": "example/web:v1", "portMappings": [{"containerPort": 8080}], "command": ["serve", "--password", "hunter2 again"],
		"healthCheck": {"command": ["CMD", "ping"]}, "environment": [{"name": "TOKEN", "value": "old-secret"}],
		"secrets": [{"name": "KEY", "valueFrom": "arn:aws:ssm:us-east-1:123456789012:parameter/key"}],
		"logConfiguration": {"logDriver": "awslogs", "options": {"awslogs-group": "/ecs/web", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "ecs"}}},
	{"name": "proxy", "image": "example/proxy:v7",
		"logConfiguration": {"logDriver": "awslogs", "options": {"awslogs-group": "/ecs/web", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "ecs"}}}]}`

func TestHistoryKeepsItsCursorAndShowsChanges(t *testing.T) {
	atPanes(t, awssim.Service{Definition: twoContainers, Earlier: []string{"example/web:v0", "example/web:crash"}}, 100, 24, func(r paneRig) {
		r.see("succeeded web:3 ● serving web:v1")
		r.see("rolled back web:2 web:crash")
		r.press(enter, "j", "j")
		r.see("▸", "web:1", "web:v0")
		r.aws.Deploy("prod", "web", r.aws.Register(strings.Replace(twoContainers, "old-secret", "new-secret", 1)))
		r.see("rolling web:4")
		r.see("succeeded web:4 ● serving")
		r.seeNo("web:3", "serving web")
		r.see("▸", "web:1", "web:v0")
		mustEqual(r.t, "b goes to", r.changeOf("b").To, "web:1")

		r.press("g", enter)
		r.see("TOKEN", "(hidden) → (hidden)")
		mustEqual(r.t, "a value was drawn", strings.Contains(r.written(), "-secret"), false)
		r.press("v")
		r.see("TOKEN", "old-secret → new-secret")
		mustEqual(r.t, "b goes to", r.changeOf("b").To, "web:4")
		r.press("v")
		r.seeNo("-secret")
		r.press(esc)
		r.see("▸", "web:4", "serving")
		r.press(esc)
		mustEqual(r.t, "b on the board goes to", r.changeOf("b").To, "")
	})
}

func TestTaskCursorStaysOnItsTask(t *testing.T) {
	atPanes(t, awssim.Service{Definition: twoContainers, LoadBalancer: true}, 140, 24, func(r paneRig) {
		r.turnTo("Tasks")
		r.see("web:1", "running healthy healthy 2h us-east-1a")
		r.seeNo(" old ")
		r.press(enter, "j")
		id := strings.Fields(r.line("▸", "running"))[1]
		mustEqual(r.t, "task to stop", r.changeOf(stopTaskKey).Task, id)

		r.aws.SetFate("web:v2", awssim.Fate{Kind: awssim.UnhealthyTarget, After: time.Minute})
		r.aws.DeployImage("prod", "web", "example/web:v2")
		r.see("new web:2", "running", "unhealthy")
		r.see("these codes: [503] (Target.ResponseCodeMismatch)")
		r.see("▸", id, "old web:1")
	})
}

func TestTaskCursorStaysOnATaskThatIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, forgotten := newScript(), time.Now().Add(5*time.Second)
		run.ask = func(context.Context, event.Query) (event.Answer, error) {
			tasks := []event.Task{{ID: "first", State: "RUNNING"}, {ID: "second", State: "STOPPED"}}
			if time.Now().After(forgotten) {
				tasks = tasks[:1]
			}
			return event.Answer{Tasks: tasks}, nil
		}
		h := refusingHost{asked: make(chan host.Change, 1)}
		r := paneRig{terminal: open(t, run, 100, 24, func(o *ui.Options) { o.Host = h }), asked: h.asked}
		run.send(started(event.VerbWatch, web), planned(web), &event.RunConfirmed{}, finished(web, event.Succeeded, "web:1", ""))
		r.see("[History]")
		r.press(tab, enter, "j")
		r.see("Task second is no longer listed")
		r.seeNo("▸", "first")
		mustEqual(t, "task to stop", r.changeOf(stopTaskKey).Task, "second")
		r.press("j")
		r.see("▸", "first")
	})
}

func TestCauseAndLogsOnceAServiceHasRecovered(t *testing.T) {
	atPanes(t, awssim.Service{}, 100, 40, func(r paneRig) {
		r.aws.DeployImage("prod", "web", "example/web:crash")
		r.see("It is healthy now")
		r.see("The last deployment,", "ago:")
		r.see("│ FATAL")
		r.turnTo("Tasks")
		r.see("web:1", "running")
		id := strings.Fields(r.line("web:1", "running"))[0]
		r.turnTo("Logs")
		r.see(id[:8] + " web")
		r.turnTo("Cause")
		r.aws.CrashTasks("prod", "web", 2)
		r.see("in 2 tasks in the last 10 minutes")
		r.seeNo("The last deployment,")
	})
}

func TestLogsAreSearchedAndNarrowedToAContainer(t *testing.T) {
	atPanes(t, awssim.Service{Definition: twoContainers}, 100, 30, func(r paneRig) {
		r.aws.SetFate("web:v2", awssim.Fate{Logs: []string{"token is old-secret", "Cache MISS (a)", "cache hit"}})
		r.turnTo("Logs")
		r.aws.DeployImage("prod", "web", "example/web:v2")
		r.see("all containers: proxy, web")
		r.press(enter, "/", "t", "o", "k")
		r.see("token is (hidden)")
		r.press(esc, "/", "miss (")
		r.see("/miss (: 2 of", "lines")
		r.see("Cache MISS (a)")
		r.seeNo("cache hit")
		r.press(enter, "C")
		r.see("0 of", "container proxy")
		r.press("C")
		r.see("2 of", "container web")
		r.press(esc)
		r.seeNo("/miss")
		r.seeNo(" proxy ")
	})
}

func TestMetricsAreReadOnceAMinuteAndOnlyInView(t *testing.T) {
	atPanes(t, awssim.Service{LoadBalancer: true, Breaker: awssim.BreakerOff}, 80, 24, func(r paneRig) {
		reads := func() int { return len(r.aws.Calls("GetMetricData")) }
		r.aws.DeployImage("prod", "web", "example/web:crash")
		pass(3 * time.Minute)
		mustEqual(r.t, "reads out of view", reads(), 0)
		r.turnTo("Metrics")
		for range 10 {
			r.press(tab, backTab)
		}
		mustEqual(r.t, "reads after coming and going", reads(), 1)
		r.see("CPU", "%", "peak")
		r.see("Requests", "/min peak")
		r.see("5xx", "▁▁", "█")
		r.see("Deploys ▲ web:2 rolling")
		pass(2*time.Minute + 10*time.Second)
		mustEqual(r.t, "reads after two minutes", reads(), 3)
	})
}

func TestMetricsLeaveGapsInASCII(t *testing.T) {
	atPanes(t, awssim.Service{LoadBalancer: true}, 60, 15, func(r paneRig) {
		r.aws.Inject(awssim.Fault{Effect: awssim.Deny, Action: "DescribeTargetGroups"})
		r.aws.Scale("prod", "web", 0)
		pass(10 * time.Minute)
		r.see("Cause [History] Tasks Logs Metrics Definition Timeline")
		r.turnTo("Metrics")
		r.see("Requests and 5xx are not shown")
		r.see("CPU", "no data peak")
		mustEqual(r.t, "a gap is drawn", strings.Contains(r.text(), "       no data"), true)
		r.seeNo("CPU", "?")
	}, environ("LANG=C", "NO_COLOR=1"))
}

func TestDefinitionIsMaskedUntilRevealed(t *testing.T) {
	atPanes(t, awssim.Service{Definition: twoContainers}, 100, 50, func(r paneRig) {
		r.turnTo("Definition")
		for _, line := range []string{
			"Revision web:1", "size 256 CPU units, 512 MiB", "role/web", "ports 8080/tcp", "command serve --password (hidden)", "health check CMD ping",
			"variables TOKEN = (hidden)", "secrets KEY = arn:aws:ssm:", "Container proxy", "circuit breaker on, rolls back",
		} {
			r.see(line)
		}
		mustEqual(r.t, "a value was drawn", strings.Contains(r.written(), "old-secret"), false)
		r.press("v")
		r.see("TOKEN = old-secret")
		mustEqual(r.t, "the password was drawn", strings.Contains(r.written(), "hunter2"), false)
		r.aws.DeployImage("prod", "web", "example/web:v2")
		r.see("Revision web:2")
	})
}

func TestTimelineBeginsWithThePastAndRepeatsNothing(t *testing.T) {
	atPanes(t, awssim.Service{}, 160, 70, func(r paneRig) {
		r.turnTo("Timeline")
		r.see("ecs", "has reached a steady state")
		r.aws.DeployImage("prod", "web", "example/web:v2")
		r.see("succeeded", "web:2")
		for range 3 {
			pass(20 * time.Second)
			mustEqual(r.t, "completions", strings.Count(r.text(), "deployment completed"), 2)
		}
	})
}

func TestPaneDatesAnAnswerThatItCannotRenew(t *testing.T) {
	atPanes(t, awssim.Service{}, 100, 24, func(r paneRig) {
		r.see("web:1 ● serving")
		mend := r.aws.Inject(awssim.Fault{Effect: awssim.ServerError, Action: "ListServiceDeployments"})
		r.see("As of", "and not read since")
		r.see("web:1 ● serving")
		mend()
		pass(15 * time.Second)
		r.seeNo("As of")

		r.aws.Inject(awssim.Fault{Effect: awssim.Deny, Action: "GetMetricData"})
		r.turnTo("Metrics")
		r.see("GetMetricData is denied")
	})
}

func TestCauseOfAWatchedServiceIsThePresentOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		run.ask = reveal
		term := open(t, run, 100, 24)
		status := func(health event.Health, running int, cause string) *event.Status {
			return &event.Status{Header: event.Header{Step: web}, Health: health, Desired: 2, Running: running, Cause: cause}
		}
		run.send(started(event.VerbWatch, web), planned(web), &event.RunConfirmed{}, finished(web, event.Succeeded, "web:1", ""), status(event.HealthHealthy, 2, ""))
		term.see("[History]")
		run.send(&event.Cause{Header: event.Header{Step: web}, Summary: "It exited in 3 tasks.", Logs: []string{"FATAL"}}, status(event.HealthFailing, 2, "It exited in 3 tasks. Its log ends: FATAL"))
		term.see("[Cause]")
		term.see("│ FATAL")
		for _, health := range []event.Health{event.HealthDown, event.HealthDegraded, event.HealthUnknown} {
			run.send(status(health, 1, fmt.Sprint("It is ", health, " for a reason.")))
			term.see("[Cause]")
			term.see(fmt.Sprint("It is ", health, " for a reason."))
			term.seeNo("FATAL")
		}
		locked := status(event.HealthHealthy, 2, "")
		locked.Lock = "locked by ops: incident"
		run.send(locked)
		term.see("[History]")
		term.press(backTab)
		term.see("It is healthy now")
		term.see("locked by ops: incident")
		run.send(&event.Staleness{Header: of(web), Stale: true, Detail: "no reply"})
		term.see("Reads have failed since", "no reply")
		term.seeNo("healthy now")
	})
}

func TestImagePickerOffersWhatECRLists(t *testing.T) {
	const repository = "123456789012.dkr.ecr.us-east-1.amazonaws.com/web"
	atPanes(t, awssim.Service{Image: repository + ":v1"}, 80, 24, func(r paneRig) {
		r.aws.PushImageAt(repository+":v2", time.Now().Add(-7*time.Minute))
		r.press("d")
		r.see("▸ v2 pushed 7m ago")
		r.see("v1 pushed 2h ago running")
		mustEqual(r.t, "image", r.changeOf(enter).Image, "v2")
	})
}
