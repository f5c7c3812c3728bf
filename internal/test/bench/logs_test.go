package bench

import (
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestTheTailOfAThousandTasksTakesSeconds(t *testing.T) {
	const target = 5 * time.Second
	opts := sandbox.Options{AWS: awssim.Options{Latency: 100 * time.Millisecond}}
	enginetest.Run(t, opts, func(t *testing.T, rig *enginetest.Rig) {
		rig.AWS.AddService(awssim.Service{Name: "web", Desired: 940})
		rig.Stagger("web", 6, 10)
		time.Sleep(time.Minute)
		rig.AwaitQuietLogs(target, "web")
		rig.Manifest(`services: {web: {}}`)
		start, all := time.Now(), rig.LogLines(time.Now().Add(-time.Minute), "web")
		rig.Run(engine.Request{Verb: event.VerbLogs, Steps: []string{"web"}, Tail: 100}).WantExit(0).WantLastLines(all, 100)
		took, counts := time.Since(start), rig.AWS.Counts()
		t.Logf("logs --tail 100 of 1,000 tasks: %s simulated, %d calls, %d throttled", took, counts.Calls, counts.Throttles)
		if took >= target || counts.Throttles > 0 {
			t.Errorf("want under %s, and no throttle", target)
		}
	})
}
