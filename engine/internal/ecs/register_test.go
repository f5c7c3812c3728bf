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

func TestAFamilyRegistersOneAtATimeAndOthersBesideIt(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		var manifest strings.Builder
		manifest.WriteString("services:\n  web: {image: 'example/web:v2'}\n")
		for i := range 5 {
			r.AWS.AddService(awssim.Service{Name: fmt.Sprint("s", i), Family: "shop"})
			fmt.Fprintf(&manifest, "  s%d: {image: 'example/s%[1]d:v2'}\n", i)
		}
		r.Manifest(manifest.String())
		out := r.Deploy().WantExit(0)
		equal(t, "collisions", r.AWS.Counts().Collisions, 0)
		for i := range 5 {
			equal(t, "image", r.AWS.Revision(r.AWS.Service("prod", fmt.Sprint("s", i)).Serving).Containers[0].Image, fmt.Sprintf("example/s%d:v2", i))
		}
		contains(t, out.String(), "family shop is busy")
		if calls := r.AWS.Calls("RegisterTaskDefinition"); calls[0].Subject == calls[1].Subject || !calls[1].At.Before(calls[0].Done) {
			t.Errorf("two families did not register at once: %+v", calls[:2])
		}
	})
}

func TestDefinitionsOfOneFamilyAreRegisteredOnce(t *testing.T) {
	scene(t, one(awssim.Service{Family: "jobs", History: 300}), func(t *testing.T, r rig) {
		var manifest strings.Builder
		manifest.WriteString("task_definitions:\n  twin: {family: jobs, image: 'example/jobs:0'}\n")
		for i := range 10 {
			fmt.Fprintf(&manifest, "  d%d: {family: jobs, image: 'example/jobs:%[1]d'}\n", i)
		}
		r.Manifest(manifest.String())
		r.Deploy().WantExit(0).Want("definition/twin", event.Succeeded)
		r.wantWrites(10)
		if reads := r.AWS.Counts().ByAction["DescribeTaskDefinition"]; reads > 11+16 {
			t.Errorf("%d definitions were read", reads)
		}
		r.Plan().WantExit(0)
		r.Deploy().Want("definition/d0", event.Unchanged)
		r.wantWrites(10)
	})
}

func TestACollisionIsWaitedOutAndAnyOtherRefusalIsNot(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.image("v2")
		r.AWS.Inject(awssim.Fault{Action: "RegisterTaskDefinition", Effect: awssim.Collide, Times: 2})
		out := r.Deploy()
		r.want(out, event.Succeeded, "web:2")
		equal(t, "family_busy backoffs", backoffs(out, event.ReasonFamilyBusy), 2)

		r.image("v3", "environment: {PASSWORD: correct-horse}")
		r.AWS.Inject(awssim.Fault{Action: "RegisterTaskDefinition", Effect: awssim.Refuse, Message: "Invalid value correct-horse for PASSWORD"})
		out = r.Deploy()
		r.want(out, event.Failed, "web:2", "Invalid value "+event.Mask)
		equal(t, "backoffs", len(enginetest.All[*event.Backoff](out, "")), 0)
		lacks(t, out.String(), "correct-horse")
	})
}

func TestASmallAllowanceIsSatOutInPlainSight(t *testing.T) {
	opts := awssim.Options{Limits: map[string]awssim.Limit{"RegisterTaskDefinition": {Burst: 5, PerSecond: 0.5}}}
	sceneWith(t, opts, nil, func(t *testing.T, r rig) {
		r.fleet(40, awssim.Service{Timing: awssim.Timing{Rollout: time.Second}})
		out := r.Deploy().WantExit(0)
		if backoffs(out, event.ReasonThrottled) == 0 || r.AWS.Counts().Applied != 80 {
			t.Errorf("%+v", r.AWS.Counts())
		}
	})
}

func TestPollsAreBatchedAndAFailedOneOnlyMarksTheRowStale(t *testing.T) {
	scene(t, nil, func(t *testing.T, r rig) {
		r.fleet(51, awssim.Service{})
		for i := range 51 {
			r.AWS.DeployImage("prod", fmt.Sprint("s", i), "example/app:v2")
		}
		r.AWS.Inject(awssim.Fault{Action: "DescribeServices", Effect: awssim.Throttle, Skip: 6, Rate: 0.3})
		out := r.Run(engine.Request{Verb: event.VerbWatch}).WantExit(0)
		equal(t, "verdicts", len(enginetest.All[*event.StepFinished](out, "")), 51)
		calls, names := r.AWS.Calls("DescribeServices"), 0
		for _, call := range calls {
			names += strings.Count(call.Subject, ",") + 1
			if call.Code == "InvalidParameterException" {
				t.Fatal(call.Message)
			}
		}
		if stale := enginetest.All[*event.Staleness](out, ""); len(stale) == 0 || stale[len(stale)-1].Stale || names < 6*len(calls) {
			t.Errorf("%d staleness events, and %d names in %d calls", len(stale), names, len(calls))
		}
	})
}

func TestARoleThatMayNotListStillReusesTheNewestRevision(t *testing.T) {
	scene(t, plain, func(_ *testing.T, r rig) {
		r.deny("ListTaskDefinitions")
		r.AWS.RegisterImage("web", "example/web:v2")
		r.image("v2")
		r.want(r.Deploy(), event.Succeeded, "web:2")
		r.wantWrites(1)
	})
}

func TestTheMarkOfAPollThatIsCutShortIsTakenBack(t *testing.T) {
	scene(t, one(awssim.Service{Timing: awssim.Timing{Rollout: time.Minute}}), func(t *testing.T, r rig) {
		r.image("v2")
		out := r.Start(engine.Request{Yes: true})
		out.AwaitPhase(web, event.PhaseRollingOut)
		r.AWS.Inject(awssim.Fault{Action: "DescribeServices", Effect: awssim.Throttle, Times: 1})
		enginetest.Await[*event.Staleness](out, web)
		out.Do(event.Abort{Step: web})
		r.want(out.Wait(), event.Aborted, "web:1")
		equal(t, "stale", enginetest.Last[*event.Staleness](out, web).Stale, false)
	})
}
