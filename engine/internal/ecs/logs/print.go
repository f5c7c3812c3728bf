package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	// missing says, once for each reason, why some lines are not printed. The first told have been noted.
	missing []string
	told    int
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
		if err == nil {
			err = l.tellMissing(round == 0)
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
		found, elsewhere, err := streamsOf(ctx, l.env, l.scope, task)
		nothingToShow := err != nil && len(streams) == 0 && first
		if nothingToShow || ctx.Err() != nil {
			return nil, cmp.Or(err, context.Cause(ctx))
		}
		l.noteMissing(elsewhere...)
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
				if streams[key] = stream; l.since.After(stream.Since) {
					stream.Since = l.since
				}
			case task.StoppedAt != nil && stopped > stoppedAtFirst:
				streams[key] = nil
			default:
				tail, err := l.scope.Session.Tail(ctx, l.env, awsapi.Required, stream, tailLines)
				if streams[key], err = l.unlessDenied(stream, err); err != nil {
					return nil, err
				}
				tails = append(tails, tail...)
			}
		}
	}
	l.streams = streams
	return tails, nil
}

// unlessDenied takes the error of a read. It ends a stream that is denied, so that the others go on.
func (l *printer) unlessDenied(stream *awsapi.Stream, err error) (*awsapi.Stream, error) {
	if !awsapi.Denied(err) {
		return stream, err
	}
	l.noteMissing(fmt.Sprintf("AWS denied GetLogEvents for log group %s: allow it in the caller's IAM policy", stream.Group))
	return nil, nil
}

func (l *printer) noteMissing(reasons ...string) {
	for _, reason := range reasons {
		if !slices.Contains(l.missing, reason) {
			l.missing = append(l.missing, reason)
		}
	}
}

// tellMissing notes the new reasons for missing lines. If at first no log can be read, they are an error.
func (l *printer) tellMissing(first bool) error {
	readable := slices.ContainsFunc(slices.Collect(maps.Values(l.streams)), func(s *awsapi.Stream) bool { return s != nil })
	if first && !readable && len(l.missing) > 0 {
		return errors.New(strings.Join(l.missing, ". "))
	}
	for ; l.told < len(l.missing); l.told++ {
		l.env.Emit(&event.Note{Text: l.missing[l.told] + "."})
	}
	return nil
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
		if l.streams[key], err = l.unlessDenied(l.streams[key], err); err != nil {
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
