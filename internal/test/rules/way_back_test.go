package rules

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const (
	newSettings = "minimum_healthy_percent: 50, maximum_percent: 150"
	newTags     = "service_definition: {tags: [{key: team, value: shop}, {key: release, value: v2}]}"
	// everyField changes the count, the settings and the tags.
	everyField = "desired_count: 6, " + newSettings + ", " + newTags

	gatedCrashingAPI = "api: {image: 'example/api:v2-crash', wave: 1, approve: true}"
)

// wantRestored fails the test unless web is set as it was, and then gets back to its first image.
func (r rig) wantRestored(was enginetest.ServiceConfig) {
	r.t.Helper()
	time.Sleep(time.Minute) // ECS finishes a rollback by itself, and can send none of the other writes.
	r.wantEqual("web", r.ServiceConfig("web"), was)
	r.wantServing("web", "example/web:v1")
}

// A wayBack is one of the things that undo a step. The step changes every field of web.
type wayBack struct {
	name    string
	request engine.Request
	breaker awssim.Breaker
	denied  []string
	// keys are those of web besides everyField, and moreSteps those of other services.
	keys, moreSteps string
	// operate is what the operator does, if anything.
	operate func(*enginetest.Process)
	// verdict is empty where the run does not stay to see the end.
	verdict event.Verdict
}

func during(phase event.PhaseName, command event.Command) func(*enginetest.Process) {
	return func(p *enginetest.Process) {
		p.AwaitPhase(web, phase)
		time.Sleep(2 * time.Second)
		p.Do(command)
	}
}

func pressB(p *enginetest.Process) {
	awaitSettled(p)
	p.Do(event.RollBack{Step: web})
	awaitSettled(p)
	p.Detach()
}

const (
	hanging = "image: 'example/web:v2-hang'"
	baking  = "image: 'example/web:v2', bake: 5m"
)

var waysBack = []wayBack{
	{name: "abort", keys: hanging, operate: during(event.PhaseRollingOut, event.Abort{Step: web}), verdict: event.Aborted},
	{
		name: "abort without StopServiceDeployment", keys: hanging, denied: []string{"StopServiceDeployment"},
		operate: during(event.PhaseRollingOut, event.Abort{Step: web}), verdict: event.Aborted,
	},
	{name: "abort in a bake", keys: baking, operate: during(event.PhaseBaking, event.Abort{Step: web}), verdict: event.Aborted},
	{name: "abort and detach", keys: hanging, operate: during(event.PhaseRollingOut, event.Detach{AbortFirst: true})},
	{name: "abort and detach in a bake", keys: baking, operate: during(event.PhaseBaking, event.Detach{AbortFirst: true})},
	{name: "b", request: engine.Request{Interactive: true}, keys: "image: 'example/web:v2'", operate: pressB, verdict: event.RolledBack},
	{
		name: "b after a failure", request: engine.Request{Interactive: true}, breaker: awssim.BreakerOnly,
		keys: "image: 'example/web:v2-crash'", operate: pressB, verdict: event.RolledBack,
	},
	{
		name: "fail fast", request: engine.Request{FailFast: true}, breaker: awssim.BreakerOff,
		keys: "image: 'example/web:v2-missing'", verdict: event.RolledBack,
	},
	{
		name: "fail fast in a bake", request: engine.Request{FailFast: true},
		keys: "image: 'example/web:v2-dies', bake: 5m", verdict: event.RolledBack,
	},
	{
		name: "on failure of a later step", request: rollBackOnFailure,
		keys: "image: 'example/web:v2'", moreSteps: "api: {image: 'example/api:v2-crash', wave: 1}", verdict: event.RolledBack,
	},
	{name: "on failure of a bake", request: rollBackOnFailure, keys: "image: 'example/web:v2-dies', bake: 5m", verdict: event.RolledBack},
	{name: "on failure that ECS rolls back", request: rollBackOnFailure, keys: "image: 'example/web:v2-crash'", verdict: event.RolledBack},
	{
		name: "on failure that ECS leaves", request: rollBackOnFailure, breaker: awssim.BreakerOnly,
		keys: "image: 'example/web:v2-crash'", verdict: event.RolledBack,
	},
}

func TestEveryWayBackRestoresEveryField(t *testing.T) {
	for _, way := range waysBack {
		for _, resumed := range []bool{false, true} {
			s := setup{web: awssim.Service{Breaker: way.breaker}}
			s.subtest(t, fmt.Sprintf("%s, resumed %t", way.name, resumed), func(_ *testing.T, r rig) {
				was := r.ServiceConfig("web")
				r.deny(way.denied...)
				r.manifestf("services: {web: {%s, %s}, %s}", way.keys, everyField, way.moreSteps)
				request := way.request
				if resumed {
					kill := enginetest.Stop{Signal: enginetest.Kill, At: nthCall("UpdateService", 1), Applied: true}
					request.Resume = r.Spawn(request, kill).Wait().ID()
				}
				p := r.spawn(request)
				if way.operate != nil {
					way.operate(p)
				}
				if p.Wait(); way.verdict != "" {
					r.wantVerdict(p.Session, web, way.verdict)
				}
				r.wantRestored(was)
			})
		}
	}
}

func TestTheBreakersOwnRollbackLeavesCountAndTags(t *testing.T) {
	setup{}.run(t, func(_ *testing.T, r rig) {
		r.manifestf("services: {web: {image: 'example/web:v2-crash', %s}}", everyField)
		r.wantVerdict(r.Deploy(), web, event.RolledBack)
		r.wantServing("web", "example/web:v1")
		r.wantEqual("the count", r.ServiceConfig("web").Count, 6)
		r.wantEqual("the tags", r.ServiceConfig("web").Tags, map[string]string{"team": "shop", "release": "v2"})
	})
}

func TestARetryAddsToTheWayBack(t *testing.T) {
	for name, tries := range map[string][]string{
		"a count":                 {"image: 'example/web:v2-crash', desired_count: 6", "image: 'example/web:v3', desired_count: 6"},
		"every field":             {"image: 'example/web:v2-crash', " + everyField, "image: 'example/web:v3', " + everyField},
		"another count each time": {"image: 'example/web:v2-crash', desired_count: 6", "image: 'example/web:v3-crash', desired_count: 5", "image: 'example/web:v4', desired_count: 4"},
		"other fields each time":  {"image: 'example/web:v2-crash', desired_count: 6, " + newTags, "image: 'example/web:v3', " + newSettings},
	} {
		for _, breaker := range []awssim.Breaker{awssim.BreakerRollsBack, awssim.BreakerOnly} {
			s := setup{web: awssim.Service{Desired: 3, Breaker: breaker}}
			// retry returns once the last try has been asked for.
			retry := func(r rig) *enginetest.Process {
				r.manifestf("services: {web: {%s}}", tries[0])
				p := r.console(engine.Request{})
				for _, keys := range tries[1:] {
					awaitSettled(p)
					r.manifestf("services: {web: {%s}}", keys)
					p.Do(event.Retry{Step: web})
					enginetest.Await[*event.ConfirmationNeeded](p.Session, web)
					p.Do(event.Confirm{Step: web})
				}
				return p
			}
			name := fmt.Sprintf("%s, ECS rolls back %t", name, breaker == awssim.BreakerRollsBack)
			s.subtest(t, name+", b", func(_ *testing.T, r rig) {
				was, p := r.ServiceConfig("web"), retry(r)
				pressB(p)
				r.wantVerdict(p.Session, web, event.RolledBack)
				r.wantRestored(was)
			})
			s.subtest(t, name+", abort", func(_ *testing.T, r rig) {
				was, p := r.ServiceConfig("web"), retry(r)
				during(event.PhaseRollingOut, event.Abort{Step: web})(p)
				awaitSettled(p)
				r.wantVerdict(p.Detach(), web, event.Aborted)
				r.wantRestored(was)
			})
			s.subtest(t, name+", resume and b", func(_ *testing.T, r rig) {
				was, p := r.ServiceConfig("web"), retry(r)
				p.AwaitPhase(web, event.PhaseRollingOut)
				p = r.console(engine.Request{Resume: p.Signal(enginetest.Terminate).Wait().ID()})
				pressB(p)
				r.wantVerdict(p.Session, web, event.RolledBack)
				r.wantRestored(was)
			})
		}
	}
}

func TestARollbackReachesWhatWasDoneBeforeAGate(t *testing.T) {
	for name, keys := range map[string]string{
		"an image":    "image: 'example/web:v2'",
		"count 0":     "desired_count: 0",
		"a count":     "desired_count: 5",
		"settings":    newSettings,
		"tags":        newTags,
		"every field": "image: 'example/web:v2', " + everyField,
	} {
		setup{}.subtest(t, name, func(_ *testing.T, r rig) {
			was := r.ServiceConfig("web")
			r.manifestf("services: {web: {%s}, %s}", keys, gatedCrashingAPI)
			out := r.resume(r.spawn(rollBackOnFailure), api)
			r.wantVerdict(out, web, event.RolledBack)
			r.wantRestored(was)
			r.wantEqual("kept", out.Kept(), []string(nil))
		})
	}
}

func TestAnInterruptedRollbackIsFinishedByTheNextResume(t *testing.T) {
	for _, signal := range enginetest.Signals {
		for _, applied := range []bool{false, true} {
			setup{}.subtest(t, fmt.Sprintf("%s, applied %t", signal, applied), func(_ *testing.T, r rig) {
				was := r.ServiceConfig("web")
				r.manifestf("services: {web: {image: 'example/web:v2'}, %s}", gatedCrashingAPI)
				id := r.spawn(rollBackOnFailure).Wait().ID()
				// The first update is of api, and the second undoes web.
				stop := enginetest.Stop{Signal: signal, At: nthCall("UpdateService", 2), Applied: applied}
				out := r.resume(r.Spawn(engine.Request{Resume: id, Approve: []string{api}}, stop))
				r.wantVerdict(out, web, event.RolledBack)
				r.wantServing("web", "example/web:v1")
				r.wantRestored(was)
				out.WantExit(event.ExitRolledBack)
			})
		}
	}
}

func TestARollbackDeregistersADefinition(t *testing.T) {
	const manifest = "task_definitions: {report: {image: 'example/report:%s'}}\nservices: {" + gatedCrashingAPI + "}"
	runs := map[string]func(rig) *enginetest.Session{
		"in one run": func(r rig) *enginetest.Session {
			return r.Run(engine.Request{OnFailure: engine.Rollback, Approve: []string{api}})
		},
		"after a gate": func(r rig) *enginetest.Session { return r.resume(r.spawn(rollBackOnFailure), api) },
	}
	for name, run := range runs {
		setup{}.subtest(t, name, func(_ *testing.T, r rig) {
			r.manifestf(manifest, "v2")
			out := run(r)
			r.wantVerdict(out, report, event.RolledBack)
			r.wantEqual("active revisions", r.ActiveRevisions("report"), []string{"example/report:v1"})
			r.wantEqual("kept", out.Kept(), []string(nil))
		})
		setup{}.subtest(t, name+", denied", func(_ *testing.T, r rig) {
			r.deny("DeregisterTaskDefinition")
			r.manifestf(manifest, "v2")
			out := run(r)
			r.wantVerdict(out, report, event.Succeeded)
			r.wantEqual("kept", out.Kept(), []string{report})
			out.WantExit(event.ExitRolledBack)
		})
		setup{}.subtest(t, name+", registered by somebody else", func(_ *testing.T, r rig) {
			r.AWS.RegisterImage("report", "example/report:v2")
			r.manifestf(manifest, "v2")
			r.wantVerdict(run(r), report, event.Unchanged)
			r.wantEqual("active revisions", r.ActiveRevisions("report"), []string{"example/report:v1", "example/report:v2"})
		})
	}
}

func TestARollbackListsWhatItLeaves(t *testing.T) {
	setup{}.run(t, func(t *testing.T, r rig) {
		r.Manifest(httpsRule + "tasks: {migrate: {service: web, command: [bin/migrate]}}\n" +
			"services: {web: {image: 'example/web:v2', needs: [migrate], keep_on_failure: true}, " + gatedCrashingAPI + "}")
		out := r.resume(r.spawn(rollBackOnFailure), api)
		r.wantEqual("kept", out.Kept(), slices.Sorted(slices.Values([]string{group, migrate, web})))
		r.wantServing("web", "example/web:v2")
		if len(r.Azure.Rules(edge)) != 1 {
			t.Errorf("edge has the rules %v, want https", r.Azure.Rules(edge))
		}
	})
}
