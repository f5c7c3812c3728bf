package bench

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
	"github.com/slipway/slipway/ui"
)

const (
	homeSize    = 200
	homeLatency = 100 * time.Millisecond
	// The limits for names and counts, and for the images and health of the rows in view.
	namesLimit, viewLimit = 1500 * time.Millisecond, 2500 * time.Millisecond
)

var homeWatch = engine.Request{Verb: event.VerbWatch, Interactive: true, BestEffort: true}

func homeName(i int) string { return fmt.Sprintf("svc%03d", i) }

func homeFleet(aws *awssim.Cloud) {
	for i := range homeSize {
		aws.AddService(awssim.Service{Name: homeName(i), LoadBalancer: true, Autoscaling: awssim.Capacity{Min: 1, Max: 9}})
	}
}

func homeScene(t *testing.T, test func(*testing.T, *enginetest.Rig)) {
	enginetest.Run(t, sandbox.Options{AWS: awssim.Options{Latency: homeLatency}}, func(t *testing.T, rig *enginetest.Rig) {
		homeFleet(rig.AWS)
		rig.Config.Cluster = "prod"
		time.Sleep(time.Hour)
		test(t, rig)
	})
}

// quotas are ECS's refills for each second, and slipway's own for the other services, with their actions.
var quotas = []struct {
	perSecond int
	actions   []string
}{
	{20, []string{"DescribeServices", "ListServices"}},
	{20, []string{"ListTasks", "DescribeTasks"}},
	{20, []string{"DescribeTaskDefinition", "ListTaskDefinitions"}},
	{20, []string{"ListServiceDeployments", "DescribeServiceDeployments"}},
	{20, []string{"DescribeServiceRevisions"}},
	{20, []string{"ListTagsForResource"}},
	{20, []string{"DescribeScalableTargets"}},
	{10, []string{"DescribeTargetHealth"}},
	{10, []string{"GetLogEvents"}},
}

func TestAWatchLoadsWhatIsInViewFirstAndThenKeepsToAQuarter(t *testing.T) {
	homeScene(t, func(t *testing.T, rig *enginetest.Rig) {
		const inView, crashing = 50, "svc120"
		rig.AWS.SetFate("dies", awssim.Fate{Kind: awssim.DiesLater, After: 5 * time.Second, Logs: []string{"FATAL"}})
		rig.AWS.DeployImage("prod", crashing, "example/app:dies")
		time.Sleep(2 * time.Minute)

		start := time.Now()
		out := rig.Start(homeWatch)
		var view []string
		for i := homeSize - inView; i < homeSize; i++ {
			view = append(view, "service/"+homeName(i))
		}
		out.Do(event.Focus{Steps: view})
		time.Sleep(20 * time.Second)
		// slowest returns when the last of the steps first had a status of this kind.
		slowest := func(steps []string, holds func(*event.Status) bool) (took time.Duration) {
			firstAt := map[string]time.Time{}
			for _, status := range enginetest.All[*event.Status](out, "") {
				if firstAt[status.Step].IsZero() && holds(status) {
					firstAt[status.Step] = status.Time
				}
			}
			for _, step := range steps {
				if firstAt[step].IsZero() {
					t.Fatalf("%s has no such status: %+v", step, enginetest.Last[*event.Status](out, step))
				}
				took = max(took, firstAt[step].Sub(start))
			}
			return took
		}
		all := enginetest.Last[*event.RunStarted](out, "").Steps
		judged := func(s *event.Status) bool { return s.Health != "" && s.Images != nil }
		names, viewed := slowest(all, func(s *event.Status) bool { return s.Desired == 2 }), slowest(view, judged)
		trouble := slowest([]string{"service/" + crashing}, func(s *event.Status) bool { return s.Health == event.HealthFailing })
		t.Logf("names and counts %s, %d rows in view %s, a crash loop out of view %s, every row %s", names, inView, viewed, trouble, slowest(all, judged))
		if names > namesLimit || max(viewed, trouble) > viewLimit {
			t.Errorf("want %s and %s at most", namesLimit, viewLimit)
		}

		rig.AWS.ResetCalls()
		for i := range 12 { // five rollouts at a time, in view and out of it, some of which fail
			for j := range 5 {
				rig.AWS.DeployImage("prod", homeName(j*45+i), fmt.Sprint("example/app:", []string{"v", "v", "crash-"}[(i+j)%3], i))
			}
			time.Sleep(3 * time.Second)
			if status := enginetest.Last[*event.Status](out, "service/"+homeName(4*45+i)); status.State == "steady" {
				t.Errorf("a rollout in view does not show: %+v", status)
			}
			time.Sleep(12 * time.Second)
		}
		for _, quota := range quotas {
			busiest := busiestMinute(rig.AWS.Calls(quota.actions...))
			t.Logf("%v: %d calls in the busiest minute, %.0f%% of the budget", quota.actions, busiest, 100*float64(busiest)/float64(60*quota.perSecond))
			if busiest > 60*quota.perSecond/4 {
				t.Error("want a quarter at most")
			}
		}
	})
}

func busiestMinute(calls []awssim.Call) (most int) {
	for _, first := range calls {
		var within int
		for _, call := range calls {
			if since := call.At.Sub(first.At); since >= 0 && since < time.Minute {
				within++
			}
		}
		most = max(most, within)
	}
	return most
}

// An emulator is a terminal that may be written and read at once.
type emulator struct {
	mu       sync.Mutex
	terminal *vt.Emulator
}

func newEmulator(t testing.TB, width, height int, replies io.Writer) *emulator {
	e := &emulator{terminal: vt.NewEmulator(width, height)}
	go func() { _, _ = io.Copy(replies, e.terminal) }()
	t.Cleanup(func() { _ = e.terminal.InputPipe().(io.Closer).Close() })
	return e
}

func (e *emulator) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.terminal.Write(p)
}

// await returns how long after start there were rows on the screen, and all of them had the words.
func (e *emulator) await(t testing.TB, start time.Time, words ...string) time.Duration {
	for ; ; time.Sleep(20 * time.Millisecond) {
		e.mu.Lock()
		text := e.terminal.String()
		e.mu.Unlock()
		table, _, _ := strings.Cut(text, "service/svc") // the panes' heading
		rows, lacking := 0, false
		for line := range strings.Lines(table) {
			if strings.Contains(line, " svc") {
				rows++
				for _, word := range words {
					lacking = lacking || !strings.Contains(line, word)
				}
			}
		}
		if rows >= 10 && !lacking {
			return time.Since(start)
		}
		if time.Since(start) > 30*time.Second {
			t.Fatalf("the rows never had %q:\n%s", words, text)
		}
	}
}

func TestTheHomeScreenOfAFleetFillsInTime(t *testing.T) {
	homeScene(t, func(t *testing.T, rig *enginetest.Rig) {
		start := time.Now()
		run, err := rig.Launch(homeWatch)
		if err != nil {
			t.Fatal(err)
		}
		screen, shown := newEmulator(t, 200, 60, io.Discard), make(chan struct{})
		go func() {
			defer close(shown)
			_, _ = ui.Show(t.Context(), run, ui.Options{
				Format: ui.Console, Out: screen, Err: io.Discard,
				Environ: []string{"TERM=xterm-256color", "LANG=C.UTF-8", "COLUMNS=200", "LINES=60"},
			})
		}()
		names, viewed := screen.await(t, start, "2/2"), screen.await(t, start, "healthy", ":v1")
		t.Logf("on the screen: names and counts %s, images and health %s", names, viewed)
		if names > namesLimit || viewed > viewLimit {
			t.Errorf("want %s and %s at most", namesLimit, viewLimit)
		}
		if err := run.Do(t.Context(), event.Detach{}); err != nil {
			t.Error(err)
		}
		<-shown
	})
}
