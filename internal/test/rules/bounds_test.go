package rules

import (
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const (
	registerTarget = "RegisterScalableTarget"
	// notGiven is a count or a bound that a scale leaves out.
	notGiven = -1
)

var autoscaled = setup{web: awssim.Service{Desired: 4, Autoscaling: awssim.Capacity{Min: 2, Max: 8}}}

func scaleWeb(count, lowest, highest int32) engine.Request {
	req := engine.Request{Verb: event.VerbScale, Steps: []string{"web"}, Counts: map[string]int32{}}
	if count != notGiven {
		req.Counts["web"] = count
	}
	if lowest != notGiven {
		req.Min = &lowest
	}
	if highest != notGiven {
		req.Max = &highest
	}
	return req
}

func (r rig) wantScaled(count, lowest, highest int) {
	r.t.Helper()
	state := r.service("web")
	r.wantEqual("desired and running", []int{state.Desired, state.Running[state.Revision]}, []int{count, count})
	r.wantEqual("bounds", r.AWS.Autoscaling(cluster, "web"), awssim.Capacity{Min: lowest, Max: highest})
}

func TestScaleMovesTheBoundsBeforeTheCount(t *testing.T) {
	for name, c := range map[string]struct {
		req             engine.Request
		count, min, max int
		writes          []string
	}{
		"both, and a count": {scaleWeb(12, 10, 20), 12, 10, 20, []string{registerTarget, "UpdateService"}},
		"into the range":    {scaleWeb(notGiven, 6, notGiven), 6, 6, 8, []string{registerTarget}},
		"the count stays":   {scaleWeb(notGiven, notGiven, 30), 4, 2, 30, []string{registerTarget}},
		"to nothing":        {scaleWeb(0, 0, 0), 0, 0, 0, []string{registerTarget}},
		"the bounds stay":   {scaleWeb(5, 2, 8), 5, 2, 8, []string{"UpdateService"}},
	} {
		autoscaled.subtest(t, name, func(_ *testing.T, r rig) {
			r.Manifest("services: {web: {}}")
			out := r.Run(c.req)
			out.Want(web, event.Succeeded)
			r.wantScaled(c.count, c.min, c.max)
			var writes []string
			for _, call := range r.AWS.Calls(registerTarget, "UpdateService") {
				writes = append(writes, call.Action)
			}
			r.wantEqual("writes", writes, c.writes)
			r.runWithoutWrites(c.req).Want(web, event.Unchanged)

			r.Run(undoOf(out.ID())).Want(web, event.Succeeded)
			r.wantScaled(4, 2, 8)
			r.runWithoutWrites(undoOf(out.ID())).Want(web, event.Unchanged)
		})
	}
}

func TestBadBoundsAreRefused(t *testing.T) {
	autoscaled.run(t, func(t *testing.T, r rig) {
		r.Manifest("services: {web: {}, api: {}}")
		fixed := scaleWeb(notGiven, 1, 3)
		fixed.Steps = []string{"web", "api"}
		for refusal, req := range map[string]engine.Request{
			"api is not autoscaled":       fixed,
			"--min 5 lies above --max 3":  scaleWeb(notGiven, 5, 3),
			"maximum of 8 that web has":   scaleWeb(notGiven, 9, notGiven),
			"minimum of 2 that web has":   scaleWeb(notGiven, notGiven, 1),
			"web=2 lies below --min 3":    scaleWeb(2, 3, notGiven),
			"web=12 lies above --max 10;": scaleWeb(12, 3, 10),
		} {
			r.runWithoutWrites(req).WantRefusal(refusal)
		}
		warnings := enginetest.Last[*event.Planned](r.Run(scaleWeb(9, notGiven, notGiven)), web).Warnings
		if !strings.Contains(strings.Join(warnings, "\n"), "--max 9") {
			t.Errorf("warnings: %q", warnings)
		}
	})
}

func TestBoundsAreClaimedOnlyOnceTheyAreRead(t *testing.T) {
	for name, fault := range map[string]awssim.Fault{
		"a concurrent update": {Action: registerTarget, Effect: awssim.Refuse, Code: "ConcurrentUpdateException", Times: 2},
		"a lost reply":        {Action: registerTarget, Effect: awssim.LoseReply, Times: 1},
		"an empty reply":      {Action: registerTarget, Effect: awssim.EmptyObject, Times: 1},
		"reads that lag":      {Effect: awssim.Stale, Lag: 3 * time.Second},
	} {
		autoscaled.subtest(t, name, func(_ *testing.T, r rig) {
			r.Manifest("services: {web: {}}")
			r.AWS.Inject(fault)
			r.Run(scaleWeb(notGiven, 6, 9)).Want(web, event.Succeeded)
			r.wantScaled(6, 6, 9)
		})
	}
	autoscaled.subtest(t, "denied", func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {}}")
		r.deny(registerTarget)
		out := r.Run(scaleWeb(12, 10, 20))
		out.Want(web, event.Failed)
		r.wantScaled(4, 2, 8)
		r.wantEqual("advice", out.Finished().Undo, "")
	})
	autoscaled.subtest(t, "set back meanwhile", func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {}}")
		p := r.spawn(scaleWeb(7, notGiven, 20))
		p.AwaitPhase(web, event.PhaseRollingOut)
		r.AWS.Autoscale(cluster, "web", awssim.Capacity{Min: 2, Max: 8})
		p.Wait().Want(web, event.Failed)
	})
}

func TestTheBoundsArePartOfTheWayBack(t *testing.T) {
	autoscaled.subtest(t, "abort", func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {}}")
		p := r.spawn(scaleWeb(12, 10, 20))
		p.AwaitPhase(web, event.PhaseRollingOut)
		p.Do(event.Abort{Step: web})
		p.Wait().Want(web, event.Aborted)
		r.wantScaled(4, 2, 8)
	})
	autoscaled.subtest(t, "b", func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {}}")
		p := r.console(scaleWeb(notGiven, 6, notGiven))
		awaitSettled(p)
		p.Do(event.RollBack{Step: web})
		awaitSettled(p)
		p.Detach().Want(web, event.RolledBack)
		r.wantScaled(4, 2, 8)
	})
	autoscaled.subtest(t, "on failure", func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {}}")
		r.AWS.Inject(awssim.Fault{Action: "UpdateService", Effect: awssim.Refuse, Code: "InvalidParameterException", Times: 1})
		req := scaleWeb(12, 10, 20)
		req.OnFailure = engine.Rollback
		r.Run(req).Want(web, event.RolledBack)
		r.wantScaled(4, 2, 8)
	})
	autoscaled.subtest(t, "after autoscaling has used them", func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {}}")
		run := r.Run(scaleWeb(notGiven, notGiven, 20)).ID()
		r.AWS.Scale(cluster, "web", 15)
		out := r.Run(undoOf(run))
		out.Want(web, event.Succeeded)
		r.wantEqual("plan", plannedChanges(out, web), []string{"autoscaling.max 20 8", "service.desiredCount 15 8"})
		r.wantScaled(8, 2, 8)
	})
	autoscaled.subtest(t, "unless somebody has moved them since", func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {}}")
		run := r.Run(scaleWeb(notGiven, notGiven, 20)).ID()
		r.AWS.Autoscale(cluster, "web", awssim.Capacity{Min: 2, Max: 50})
		r.runWithoutWrites(undoOf(run)).Want(web, event.Superseded)
	})
}
