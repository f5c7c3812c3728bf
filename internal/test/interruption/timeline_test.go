package interruption

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// A timeline is the writes that reached the sandbox and the verdicts, across a run's processes.
type timeline struct {
	start time.Time

	mu      sync.Mutex
	entries []entry
	writes  []string
}

type entry struct {
	at   time.Time
	text string
}

func newTimeline(rig *enginetest.Rig) *timeline {
	l := &timeline{start: time.Now()}
	rig.Intercept(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
		if enginetest.IsWrite(req) && req.Context().Err() == nil {
			l.addWrite(enginetest.Action(req))
		}
		return next.RoundTrip(req)
	})
	return l
}

func (l *timeline) addWrite(action string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.writes = append(l.entries, entry{time.Now(), action}), append(l.writes, action)
}

// addProcess takes a process that has ended.
func (l *timeline) addProcess(p *enginetest.Process) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range enginetest.All[*event.StepFinished](p.Session, "") {
		l.entries = append(l.entries, entry{e.Time, fmt.Sprintf("  %s %s %s", e.Step, e.Verdict, e.Cause)})
	}
	last := p.Finished()
	ending := fmt.Sprintf("-- exit %d %s", last.ExitCode, strings.Join(slices.Concat(last.Problems, last.Kept), "; "))
	if p.Signalled() {
		ending, l.writes = "-- stopped by a signal", nil
	}
	l.entries = append(l.entries, entry{time.Now(), ending})
}

func (l *timeline) writesSinceSignal() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writes
}

func (l *timeline) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	slices.SortStableFunc(l.entries, func(a, b entry) int { return a.at.Compare(b.at) })
	var text strings.Builder
	for _, e := range l.entries {
		fmt.Fprintf(&text, "%9.2fs %s\n", e.at.Sub(l.start).Seconds(), e.text)
	}
	return text.String()
}
