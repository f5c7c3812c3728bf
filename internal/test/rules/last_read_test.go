package rules

import (
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const stepTimeout = 2 * time.Minute

// suspend starts a run, and suspends it from a while after the step's start until just past the
// step's timeout. It returns once the run is suspended.
func (r rig) suspend(req engine.Request, step string, delay time.Duration) *enginetest.Process {
	var started time.Time
	known := make(chan struct{})
	r.Intercept(enginetest.Suspend(func() (from, until time.Time) {
		select {
		case <-known:
			return started.Add(delay), started.Add(stepTimeout + 100*time.Millisecond)
		default:
			return from, until
		}
	}))
	req.Timeout = stepTimeout
	p := r.spawn(req)
	started = enginetest.Await[*event.StepStarted](p.Session, step).Time
	close(known)
	time.Sleep(delay)
	return p
}

func TestATimeoutTakesOneLastReadOfAService(t *testing.T) {
	for name, c := range map[string]struct {
		keys    string
		verdict event.Verdict
		serving string
	}{
		"that has completed":    {"image: 'example/web:v2'", event.Succeeded, "example/web:v2"},
		"that has its count":    {"desired_count: 5", event.Succeeded, "example/web:v1"},
		"that ECS rolled back":  {"image: 'example/web:v2-crash'", event.RolledBack, "example/web:v1"},
		"that is still rolling": {"image: 'example/web:v2-hang'", event.Unknown, "example/web:v1"},
	} {
		setup{}.subtest(t, name, func(_ *testing.T, r rig) {
			r.manifestf("services: {web: {%s}}", c.keys)
			r.wantVerdict(r.suspend(engine.Request{}, web, 2*time.Second).Wait().Session, web, c.verdict)
			r.wantServing("web", c.serving)
		})
	}
}

func TestASuspendedRunDoesNotRollBackAHealthyRelease(t *testing.T) {
	setup{}.run(t, func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {image: 'example/web:v2'}, api: {image: 'example/api:v2', wave: 1}}")
		out := r.suspend(rollBackOnFailure, web, 2*time.Second).Wait()
		r.wantEqual("verdicts", out.Verdicts(), map[string]event.Verdict{web: event.Succeeded, api: event.Succeeded})
		r.wantServing("web", "example/web:v2")
		r.wantServing("api", "example/api:v2")
	})
}

func TestATimeoutDoesNotPassABakeThatFailedUnseen(t *testing.T) {
	setup{}.run(t, func(_ *testing.T, r rig) {
		r.Manifest(canaryThenAPI)
		p := r.suspend(engine.Request{}, web, 20*time.Second)
		time.Sleep(5 * time.Second)
		r.failOneHealthCheck()
		r.wantVerdict(p.Wait().Session, web, event.Failed, event.Unknown)
		r.wantAPIUntouched()
	})
}

func TestATimeoutTakesOneLastReadOfATask(t *testing.T) {
	for command, verdict := range map[string]event.Verdict{"migrate": event.Succeeded, "crash": event.Failed, "hang": event.Unknown} {
		setup{}.subtest(t, command, func(_ *testing.T, r rig) {
			r.manifestf("tasks: {migrate: {service: web, command: [%s], when: always}}\nservices: {web: {needs: [migrate]}}", command)
			r.wantVerdict(r.suspend(engine.Request{}, migrate, 2*time.Second).Wait().Session, migrate, verdict)
			r.wantEqual("tasks", len(r.AWS.OneOffs()), 1)
		})
	}
}

func TestATimeoutTakesOneLastReadOfAzure(t *testing.T) {
	for step, manifest := range map[string]string{
		group:          httpsRule,
		"subnet/front": "subnets: {front: {virtual_network: main, security_group: edge}}",
	} {
		for takes, verdict := range map[time.Duration]event.Verdict{30 * time.Second: event.Succeeded, time.Hour: event.Unknown} {
			s := setup{azure: armsim.Options{OperationTime: takes}}
			s.subtest(t, step+" takes "+takes.String(), func(_ *testing.T, r rig) {
				r.Manifest(manifest)
				r.wantVerdict(r.suspend(engine.Request{}, step, 2*time.Second).Wait().Session, step, verdict)
				r.wantEqual("writes", len(r.Azure.Record().Writes("")), 1)
			})
		}
	}
}

// Each of these keeps slipway from looking for a minute, from just after its write, calls meanwhile
// half-way through, and returns the run that gives the verdict.
var absences = map[string]func(r rig, meanwhile func()) *enginetest.Session{
	"reads fail": func(r rig, meanwhile func()) *enginetest.Session {
		p := r.spawn(engine.Request{})
		p.AwaitPhase(web, event.PhaseRollingOut)
		mend := r.AWS.Inject(awssim.Fault{Effect: awssim.ServerError})
		time.Sleep(30 * time.Second)
		meanwhile()
		time.Sleep(30 * time.Second)
		mend()
		return p.Wait().Session
	},
	"suspended": func(r rig, meanwhile func()) *enginetest.Session {
		p := r.suspend(engine.Request{}, web, 2*time.Second)
		time.Sleep(30 * time.Second)
		meanwhile()
		return p.Wait().Session
	},
	"killed": func(r rig, meanwhile func()) *enginetest.Session {
		p := r.spawn(engine.Request{})
		p.AwaitPhase(web, event.PhaseRollingOut)
		p.Signal(enginetest.Kill).Wait()
		time.Sleep(30 * time.Second)
		meanwhile()
		time.Sleep(30 * time.Second)
		return r.resume(p)
	},
}

func TestSucceededNeedsOurRevisionToServe(t *testing.T) {
	for name, away := range absences {
		setup{}.subtest(t, name, func(_ *testing.T, r rig) {
			r.Manifest("services: {web: {image: 'example/web:v2'}, api: {image: 'example/api:v2', needs: [web]}}")
			out := away(r, func() { r.AWS.Deploy(cluster, "web", "web:1") })
			r.wantVerdict(out, web, event.Superseded)
			r.wantServing("web", "example/web:v1")
			r.wantAPIUntouched()
		})
	}
}

func TestRolledBackNeedsTheEarlierRevisionToServe(t *testing.T) {
	for name, away := range absences {
		setup{}.subtest(t, name, func(_ *testing.T, r rig) {
			r.Manifest("services: {web: {image: 'example/web:v2-crash'}}")
			out := away(r, func() { r.AWS.DeployImage(cluster, "web", hotfix) })
			r.wantVerdict(out, web, event.Superseded, event.Failed)
			r.wantServing("web", hotfix)
		})
	}
}

func TestAnUndoThatECSRollsBackIsNotRolledBack(t *testing.T) {
	setup{}.run(t, func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {image: 'example/web:v2'}, api: {image: 'example/api:v2-crash', wave: 1}}")
		p := r.spawn(rollBackOnFailure)
		r.awaitRollout("web")
		r.AWS.SetFate("web:v1", awssim.Fate{Kind: awssim.Crash})
		r.wantVerdict(p.Wait().Session, web, event.Failed)
		r.wantServing("web", "example/web:v2")
	})
}
