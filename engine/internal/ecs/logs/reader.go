package logs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/panics"
)

// atOnce bounds the calls in flight, and so the pages in memory that have not been merged.
const atOnce = 8

// A reader reads the logs of a service's tasks. The lines that it returns are masked, and those
// that the job asks for.
type reader struct {
	scope *scope.Scope
	env   step.Env
	// since is zero if the job names no time to start from.
	since time.Time
	// sources are by group and name. One that has ended stays, so that it is not opened again.
	sources map[string]*source
	// elsewhere says, once for each container, where lines go that cannot be read.
	elsewhere []string
}

// discover opens the streams of containers that have started since the last call. The first call
// leaves out all but that many of the stopped tasks.
func (r *reader) discover(ctx context.Context, mostStopped int) error {
	// lateLines is how long after its task has stopped a stream may still gain lines.
	const lateLines = time.Minute
	tasks, err := r.scope.ServiceTasks(ctx, r.env, awsapi.Required)
	if err != nil {
		return err
	}
	first, sources, stopped := r.sources == nil, map[string]*source{}, 0
	for _, task := range slices.Backward(tasks) {
		found, elsewhere, err := streamsOf(ctx, r.env, r.scope, r.scope.Job.Container, task)
		nothingToShow := err != nil && len(sources) == 0 && first
		if nothingToShow || ctx.Err() != nil {
			return cmp.Or(err, context.Cause(ctx))
		}
		for _, where := range elsewhere {
			if !slices.Contains(r.elsewhere, where) {
				r.elsewhere = append(r.elsewhere, where)
			}
		}
		hasStopped := task.StoppedAt != nil
		if hasStopped {
			stopped++
		}
		for _, stream := range found {
			key := stream.Group + " " + stream.Name
			s := r.sources[key]
			switch {
			case s == nil && !hasStarted(&task, stream.Container):
				continue
			case s == nil:
				s = &source{Stream: stream, ended: first && hasStopped && stopped > mostStopped}
				s.skipTo(r.since)
			case hasStopped && r.scope.Session.Now().Sub(*task.StoppedAt) > lateLines:
				s.ended = true
			}
			sources[key] = s
		}
	}
	// One listing can miss a task, and a source that was opened again would repeat its lines.
	for key, s := range r.sources {
		missedBefore := s.unlisted
		if s.unlisted = sources[key] == nil; s.unlisted && !missedBefore {
			sources[key] = s
		}
	}
	r.sources = sources
	return nil
}

// hasStarted reports whether a container can have a stream yet.
func hasStarted(task *types.Task, container string) bool {
	return task.StartedAt != nil || slices.ContainsFunc(task.Containers, func(c types.Container) bool {
		ran := aws.ToString(c.RuntimeId) != "" || c.ExitCode != nil
		return ran && aws.ToString(c.Name) == container
	})
}

// missing returns the reasons why some lines cannot be read.
func (r *reader) missing() []string {
	var denials []string
	for _, s := range r.sources {
		if s.denied {
			denials = append(denials, fmt.Sprintf("AWS denied GetLogEvents for log group %s: allow it in the caller's IAM policy", s.Group))
		}
	}
	slices.Sort(denials)
	return slices.Concat(r.elsewhere, slices.Compact(denials))
}

// open returns the sources that have not ended.
func (r *reader) open() []*source {
	var open []*source
	for _, key := range slices.Sorted(maps.Keys(r.sources)) {
		if s := r.sources[key]; !s.ended {
			open = append(open, s)
		}
	}
	return open
}

// A place is a cursor, and how far it has got.
type place struct {
	cursor
	reached time.Time
}

func placesOf(cursors []cursor) []place {
	places := make([]place, len(cursors))
	for i, c := range cursors {
		places[i].cursor = c
	}
	return places
}

// advance reads a page at each of the first count places. It returns the lines, and the places that have more.
func (r *reader) advance(ctx context.Context, places []place, count int) (lines []event.LogLine, left []place, err error) {
	count = min(count, len(places), atOnce)
	pages, faults := make([]page, count), make([]error, count)
	var reads panics.Group
	for i := range count {
		reads.Go(func() { pages[i], faults[i] = places[i].next(ctx) })
	}
	reads.Wait()
	left = slices.Clone(places[count:])
	for i, got := range pages {
		if left = append(left, placesOf(got.instead)...); got.more {
			left = append(left, place{places[i].cursor, cmp.Or(got.reached, places[i].reached)})
		}
		for _, line := range got.lines {
			line.Text = r.scope.Secrets.Hide(line.Text)
			if match := r.scope.Job.Match; match == nil || match(line.Text) {
				lines = append(lines, line)
			}
		}
	}
	return lines, left, cmp.Or(faults...)
}

// last returns the newest lines of all sources together, and leaves each source at its end.
func (r *reader) last(ctx context.Context, count int) ([]event.LogLine, error) {
	const pageForMatching = 10000
	p := pass{reader: r, last: count, start: r.scope.Session.Now()}
	if r.scope.Job.Match != nil {
		p.last = pageForMatching
	}
	var kept []event.LogLine
	for places := placesOf(p.cursors()); len(places) > 0; {
		lines, left, err := r.advance(ctx, places, len(places))
		if err != nil {
			return nil, err
		}
		kept = byTime(append(lines, kept...))
		if places = left; len(kept) >= count {
			kept = kept[len(kept)-count:]
			places = slices.DeleteFunc(places, func(p place) bool { return !p.reached.IsZero() && !p.reached.After(kept[0].At) })
		}
	}
	// A search starts again a little before its end, and must not come upon the lines left out here.
	for _, s := range r.open() {
		if !s.alone && len(kept) == count {
			s.skipTo(kept[0].At.Add(time.Millisecond))
		}
	}
	return kept, nil
}

// lastOfEach returns the newest lines of every source, and leaves it at its end.
func (r *reader) lastOfEach(ctx context.Context) ([]event.LogLine, error) {
	var tails []event.LogLine
	var places []place
	for _, s := range r.open() {
		s.detach()
		places = append(places, place{cursor: tailCursor{r, s}})
	}
	for len(places) > 0 {
		lines, left, err := r.advance(ctx, places, len(places))
		if err != nil {
			return nil, err
		}
		tails, places = append(tails, lines...), left
	}
	return byTime(tails), nil
}

// onward passes on all that the sources have gained, in order of time after pending, and returns the
// lines later than until. It keeps about a page of each cursor in memory: a line is passed on once no
// cursor can still have an earlier one.
func (r *reader) onward(ctx context.Context, pending []event.LogLine, until time.Time, emit func([]event.LogLine) error) ([]event.LogLine, error) {
	p := pass{reader: r, start: r.scope.Session.Now()}
	for places := placesOf(p.cursors()); ; {
		slices.SortStableFunc(places, func(a, b place) int { return a.reached.Compare(b.reached) })
		safe, behind := until, 0
		for behind < len(places) && places[behind].reached.Equal(places[0].reached) {
			behind++
		}
		if behind > 0 && places[0].reached.Before(safe) {
			safe = places[0].reached
		}
		if !safe.IsZero() {
			var ready []event.LogLine
			ready, pending = splitAfter(byTime(pending), safe)
			if err := emit(ready); err != nil || len(places) == 0 {
				return pending, err
			}
		}
		lines, left, err := r.advance(ctx, places, behind)
		if err != nil {
			return nil, err
		}
		// A busy stream always has more.
		pending, places = append(pending, lines...), slices.DeleteFunc(left, func(at place) bool { return at.reached.After(p.start) })
	}
}

func byTime(lines []event.LogLine) []event.LogLine {
	slices.SortStableFunc(lines, func(a, b event.LogLine) int { return a.At.Compare(b.At) })
	return lines
}

// splitAfter cuts sorted lines before the first that is later than a time.
func splitAfter(lines []event.LogLine, at time.Time) (upTo, later []event.LogLine) {
	if i := slices.IndexFunc(lines, func(line event.LogLine) bool { return line.At.After(at) }); i >= 0 {
		return lines[:i], lines[i:]
	}
	return lines, nil
}
