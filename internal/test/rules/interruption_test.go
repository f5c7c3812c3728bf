package rules

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestAFailedBakeStaysFailed(t *testing.T) {
	for _, policy := range []engine.OnFailure{engine.Continue, engine.Stop, engine.Rollback} {
		for _, signal := range enginetest.Signals {
			for _, pause := range []time.Duration{0, untilTasksAreForgotten} {
				setup{}.subtest(t, fmt.Sprintf("%s, %s, resumed after %s", policy, signal, pause), func(_ *testing.T, r rig) {
					// slow keeps the run open, and holds its rollback back, after the bake has ended.
					r.AWS.AddService(awssim.Service{Name: "slow", Timing: awssim.Timing{Rollout: 3 * time.Minute}})
					r.Manifest("services: {web: {image: 'example/web:v2', bake: 1m}, api: {image: 'example/api:v2', needs: [web]}, " +
						"slow: {image: 'example/slow:v2'}}")
					p := r.spawn(engine.Request{OnFailure: policy})
					p.AwaitPhase(web, event.PhaseBaking)
					r.crashOneTask()
					r.wantEqual("the first verdict", enginetest.Await[*event.StepFinished](p.Session, web).Verdict, event.Failed)
					time.Sleep(time.Second)
					p.Signal(signal).Wait()
					time.Sleep(pause)

					out := r.resume(p)
					r.wantAPIUntouched()
					if policy == engine.Rollback {
						r.wantVerdict(out, web, event.RolledBack)
						r.wantServing("web", "example/web:v1")
					} else {
						r.wantVerdict(out, web, event.Failed)
					}
				})
			}
		}
	}
}

// interruptBake stops canaryThenAPI ten seconds into its bake.
func (r rig) interruptBake(signal enginetest.Signal) *enginetest.Process {
	r.Manifest(canaryThenAPI)
	p := r.spawn(engine.Request{})
	p.AwaitPhase(web, event.PhaseBaking)
	time.Sleep(10 * time.Second)
	return p.Signal(signal).Wait()
}

func TestAResumedBakeSeesWhatFailedMeanwhile(t *testing.T) {
	for _, signal := range enginetest.Signals {
		setup{}.subtest(t, string(signal), func(_ *testing.T, r rig) {
			p := r.interruptBake(signal)
			r.failOneHealthCheck()
			time.Sleep(10 * time.Minute)
			r.wantFailedBake(r.resume(p))
		})
	}
}

func TestABakeThatECSHasForgottenIsWatchedAgain(t *testing.T) {
	setup{}.run(t, func(_ *testing.T, r rig) {
		p := r.interruptBake(enginetest.Kill)
		time.Sleep(untilTasksAreForgotten)
		resumed := r.spawn(engine.Request{Resume: p.ID()})
		time.Sleep(bakeLength / 2)
		r.crashOneTask()
		r.wantFailedBake(resumed.Wait().Session)
	})
}

func TestABakeThatPassedStaysPassed(t *testing.T) {
	for _, policy := range []engine.OnFailure{engine.Continue, engine.Rollback} {
		setup{}.subtest(t, string(policy), func(_ *testing.T, r rig) {
			r.Manifest("services: {web: {image: 'example/web:v2', bake: 1m}, api: {image: 'example/api:v2', wave: 1, approve: true}}")
			p := r.spawn(engine.Request{OnFailure: policy}).Wait()
			r.crashOneTask()
			time.Sleep(time.Minute)
			r.wantEqual("verdicts", r.resume(p, api).Verdicts(), map[string]event.Verdict{web: event.Succeeded, api: event.Succeeded})
		})
	}
}

func TestAnInterruptedAbortIsFinishedByTheNextResume(t *testing.T) {
	// An abort may stop the deployment, update the service, set one tag and remove another.
	const mostWrites = 4
	for phase, keys := range map[event.PhaseName]string{event.PhaseRollingOut: hanging, event.PhaseBaking: baking} {
		for write := int64(1); write <= mostWrites; write++ {
			setup{}.subtest(t, fmt.Sprintf("%s, killed before write %d", phase, write), func(_ *testing.T, r rig) {
				was := r.ServiceConfig("web")
				r.manifestf("services: {web: {%s, %s}}", keys, everyField)
				var aborted atomic.Bool
				var writes atomic.Int64
				p := r.Spawn(engine.Request{}, enginetest.Stop{Signal: enginetest.Kill, At: func(req *http.Request) bool {
					return aborted.Load() && enginetest.IsWrite(req) && writes.Add(1) == write
				}})
				p.AwaitPhase(web, phase)
				time.Sleep(2 * time.Second)
				aborted.Store(true)
				p.Do(event.Abort{Step: web})
				out := p.Wait().Session
				if p.Signalled() {
					out = r.resume(p)
				}
				r.wantVerdict(out, web, event.Aborted)
				r.wantRestored(was)
			})
		}
	}
}
