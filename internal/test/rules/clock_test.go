package rules

import (
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// withEachClock runs a test with a client whose clock is right, fast and slow. AWS accepts a
// signature that is up to five minutes off.
func withEachClock(t *testing.T, test func(*testing.T, rig)) {
	for name, skew := range map[string]time.Duration{"right": 0, "fast": 4 * time.Minute, "slow": -4 * time.Minute} {
		setup{}.subtest(t, name, func(t *testing.T, r rig) {
			r.Intercept(enginetest.ClientAhead(skew))
			test(t, r)
		})
	}
}

func TestDeployingAgainDoesNotSkipABakeOnAnyClock(t *testing.T) {
	withEachClock(t, func(_ *testing.T, r rig) {
		r.interruptBake(enginetest.Kill)
		again := r.spawn(engine.Request{})
		time.Sleep(bakeLength / 2)
		r.crashOneTask()
		r.wantFailedBake(again.Wait().Session)
	})
}

func TestAResumedBakeCoversItsLengthOnAnyClock(t *testing.T) {
	withEachClock(t, func(t *testing.T, r rig) {
		out := r.resume(r.interruptBake(enginetest.Kill))
		r.wantVerdict(out, web, event.Succeeded)
		if took := r.bakedFor(out); took < bakeLength || took > 2*bakeLength {
			t.Errorf("a bake of %s took %s", bakeLength, took)
		}
	})
}

func TestABakeIsNotRepeatedOnAnyClock(t *testing.T) {
	withEachClock(t, func(t *testing.T, r rig) {
		r.Manifest(canaryThenAPI)
		r.Deploy().WantExit(event.ExitOK)
		time.Sleep(5 * time.Second) // A Date header has whole seconds.
		start := time.Now()
		r.wantVerdict(r.Deploy(), web, event.Unchanged)
		if took := time.Since(start); took > bakeLength/2 {
			t.Errorf("a deploy with nothing to do took %s", took)
		}
	})
}

func TestABakeSeesAFailureOnAnyClock(t *testing.T) {
	withEachClock(t, func(_ *testing.T, r rig) {
		r.wantFailedBake(r.bake(engine.Request{}, bakeLength/2, r.failOneHealthCheck))
	})
}

func TestABakeIgnoresAFailureBeforeItOnAnyClock(t *testing.T) {
	withEachClock(t, func(_ *testing.T, r rig) {
		r.AWS.DecideFate(func(l awssim.Launch) (awssim.Fate, bool) {
			return awssim.Fate{Kind: awssim.Crash}, l.Revision == "web:2" && l.Index == 0
		})
		r.wantVerdict(r.bake(engine.Request{}, 0, func() {}), web, event.Succeeded)
	})
}

func TestARollbackIsFollowedAndExplainedOnAnyClock(t *testing.T) {
	withEachClock(t, func(_ *testing.T, r rig) {
		r.AWS.SetFate("web:v2", awssim.Fate{Kind: awssim.Crash, Logs: []string{"starting", fatalLine}})
		r.Manifest("services: {web: {image: 'example/web:v2'}}")
		out := r.Deploy()
		r.wantVerdict(out, web, event.RolledBack)
		r.wantServing("web", "example/web:v1")
		r.wantFatalLine(out)
	})
}

func TestALostReplyIsNotRepeatedOnAnyClock(t *testing.T) {
	withEachClock(t, func(_ *testing.T, r rig) {
		for _, action := range []string{"RegisterTaskDefinition", "RunTask", "UpdateService"} {
			r.AWS.Inject(awssim.Fault{Action: action, Effect: awssim.LoseReply, Times: 1})
		}
		r.Manifest("tasks: {migrate: {service: web, when: always}}\nservices: {web: {image: 'example/web:v2', needs: [migrate]}}")
		r.Run(engine.Request{Force: true}).WantExit(event.ExitOK)
		r.wantEqual("revisions", len(r.AWS.Revisions("web")), 2)
		r.wantEqual("tasks", len(r.AWS.OneOffs()), 1)
		r.wantEqual("deployments", len(r.service("web").StartedBy(awssim.ByClient)), 1)
	})
}

func TestATaskThatAlwaysRunsDoesSoOnAnyClock(t *testing.T) {
	withEachClock(t, func(_ *testing.T, r rig) {
		r.deny("ListTasks")
		r.Manifest(alwaysMigrate)
		r.Deploy().WantExit(event.ExitOK)
		r.Deploy().WantExit(event.ExitOK)
		r.wantEqual("tasks", len(r.AWS.OneOffs()), 2)
	})
}
