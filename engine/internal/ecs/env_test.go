package ecs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func env(change engine.EnvChange) engine.Request {
	return engine.Request{Verb: event.VerbEnv, Steps: []string{"web"}, Env: change}
}

func setMode(value string) engine.EnvChange {
	return engine.EnvChange{Set: map[string]string{"MODE": value}}
}

// runs returns the image and the environment of the first container that serves.
func (r rig) runs() string {
	c := r.AWS.Revision(r.truth().Serving).Containers[0]
	return fmt.Sprint(c.Image, " ", c.Environment)
}

var withSidecar = one(awssim.Service{Definition: `{"family": "web", "networkMode": "awsvpc", "cpu": "256", "memory": "512",
	"requiresCompatibilities": ["FARGATE"], "executionRoleArn": "arn:aws:iam::123456789012:role/run", "containerDefinitions": [
	{"name": "app", "image": "example/web:v1", "secrets": [{"name": "MODE", "valueFrom": "/mode"}],
		"environment": [{"name": "DB", "value": "plain-password"}, {"name": "OLD", "value": "1"}, {"name": "KEPT", "value": "2"}]},
	{"name": "proxy", "image": "example/proxy:v1", "environment": [{"name": "OLD", "value": "3"}]}]}`})

func TestEnvChangesOneContainerAndTakesNothingFromTheManifest(t *testing.T) {
	scene(t, withSidecar, func(t *testing.T, r rig) {
		r.Engine.StateDir = t.TempDir()
		r.AWS.PutParameter("/db", "SecureString", "x")
		r.image("v2", "desired_count: 5", "bake: 10s", "environment: {OLD: x}")
		request := env(engine.EnvChange{
			Set: map[string]string{"MODE": "open-sesame"}, Secrets: map[string]string{"DB": "/db"}, Unset: []string{"OLD", "NEVER"},
		})
		r.Run(request).WantRefusal("app, proxy", "--container")
		request.Container = "app"
		out := r.console(request)
		out.AwaitPhase(web, event.PhaseBaking)
		enginetest.Await[*event.RunSettled](out, "")
		r.want(out, event.Succeeded, "web:2")
		equal(t, "app", r.runs(), "example/web:v1 map[DB:/db KEPT:2 MODE:open-sesame]")
		equal(t, "proxy", r.AWS.Revision("web:2").Containers[1].Environment["OLD"], "3")
		equal(t, "count", r.truth().Desired, 2)
		contains(t, warnings(out, web), "no variable or secret NEVER", "manifest's environment sets OLD")

		r.want(r.Run(request), event.Unchanged, "web:2")
		listed := r.Run(engine.Request{Verb: event.VerbVariables, Steps: []string{"web"}, ReadOnly: true}).WantExit(0)
		contains(t, listed.String(), `{"container":"app","name":"DB","secret":true,"value_from":"/db"}`,
			`{"container":"app","name":"MODE","secret":false}`, `"container":"proxy"`)
		r.wantWrites(2)

		out.Do(event.RollBack{Step: web})
		enginetest.Await[*event.RunSettled](out, "")
		r.want(out.Detach(), event.RolledBack, "web:1")
		lacks(t, out.String()+listed.String()+r.journalOf(out.ID()), "open-sesame", "plain-password")
	})
}

func TestEnvRefusesBadInputWithoutQuotingIt(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.image("v1")
		for problem, change := range map[string]engine.EnvChange{
			"needs a change": {},
			"name is empty":  {Set: map[string]string{"": "hunter2"}},
			"has a space":    {Set: map[string]string{"my hunter2": ""}},
			"--unset NAME":   {Unset: []string{"A=hunter2"}},
			"given twice":    {Set: map[string]string{"A": "hunter2"}, Unset: []string{"A"}},
			"an ARN of":      {Secrets: map[string]string{"A": "postgres://u:hunter2@db"}},
		} {
			out := r.Run(env(change))
			out.WantRefusal(problem)
			lacks(t, out.String(), "hunter2")
		}
		r.wantWrites(0)
	})
}

func TestEnvDuringARollout(t *testing.T) {
	slow := one(awssim.Service{Breaker: awssim.BreakerOff, Timing: awssim.Timing{Rollout: time.Minute}})
	for tag, want := range map[string]struct{ image, warning string }{
		"v2": {"v2", "it ships too"}, "v2-crash": {"v1", "the last good revision"},
	} {
		scene(t, slow, func(t *testing.T, r rig) {
			r.Manifest("services: {web: {task_definition: {containerDefinitions: [{name: web, image: 'example/web:v9', memory: 64}]}}}")
			r.AWS.DeployImage("prod", "web", "example/web:"+tag)
			time.Sleep(30 * time.Second)
			if want.image == "v1" {
				r.Run(env(engine.EnvChange{Unset: []string{"MODE"}})).Want(web, event.Unchanged)
				r.wantWrites(0)
			}
			out := r.Run(env(setMode("live"))).WantExit(0)
			contains(t, warnings(out, web), want.warning, "the next deploy")
			equal(t, "serving", r.runs(), "example/web:"+want.image+" map[MODE:live]")
		})
	}
	scene(t, plain, func(_ *testing.T, r rig) {
		r.image("v1")
		r.AWS.DeployImage("prod", "web", "example/web:v2-crash")
		out := r.Start(env(setMode("live")))
		enginetest.Await[*event.ConfirmationNeeded](out, "")
		time.Sleep(10 * time.Minute)
		out.Do(event.Confirm{})
		r.want(out.Wait(), event.Superseded, "web:1")
		r.wantWrites(0)
	})
}

func TestAResumedEnvNeedsItsValuesOnlyUntilItHasRegistered(t *testing.T) {
	for _, c := range []struct {
		action              string
		applied, registered bool
	}{
		{"RegisterTaskDefinition", false, false}, {"RegisterTaskDefinition", true, true}, {"UpdateService", false, true}, {"UpdateService", true, true},
	} {
		for _, signal := range enginetest.Signals {
			scene(t, plain, func(t *testing.T, r rig) {
				r.Engine.StateDir = t.TempDir()
				r.image("v1")
				stop := killAt(c.action, c.applied)
				stop.Signal = signal
				first := r.Spawn(env(setMode("open-sesame")), stop).Wait()
				if signal == enginetest.Terminate {
					equal(t, "asks for the value", strings.HasSuffix(first.Finished().Resume, " MODE=VALUE"), c.action != "UpdateService")
				}
				again := engine.Request{Resume: first.ID()}
				r.Run(engine.Request{Resume: first.ID(), Env: setMode("other")}).WantRefusal("differs")
				if !c.registered {
					r.Run(again).WantRefusal("MODE=VALUE")
					again.Env = setMode("open-sesame")
				}
				r.want(r.Run(again), event.Succeeded, "web:2")
				equal(t, "serving", r.runs(), "example/web:v1 map[MODE:open-sesame]")
				r.wantWrites(2)
				lacks(t, r.journalOf(first.ID()), "open-sesame")
			})
		}
	}
}

func TestEnvTakesBackAVariableWhoseRolloutIsFailing(t *testing.T) {
	for _, deregistered := range []bool{false, true} {
		scene(t, one(awssim.Service{Breaker: awssim.BreakerOff}), func(t *testing.T, r rig) {
			r.image("needsdb", "environment: {DATABASE_URL: db}")
			r.want(r.Deploy(), event.Succeeded, "web:2")
			if deregistered {
				r.AWS.Deregister("web:2")
			}
			r.Run(env(engine.EnvChange{Unset: []string{"DATABASE_URL"}})).Want(web, event.Failed)

			r.Run(env(engine.EnvChange{Set: map[string]string{"DATABASE_URL": "db"}})).Want(web, event.Succeeded)
			equal(t, "serving", r.runs(), "example/web:needsdb map[DATABASE_URL:db]")
			equal(t, "on the earlier revision", r.truth().Serving == "web:2", !deregistered)
		})
	}
}

func TestEnvWaitsForAFailingRolloutAndThenChangesTheRestoredRevision(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.image("v1")
		r.colleagueDeploys("crash")
		time.Sleep(5 * time.Second)
		request := env(setMode("live"))
		request.IfBusy = engine.BusyWait
		out := r.Run(request)
		contains(t, warnings(out, web), "the last good revision", "this waits for")
		r.want(out, event.Succeeded, "web:3")
		equal(t, "serving", r.runs(), "example/web:v1 map[MODE:live]")
		equal(t, "their outcome", r.truth().StartedBy(awssim.ByOutsider)[0].Outcome, awssim.RolledBack)
	})
}
