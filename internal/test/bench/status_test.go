package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// statusFloor is the least that the status of a fleet can take. Each service's images need a
// DescribeTaskDefinition of its own, of which ECS allows 50 at once and then 20 a second. The first
// must wait for a DescribeServices, and the last takes its own time. All other reads have other
// buckets, and need no longer.
func statusFloor(size int, latency time.Duration) time.Duration {
	return latency + time.Duration(max(0, size-50))*time.Second/20 + latency
}

func TestTheStatusOfAFleetIsReadNearItsFloor(t *testing.T) {
	const size, latency = 200, 100 * time.Millisecond
	enginetest.Run(t, sandbox.Options{AWS: awssim.Options{Latency: latency}}, func(t *testing.T, rig *enginetest.Rig) {
		fleet(rig.AWS, size)
		// One service in ten is failing, and three more in ten have stopped tasks that did not fail.
		want := map[string]event.Health{}
		for i := range size {
			name := fmt.Sprint("svc", i)
			want["service/"+name] = event.HealthHealthy
			switch i % 10 {
			case 9:
				rig.AWS.CrashTasks("prod", name, 2)
				want["service/"+name] = event.HealthFailing
			case 1, 2, 3:
				rig.AWS.DeployImage("prod", name, "example/app:v2")
			}
		}
		time.Sleep(time.Minute)

		rig.Config.Cluster = "prod"
		start := time.Now()
		out := rig.Run(engine.Request{Verb: event.VerbStatus}).WantExit(0)
		took, counts := time.Since(start), rig.AWS.Counts()
		ratio := float64(took) / float64(statusFloor(size, latency))
		t.Logf("status of %d services: %s simulated, %.3f times the floor of %s, %d calls, %d throttled: %v",
			size, took, ratio, statusFloor(size, latency), counts.Calls, counts.Throttles, counts.ByAction)
		if ratio > 1.2 || counts.Throttles > 0 {
			t.Error("want at most 1.2 times the floor, and no throttle")
		}
		for step, health := range want {
			if got := enginetest.Last[*event.Status](out, step); got.Health != health || got.Images == nil || got.Last != event.Succeeded {
				t.Errorf("want %s with images: %+v", health, got)
			}
		}
	})
}
