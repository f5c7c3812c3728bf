package rules

import (
	"fmt"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// withManyTasks runs a test on a web that has many running tasks, or many stopped ones. Pages are
// short and calls slow, so one look at its tasks takes many seconds.
func withManyTasks(t *testing.T, breaker awssim.Breaker, test func(*testing.T, rig)) {
	for _, c := range []struct{ running, stopped, page int }{
		{running: 600, page: 100},
		{running: 200, page: 10},
		{running: 2, stopped: 1500, page: 100},
		{running: 2, stopped: 300, page: 10},
	} {
		s := setup{
			aws: awssim.Options{Latency: 300 * time.Millisecond, LongestPage: c.page},
			web: awssim.Service{Desired: c.running, Breaker: breaker},
		}
		s.subtest(t, fmt.Sprintf("%d running, %d stopped, pages of %d", c.running, c.stopped, c.page), func(t *testing.T, r rig) {
			for _, count := range []int{c.running + c.stopped, c.running} {
				r.AWS.Scale(cluster, "web", count)
				time.Sleep(time.Minute)
			}
			test(t, r)
		})
	}
}

func TestABakeOfManyTasksSeesTheOneThatFails(t *testing.T) {
	withManyTasks(t, awssim.BreakerRollsBack, func(_ *testing.T, r rig) {
		r.wantFailedBake(r.bake(engine.Request{}, bakeLength/2, r.failOneHealthCheck))
	})
}

func TestABakeOfManyTasksPasses(t *testing.T) {
	withManyTasks(t, awssim.BreakerRollsBack, func(_ *testing.T, r rig) {
		out := r.bake(engine.Request{}, 0, func() {})
		r.wantEqual("warnings", len(r.wantVerdict(out, web, event.Succeeded).Warnings), 0)
	})
}

func TestDeployingAgainFindsAFailedBakeAmongManyTasks(t *testing.T) {
	withManyTasks(t, awssim.BreakerRollsBack, func(_ *testing.T, r rig) {
		r.AWS.DeployImage(cluster, "web", "example/web:v2")
		time.Sleep(30 * time.Second)
		r.crashOneTask()
		time.Sleep(5 * time.Minute)
		r.Manifest(canaryThenAPI)
		p := r.spawn(engine.Request{})
		// A service with a failed task bakes again, so it is still watched when the next one fails.
		time.Sleep(bakeLength - 5*time.Second)
		r.crashOneTask()
		r.wantFailedBake(p.Wait().Session)
	})
}

func TestFailFastFindsItsCauseAmongManyTasks(t *testing.T) {
	withManyTasks(t, awssim.BreakerOff, func(_ *testing.T, r rig) {
		r.AWS.SetFate("web:v2", awssim.Fate{Kind: awssim.MissingImage, Uncounted: true})
		r.Manifest("services: {web: {image: 'example/web:v2'}}")
		r.wantVerdict(r.Run(engine.Request{FailFast: true, Timeout: 10 * time.Minute}), web, event.RolledBack)
		r.wantServing("web", "example/web:v1")
	})
}

func TestCrashesThatECSDoesNotCountAreFoundAmongManyTasks(t *testing.T) {
	withManyTasks(t, awssim.BreakerOff, func(_ *testing.T, r rig) {
		r.AWS.SetFate("web:v2", awssim.Fate{Kind: awssim.Crash, Uncounted: true, Logs: []string{"starting", fatalLine}})
		r.Manifest("services: {web: {image: 'example/web:v2'}}")
		out := r.Run(engine.Request{Timeout: 10 * time.Minute})
		r.wantVerdict(out, web, event.Failed)
		r.wantFatalLine(out)
	})
}

func TestARunningMigrationIsFoundAmongManyTasks(t *testing.T) {
	withManyTasks(t, awssim.BreakerRollsBack, func(_ *testing.T, r rig) {
		r.AWS.DecideFate(func(l awssim.Launch) (awssim.Fate, bool) { return awssim.Fate{After: 3 * time.Minute}, l.Service == "" })
		r.Manifest(alwaysMigrate)
		first, second := r.twoJobs(time.Minute)
		r.wantVerdict(first, migrate, event.Succeeded)
		r.wantVerdict(second, migrate, event.Succeeded)
		r.wantEqual("tasks", len(r.AWS.OneOffs()), 1)
	})
}
