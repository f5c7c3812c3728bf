package ecs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// slowLinear waits for 31 minutes in every deployment.
var slowLinear = one(awssim.Service{Settings: deploymentBlock(`"strategy": "LINEAR", "linearConfiguration": {"stepPercent": 50, "stepBakeTimeInMinutes": 31}`)})

func TestKnownWaitsAreInThePlan(t *testing.T) {
	for _, c := range []struct{ members, key, note string }{
		{`"strategy": "LINEAR"`, "approve: false", "1h24m"},
		{`"strategy": "CANARY", "bakeTimeInMinutes": 21`, "approve: false", "1h1m"},
		{`"strategy": "ROLLING"`, "bake: 31m", "1h1m"},
		{blueGreen + `, "lifecycleHooks": [{"targetType": "PAUSE", "lifecycleStages": ["POST_SCALE_UP"], "timeoutConfiguration": {"action": "CONTINUE", "timeoutInMinutes": 30}}]`, "approve: false", "1h1m"},
	} {
		scene(t, plain, func(t *testing.T, r rig) {
			r.define(deploymentBlock(c.members), "image: example/web:v2", c.key)
			contains(t, planNotes(r.Plan()), "timeout is "+c.note)
		})
	}
}

func TestKnownWaitsExtendTheDefaultTimeout(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.define(deploymentBlock(`"strategy": "CANARY"`), "image: example/web:v2", "bake: 21m")
		r.want(r.Deploy(), event.Succeeded, "web:2")
		lacks(t, planNotes(r.Plan()), "timeout")
	})
}

func TestKnownWaitsLeaveAGivenTimeoutAndWarn(t *testing.T) {
	scene(t, slowLinear, func(t *testing.T, r rig) {
		r.image("v2", "timeout: 2h")
		lacks(t, warnings(r.Plan(), web), "timeout")
		r.image("v2", "timeout: 10m")
		contains(t, warnings(r.Plan(), web), "timeout of 10m", "31m")
		r.image("v2")
		out := r.Run(engine.Request{Timeout: 30 * time.Minute})
		contains(t, warnings(out, web), "--timeout of 30m", "31m")
		contains(t, out.Want(web, event.Unknown).Cause, "timed out after 30m")
	})
}

func TestKnownWaitsHoldForAWatchAndAnUndo(t *testing.T) {
	scene(t, slowLinear, func(_ *testing.T, r rig) {
		r.image("v2")
		r.AWS.DeployImage("prod", "web", "example/web:v2")
		r.want(r.Run(engine.Request{Verb: event.VerbWatch}), event.Succeeded, "web:2")
	})
	scene(t, slowLinear, func(_ *testing.T, r rig) {
		r.AWS.AddService(awssim.Service{Name: "api"})
		r.File("service.json", deploymentBlock(`"strategy": "ROLLING"`))
		r.Manifest("services: {web: {image: 'example/web:v2', service_definition: service.json}, api: {image: 'example/api:crash', needs: [web]}}")
		r.want(r.Run(engine.Request{OnFailure: engine.Rollback}), event.RolledBack, "web:1")
	})
}

func TestKnownWaitsHoldAfterAResume(t *testing.T) {
	for name, c := range map[string]struct {
		given  time.Duration
		header string
		want   event.Verdict
	}{
		"the default":                       {0, "", event.Succeeded},
		"the default of an earlier release": {0, `"timeout_ms":1800000,`, event.Succeeded},
		"one that was given":                {30 * time.Minute, "", event.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			scene(t, slowLinear, func(t *testing.T, r rig) {
				r.Engine.StateDir = t.TempDir()
				r.image("v2")
				first := r.console(engine.Request{Timeout: c.given})
				first.AwaitPhase(web, event.PhaseRollingOut)
				run := enginetest.Last[*event.RunStarted](first.Detach(), "").Run

				path := filepath.Join(r.Engine.StateDir, "runs", run+".jsonl")
				journal, err := os.ReadFile(path)
				if err == nil {
					err = os.WriteFile(path, []byte(strings.Replace(string(journal), "{", "{"+c.header, 1)), 0o600)
				}
				if err != nil {
					t.Fatal(err)
				}
				r.Run(engine.Request{Resume: run}).Want(web, c.want)
			})
		})
	}
}
