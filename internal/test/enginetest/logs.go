package enginetest

import (
	"slices"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// LogLines returns the sandbox's own record of what services have logged from a moment on, oldest first.
func (r *Rig) LogLines(from time.Time, services ...string) (lines []event.LogLine) {
	for _, service := range services {
		for _, line := range r.AWS.LogLines(service, from, time.Now()) {
			lines = append(lines, event.LogLine(line))
		}
	}
	slices.SortStableFunc(lines, func(a, b event.LogLine) int { return a.At.Compare(b.At) })
	return lines
}

// AwaitQuietLogs waits until services will log nothing for a while, so that their last lines are the
// same throughout a run.
func (r *Rig) AwaitQuietLogs(quiet time.Duration, services ...string) {
	from := time.Now().Add(-time.Minute)
	gains := func(service string) bool {
		count := func(at time.Time) int { return len(r.AWS.LogLines(service, from, at)) }
		return count(time.Now().Add(quiet)) > count(time.Now())
	}
	for slices.ContainsFunc(services, gains) {
		if time.Sleep(500 * time.Millisecond); time.Since(from) > 2*time.Minute {
			r.t.Fatal("the logs are never quiet for ", quiet)
		}
	}
}

// Stagger adds tasks to a service one step after another, so that they log at different moments.
func (r *Rig) Stagger(service string, steps, tasks int) {
	for range steps {
		time.Sleep(110 * time.Millisecond)
		r.AWS.Scale(awssim.DefaultCluster, service, r.AWS.Service(awssim.DefaultCluster, service).Desired+tasks)
	}
}

// WantLastLines fails the test unless the run printed the last count of all, in order. Of lines that
// share a moment, any will do.
func (s *Session) WantLastLines(all []event.LogLine, count int) {
	s.t.Helper()
	unprinted := map[event.LogLine]int{}
	for _, line := range all {
		unprinted[line]++
	}
	got := All[*event.Log](s, "")
	if len(got) != count || count == 0 || count > len(all) {
		s.t.Fatalf("%d lines, want %d of %d", len(got), count, len(all))
	}
	for i, want := range all[len(all)-count:] {
		if unprinted[got[i].LogLine]--; unprinted[got[i].LogLine] < 0 || !got[i].At.Equal(want.At) {
			s.t.Fatalf("line %d is %v, want one like %v", i, got[i].LogLine, want)
		}
	}
}
