package rules

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const (
	bakeLength = time.Minute
	// canaryThenAPI bakes web, and then deploys api.
	canaryThenAPI = "services: {web: {image: 'example/web:v2', bake: 1m}, api: {image: 'example/api:v2', needs: [web]}}"
)

var taskReads = []string{"ListTasks", "DescribeTasks"}

// bake deploys canaryThenAPI, and calls meanwhile a while after web's rollout has completed.
func (r rig) bake(req engine.Request, delay time.Duration, meanwhile func()) *enginetest.Session {
	r.t.Helper()
	r.Manifest(canaryThenAPI)
	p := r.spawn(req)
	r.awaitRollout("web")
	time.Sleep(delay)
	meanwhile()
	return p.Wait().Session
}

func (r rig) failOneHealthCheck() { r.AWS.FailHealthChecks(cluster, "web", 1) }
func (r rig) crashOneTask()       { r.AWS.CrashTasks(cluster, "web", 1) }

func (r rig) wantFailedBake(out *enginetest.Session) {
	r.t.Helper()
	r.wantVerdict(out, web, event.Failed)
	r.wantAPIUntouched()
}

// bakedFor is the time from the end of web's rollout to its verdict.
func (r rig) bakedFor(out *enginetest.Session) time.Duration {
	r.t.Helper()
	return enginetest.Last[*event.StepFinished](out, web).Time.Sub(r.service("web").Last().Ended)
}

func TestEveryBakeOfAFleetSeesItsUnhealthyTask(t *testing.T) {
	for _, latency := range []time.Duration{15 * time.Millisecond, 300 * time.Millisecond} {
		setup{aws: awssim.Options{Latency: latency}}.subtest(t, latency.String(), func(_ *testing.T, r rig) {
			names := r.fleet(50, awssim.Service{}, "bake: 30s")
			p := r.spawn(engine.Request{})
			var outsiders sync.WaitGroup
			for _, name := range names {
				outsiders.Go(func() {
					r.awaitRollout(name)
					time.Sleep(5 * time.Second)
					r.AWS.FailHealthChecks(cluster, name, 1)
				})
			}
			outsiders.Wait()
			tally := map[event.Verdict]int{}
			for _, verdict := range p.Wait().Verdicts() {
				tally[verdict]++
			}
			r.wantEqual("verdicts", tally, map[event.Verdict]int{event.Failed: 50})
		})
	}
}

func TestEveryBakeOfAHealthyFleetPasses(t *testing.T) {
	setup{}.run(t, func(_ *testing.T, r rig) {
		r.fleet(50, awssim.Service{}, "bake: 30s")
		r.Deploy().WantExit(event.ExitOK)
		r.wantEqual("throttled calls", r.AWS.Counts().Throttles, 0)
	})
}

func TestABakeSeesAFailureAtAnyMomentOfIt(t *testing.T) {
	failures := map[string]func(rig){"a crash": rig.crashOneTask, "a failed health check": rig.failOneHealthCheck}
	for name, fail := range failures {
		for _, delay := range []time.Duration{100 * time.Millisecond, bakeLength / 2, bakeLength - 2*time.Second} {
			// At 1.5 s a call, a listing and a description together outlast a poll.
			for _, latency := range []time.Duration{15 * time.Millisecond, 1500 * time.Millisecond} {
				s := setup{aws: awssim.Options{Latency: latency}}
				s.subtest(t, fmt.Sprintf("%s after %s, %s a call", name, delay, latency), func(_ *testing.T, r rig) {
					r.wantFailedBake(r.bake(engine.Request{}, delay, func() { fail(r) }))
				})
			}
		}
	}
}

func TestABakeLastsItsLengthAndLittleMore(t *testing.T) {
	for name, meanwhile := range map[string]func(rig){
		"nothing happens": func(rig) {},
		"Spot reclaims":   func(r rig) { r.AWS.InterruptTasks(cluster, "web", 1) },
		"it scales in":    func(r rig) { r.AWS.Scale(cluster, "web", 1) },
	} {
		setup{}.subtest(t, name, func(t *testing.T, r rig) {
			out := r.bake(engine.Request{}, bakeLength/2, func() { meanwhile(r) })
			r.wantEqual("warnings", len(r.wantVerdict(out, web, event.Succeeded).Warnings), 0)
			if took := r.bakedFor(out); took < bakeLength || took > bakeLength+15*time.Second {
				t.Errorf("a bake of %s took %s", bakeLength, took)
			}
		})
	}
}

func TestABakeThatMayNotLookGoesByCountsAndWarns(t *testing.T) {
	for _, action := range taskReads {
		setup{}.subtest(t, action+", tasks stay up", func(t *testing.T, r rig) {
			r.deny(action)
			out := r.bake(engine.Request{}, 0, func() {})
			if got := r.wantVerdict(out, web, event.Succeeded); len(got.Warnings) == 0 {
				t.Error("the verdict has no warning")
			}
		})
		setup{}.subtest(t, action+", the count dips", func(_ *testing.T, r rig) {
			r.deny(action)
			r.wantFailedBake(r.bake(engine.Request{}, bakeLength/2, r.crashOneTask))
		})
	}
}

func TestABakeWhoseLookKeepsFailingNeverPasses(t *testing.T) {
	for _, action := range taskReads {
		for _, effect := range []awssim.Effect{awssim.ServerError, awssim.Throttle, awssim.LoseReply, awssim.Hang} {
			setup{}.subtest(t, fmt.Sprintf("%s, %s", action, effect), func(_ *testing.T, r rig) {
				r.AWS.Inject(awssim.Fault{Action: action, Effect: effect})
				out := r.bake(engine.Request{Timeout: 5 * time.Minute}, 0, func() {})
				r.wantVerdict(out, web, event.Unknown, event.Failed)
				r.wantAPIUntouched()
			})
		}
	}
}

func TestABakeWaitsUntilItCanLookAgain(t *testing.T) {
	for _, unhealthy := range []bool{false, true} {
		setup{}.subtest(t, fmt.Sprint("unhealthy ", unhealthy), func(t *testing.T, r rig) {
			const outage = bakeLength
			out := r.bake(engine.Request{}, bakeLength/2, func() {
				mend := r.AWS.Inject(awssim.Fault{Action: "ListTasks", Effect: awssim.ServerError})
				defer mend()
				if unhealthy {
					r.failOneHealthCheck()
				}
				time.Sleep(outage)
			})
			if unhealthy {
				r.wantFailedBake(out)
				return
			}
			r.wantVerdict(out, web, event.Succeeded)
			if took := r.bakedFor(out); took < bakeLength/2+outage {
				t.Errorf("the bake passed after %s, while its tasks could not be listed", took)
			}
		})
	}
}

const fatalLine = "FATAL: cannot reach redis"

func (r rig) wantFatalLine(out *enginetest.Session) {
	r.t.Helper()
	if logs := enginetest.Last[*event.Cause](out, web).Logs; !slices.Contains(logs, fatalLine) {
		r.t.Errorf("the cause has the lines %q, and not %q", logs, fatalLine)
	}
}

func TestACauseHasTheFatalLine(t *testing.T) {
	breakers := map[string]awssim.Breaker{"off": awssim.BreakerOff, "on": awssim.BreakerOnly, "rolls back": awssim.BreakerRollsBack}
	for name, breaker := range breakers {
		for _, count := range []int{1, 4, 10} {
			s := setup{web: awssim.Service{Desired: count, Breaker: breaker}}
			s.subtest(t, fmt.Sprintf("breaker %s, %d tasks", name, count), func(_ *testing.T, r rig) {
				r.AWS.SetFate("web:v2", awssim.Fate{Kind: awssim.Crash, Logs: []string{"starting", fatalLine}})
				r.Manifest("services: {web: {image: 'example/web:v2'}}")
				r.wantFatalLine(r.Deploy())
			})
		}
	}
}
