package logs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
)

// A printer prints the logs of a service's tasks, merged by time.
type printer struct {
	scope *scope.Scope
	env   step.Env
	since time.Time
	// streams are by name. One that has ended is nil, so that it is not opened again.
	streams map[string]*awsapi.Stream
	printed int
}

// Print is the action of the logs verb, for a service.
func Print(env step.Env, s *scope.Scope) (step.Result, error) {
	const period, roundsPerListing = 2 * time.Second, 3
	ctx, l := env.Abortable(), printer{scope: s, env: env}
	if s.Job.Since > 0 {
		l.since = s.Session.Now().Add(-s.Job.Since)
	}
	for round := 0; ; round++ {
		var opened []event.LogLine
		var err error
		if round%roundsPerListing == 0 {
			opened, err = l.discover(ctx, round == 0)
		}
		if err == nil {
			err = l.catchUp(ctx, opened)
		}
		if err == nil && !s.Job.Follow {
			return step.Result{Verdict: event.Succeeded, Detail: fmt.Sprintf("%d lines", l.printed)}, nil
		}
		if err == nil {
			err = pace.Sleep(ctx, period)
		}
		if err != nil {
			return step.Result{}, err
		}
	}
}

// discover opens the streams of tasks that are new. With no time to start from, those that are
// there at first begin with their last lines, which it returns.
func (l *printer) discover(ctx context.Context, first bool) (tails []event.LogLine, err error) {
	// lateLines is how long after its task has stopped a stream may still gain lines.
	const lateLines, stoppedAtFirst = time.Minute, 5
	tasks, err := l.scope.ServiceTasks(ctx, l.env, awsapi.Required)
	if err != nil {
		return nil, err
	}
	streams, stopped := map[string]*awsapi.Stream{}, 0
	for _, task := range slices.Backward(tasks) {
		found, err := streamsOf(ctx, l.env, l.scope, []types.Task{task})
		nothingToShow := err != nil && len(streams) == 0 && first
		if nothingToShow || ctx.Err() != nil {
			return nil, cmp.Or(err, context.Cause(ctx))
		}
		if task.StoppedAt != nil {
			stopped++
		}
		for _, stream := range found {
			key := stream.Group + " " + stream.Name
			known, seen := l.streams[key]
			switch {
			case seen && task.StoppedAt != nil && l.scope.Session.Now().Sub(*task.StoppedAt) > lateLines:
				streams[key] = nil
			case seen:
				streams[key] = known
			case !first || !l.since.IsZero():
				stream.Since, streams[key] = l.since, stream
			case task.StoppedAt != nil && stopped > stoppedAtFirst:
				streams[key] = nil
			default:
				tail, err := l.scope.Session.Tail(ctx, l.env, awsapi.Required, stream, tailLines)
				if err != nil {
					return nil, err
				}
				tails, streams[key] = append(tails, tail...), stream
			}
		}
	}
	l.streams = streams
	return tails, nil
}

// catchUp prints pending and all that the streams hold now. It keeps about a page of each in
// memory: a line is printed once no stream can still have an earlier one.
func (l *printer) catchUp(ctx context.Context, pending []event.LogLine) error {
	// reached holds the time up to which each stream with more to give has been read.
	reached, start := map[string]time.Time{}, l.scope.Session.Now()
	for key, stream := range l.streams {
		if stream != nil {
			reached[key] = time.Time{}
		}
	}
	behind := func() string {
		return slices.MinFunc(slices.Collect(maps.Keys(reached)), func(a, b string) int {
			return cmp.Or(reached[a].Compare(reached[b]), cmp.Compare(a, b))
		})
	}
	for len(reached) > 0 {
		key := behind()
		lines, more, err := l.scope.Session.ReadOn(ctx, l.env, awsapi.Required, l.streams[key])
		if err != nil {
			return err
		}
		if pending = append(pending, lines...); len(lines) > 0 {
			reached[key] = lines[len(lines)-1].At
		}
		// A busy stream always has more.
		if !more || reached[key].After(start) {
			delete(reached, key)
		}
		if len(reached) > 0 && !reached[behind()].IsZero() {
			pending = l.print(pending, reached[behind()])
		}
	}
	l.print(pending, time.Time{})
	return nil
}

// print emits the lines up to a time, or all if it is zero, and returns the rest.
func (l *printer) print(lines []event.LogLine, until time.Time) []event.LogLine {
	slices.SortStableFunc(lines, func(a, b event.LogLine) int { return a.At.Compare(b.At) })
	for ; len(lines) > 0; lines = lines[1:] {
		line := lines[0]
		if !until.IsZero() && line.At.After(until) {
			break
		}
		line.Text = l.scope.Secrets.Hide(line.Text)
		l.env.Emit(&event.Log{LogLine: line})
		l.printed++
	}
	return lines
}
