package bench

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/sandbox/wire"
	"github.com/slipway/slipway/internal/test/enginetest"
	"github.com/slipway/slipway/ui"
)

func TestAFleetIsDeployedNearItsFloor(t *testing.T) {
	for size, target := range map[int]float64{50: 1.05, 500: 1.07} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
				rig.Manifest(fleet(rig.AWS, size))
				start := time.Now()
				rig.Deploy().WantExit(0)
				took, counts := time.Since(start), rig.AWS.Counts()
				ratio := float64(took) / float64(floor(size))
				t.Logf("%d services: %s simulated, %.3f times the floor, %d calls, %d throttled", size, took, ratio, counts.Calls, counts.Throttles)
				if wantDeployed(t, rig.AWS, size); ratio > target || counts.Throttles > 0 {
					t.Errorf("want at most %.2f times the floor, and no throttle", target)
				}
			})
		})
	}
}

func TestCallsThatBunchUpOnTheWayAreNotThrottled(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		// The first calls of each kind are slow to arrive, as on new connections.
		var firstSeen sync.Map
		rig.Engine.Transport = wire.Transport(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			first, _ := firstSeen.LoadOrStore(req.Header.Get("X-Amz-Target"), time.Now())
			time.Sleep(time.Until(first.(time.Time).Add(250 * time.Millisecond)))
			rig.ServeHTTP(w, req)
		}))
		rig.Manifest(fleet(rig.AWS, 100))
		rig.Deploy().WantExit(0)
		if counts := rig.AWS.Counts(); counts.Throttles > 0 {
			t.Errorf("%d of %d calls were throttled", counts.Throttles, counts.Calls)
		}
	})
}

func TestOneFamilyCostsLittleMoreThanItsRegistrations(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.Manifest(oneFamily(rig.AWS))
		start := time.Now()
		rig.Deploy().WantExit(0)
		ratio := float64(time.Since(start)) / float64(10*registration)
		t.Logf("10 definitions: %s simulated, %.3f times ten registrations", time.Since(start), ratio)
		if counts := rig.AWS.Counts(); ratio > 1.2 || counts.Collisions > 0 || counts.Applied != 10 {
			t.Errorf("%+v", counts)
		}
	})
}

func TestAFleetFinishesBesideAGreedyClient(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.Manifest(fleet(rig.AWS, 50))
		for action, perSecond := range map[string]float64{"RegisterTaskDefinition": 0.5, "UpdateService": 4, "DescribeServices": 18, "DescribeTaskDefinition": 15} {
			rig.AWS.DrainBucket(action)
			rig.AWS.Compete(action, perSecond)
		}
		start := time.Now()
		s := rig.Deploy().WantExit(0)
		wantDeployed(t, rig.AWS, 50)
		refused := slices.DeleteFunc(rig.AWS.Calls(), func(c awssim.Call) bool { return !c.Write || !c.Throttled() })
		shown := slices.DeleteFunc(enginetest.All[*event.Backoff](s, ""), func(b *event.Backoff) bool { return b.Reason != event.ReasonThrottled })
		t.Logf("50 services beside a greedy client: %s simulated, %d throttled calls, %d of them writes, %d backoffs shown",
			time.Since(start), rig.AWS.Counts().Throttles, len(refused), len(shown))
		if len(refused) == 0 || len(shown) < len(refused) {
			t.Error("want a backoff for every throttled write")
		}
	})
}

// long turns on the measurements that need both simulated time and real cost. They would be
// benchmarks if testing/synctest took a testing.B.
var long = flag.Bool("long", false, "measure the cost of 5,000 steps and of a day of watch")

func TestCostOfManySteps(t *testing.T) {
	if !*long {
		t.Skip("a measurement: run it with -long")
	}
	for _, size := range []int{500, 1500, 5000} {
		start := time.Now()
		enginetest.Run(t, sandbox.Options{AWS: awssim.Options{CountersOnly: true}}, func(t *testing.T, rig *enginetest.Rig) {
			rig.Manifest(fleet(rig.AWS, size))
			run, err := rig.Launch(engine.Request{Yes: true})
			if err != nil {
				t.Fatal(err)
			}
			if code, err := ui.Show(t.Context(), run, ui.Options{Format: ui.Plain, Out: io.Discard, Err: io.Discard}); code != 0 || err != nil {
				t.Fatalf("exit code %d, %v", code, err)
			}
			wantDeployed(t, rig.AWS, size)
		})
		t.Logf("%d steps: %.1f ms of real time each, the sandbox's included", size, time.Since(start).Seconds()*1000/float64(size))
	}
}

func TestMemoryOverADayOfWatch(t *testing.T) {
	if !*long {
		t.Skip("a measurement: run it with -long")
	}
	const size = 10
	enginetest.Run(t, sandbox.Options{AWS: awssim.Options{CountersOnly: true}}, func(t *testing.T, rig *enginetest.Rig) {
		fleet(rig.AWS, size)
		rig.Config.Cluster = "prod"
		run, err := rig.Launch(engine.Request{Verb: event.VerbWatch, Interactive: true})
		if err != nil {
			t.Fatal(err)
		}
		shown, rollbacks := make(chan struct{}), counter{of: []byte(`"verdict":"rolled_back"`)}
		go func() {
			defer close(shown)
			_, _ = ui.Show(t.Context(), run, ui.Options{
				Format: ui.Console, Out: io.Discard, Err: io.Discard, Events: &rollbacks,
				Environ: []string{"TERM=xterm-256color", "LANG=C.UTF-8", "COLUMNS=120", "LINES=40"},
			})
		}()
		const perHour = 12
		for i := 1; i <= 24*perHour; i++ {
			rig.AWS.DeployImage("prod", fmt.Sprint("svc", i%size), fmt.Sprint("example/app:", []string{"v", "v", "crash-"}[i%3], i))
			time.Sleep(time.Hour / perHour)
			if i%(6*perHour) == 0 {
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				t.Logf("watch, hour %d: %.1f MiB of live heap, the sandbox's included, and %d goroutines", i/perHour, float64(memory.HeapAlloc)/(1<<20), runtime.NumGoroutine())
			}
		}
		if err := run.Do(t.Context(), event.Detach{}); err != nil {
			t.Error(err)
		}
		<-shown
		if want := 24 * perHour / 3; rollbacks.count != want {
			t.Errorf("the watch saw %d rollbacks of %d", rollbacks.count, want)
		}
	})
}

// A counter counts a text in what is written to it, and keeps nothing.
type counter struct {
	of    []byte
	count int
}

func (c *counter) Write(p []byte) (int, error) {
	c.count += bytes.Count(p, c.of)
	return len(p), nil
}
