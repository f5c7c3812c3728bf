package engine_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestStopEndsOneTaskOfItsOwnService(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.AWS.AddService(awssim.Service{Name: "web"})
		rig.AWS.AddService(awssim.Service{Name: "solo", Desired: 1})
		rig.Manifest("services: {web: {}, solo: {}}")
		ofWeb, ofSolo := rig.AWS.Tasks("prod", "web")[0].ID, rig.AWS.Tasks("prod", "solo")[0].ID
		stop := func(step, task string) *enginetest.Session {
			return rig.Run(engine.Request{Verb: event.VerbStop, Steps: []string{step}, Task: task})
		}

		stop("web", ofSolo).WantRefusal("belongs to service:solo")
		stop("web", "fffffff").WantRefusal("has no task fffffff", ofWeb[:8])
		stop("web", "").WantRefusal("--task")
		stop("*", ofWeb).WantRefusal("name one of them")
		if writes := rig.AWS.Counts().Writes; writes > 0 {
			t.Fatalf("the refusals made %d writes", writes)
		}

		rig.AWS.Inject(awssim.Fault{Action: "StopTask", Times: 1, Effect: awssim.LoseReply})
		out := stop("web", ofWeb[:8])
		out.Want("service/web", event.Succeeded)
		plan := enginetest.Last[*event.Planned](out, "")
		if want := "stop task " + ofWeb[:8] + " (web:1, 2h old); ECS replaces it"; plan.Summary != want || len(plan.Warnings) > 0 {
			t.Errorf("the plan is %q, with the warnings %q", plan.Summary, plan.Warnings)
		}
		for _, task := range rig.AWS.Tasks("prod", "web") {
			if stopped := task.Status == "STOPPED"; stopped != (task.ID == ofWeb) {
				t.Errorf("task %s is %s", task.ID, task.Status)
			}
		}
		stop("web", ofWeb).Want("service/web", event.Unchanged)
		if calls := len(rig.AWS.Calls("StopTask")); calls != 1 {
			t.Errorf("StopTask was called %d times", calls)
		}

		rig.AWS.Inject(awssim.Fault{Action: "StopTask", Effect: awssim.Deny})
		out = stop("solo", ofSolo)
		if warnings := strings.Join(enginetest.Last[*event.Planned](out, "").Warnings, "\n"); !strings.Contains(warnings, "no other task") {
			t.Errorf("the warnings are %q", warnings)
		}
		if verdict := out.Verdicts()["service/solo"]; verdict.OK() {
			t.Errorf("a stop that was denied ended %s", verdict)
		}
	})
}
