package bench

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
	"github.com/slipway/slipway/ui"
)

// TestMemoryOfAnOpenHomeScreen leaves the screen open on the fleet, two of whose services are deployed
// so often that their timelines fill.
func TestMemoryOfAnOpenHomeScreen(t *testing.T) {
	if !*long {
		t.Skip("a measurement: run it with -long")
	}
	const deployments, between, reportEvery = 120, time.Minute, 20
	runtime.MemProfileRate = 1 << 14
	enginetest.Run(t, sandbox.Options{AWS: awssim.Options{CountersOnly: true}}, func(t *testing.T, rig *enginetest.Rig) {
		homeFleet(rig.AWS)
		rig.Config.Cluster = "prod"
		run, err := rig.Launch(homeWatch)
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
		for i := 1; i <= deployments; i++ {
			rig.AWS.DeployImage("prod", homeName(i%2), fmt.Sprint("example/app:", []string{"v", "crash-", "v"}[i%3], i))
			if time.Sleep(between); i%reportEvery == 0 {
				t.Logf("home, after %d deployments: %.1f MiB of live heap without the sandbox's, and %d goroutines", i, ownHeapMiB(), runtime.NumGoroutine())
			}
		}
		if err := run.Do(t.Context(), event.Detach{}); err != nil {
			t.Error(err)
		}
		<-shown
		if want := deployments / 3; rollbacks.count != want {
			t.Errorf("the watch saw %d rollbacks of %d", rollbacks.count, want)
		}
	})
}

// ownHeapMiB estimates, from the heap profile's samples, the live heap that the sandbox did not allocate.
func ownHeapMiB() float64 {
	runtime.GC()
	runtime.GC() // the profile lags by a cycle
	count, _ := runtime.MemProfile(nil, false)
	records := make([]runtime.MemProfileRecord, 2*count)
	count, _ = runtime.MemProfile(records, false)
	var total float64
	for _, record := range records[:count] {
		if record.InUseObjects() > 0 && !allocatedBySandbox(record.Stack()) {
			size := float64(record.InUseBytes()) / float64(record.InUseObjects())
			total += float64(record.InUseBytes()) / -math.Expm1(-size/float64(runtime.MemProfileRate))
		}
	}
	return total / (1 << 20)
}

func allocatedBySandbox(stack []uintptr) bool {
	for frames := runtime.CallersFrames(stack); ; {
		frame, more := frames.Next()
		if inSandbox := strings.Contains(frame.Function, "/internal/sandbox/awssim"); inSandbox || !more {
			return inSandbox
		}
	}
}
