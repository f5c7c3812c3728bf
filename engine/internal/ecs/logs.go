package ecs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
)

// tailLines is how much of each container's log is shown when no time to start from is given.
const tailLines = 100

// streamOf returns a container's log in CloudWatch or, failing that, says where it goes.
func streamOf(task *types.Task, container *types.ContainerDefinition) (stream *awsapi.Stream, elsewhere string) {
	if container == nil {
		return nil, ""
	}
	name, config := aws.ToString(container.Name), container.LogConfiguration
	switch {
	case config == nil:
		return nil, fmt.Sprintf("Container %s has no logConfiguration, so its output is not kept", name)
	case config.LogDriver != types.LogDriverAwslogs:
		return nil, fmt.Sprintf("Container %s logs to %s, which slipway does not read", name, config.LogDriver)
	}
	stream = &awsapi.Stream{Task: diagnose.TaskID(task), Container: name, Region: config.Options["awslogs-region"], Group: config.Options["awslogs-group"]}
	if prefix := config.Options["awslogs-stream-prefix"]; prefix != "" {
		stream.Name = prefix + "/" + name + "/" + stream.Task
		return stream, ""
	}
	for _, running := range task.Containers {
		if aws.ToString(running.Name) == name && aws.ToString(running.RuntimeId) != "" {
			stream.Name = *running.RuntimeId
			return stream, ""
		}
	}
	return nil, ""
}

// streamsOf returns the logs of all containers of some tasks. If there is none because they go
// elsewhere, the error says so.
func (b *base) streamsOf(ctx context.Context, r step.Reader, tasks []types.Task) (streams []*awsapi.Stream, err error) {
	var why string
	for _, task := range tasks {
		revision, err := b.revisionOf(ctx, r, &task)
		if err != nil {
			return nil, err
		}
		for _, container := range revision.Request.ContainerDefinitions {
			stream, elsewhere := streamOf(&task, &container)
			if why = cmp.Or(why, elsewhere); stream != nil {
				streams = append(streams, stream)
			}
		}
	}
	if len(streams) == 0 && why != "" {
		return nil, errors.New(why)
	}
	return streams, nil
}

// texts returns log lines as masked text.
func (b *base) texts(lines []event.LogLine) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = b.secrets.hide(line.Text)
	}
	return texts
}

// merged masks lines of several streams and sorts them by time.
func (b *base) merged(lines []event.LogLine) []event.LogLine {
	for i := range lines {
		lines[i].Text = b.secrets.hide(lines[i].Text)
	}
	slices.SortStableFunc(lines, func(a, b event.LogLine) int { return a.At.Compare(b.At) })
	return lines
}

// latestLines returns the end of the logs of the newest of some tasks.
func (b *base) latestLines(ctx context.Context, r step.Reader, tasks []types.Task) (lines []event.LogLine, err error) {
	const newest = 3
	streams, err := b.streamsOf(ctx, r, tasks[max(0, len(tasks)-newest):])
	for _, stream := range streams {
		tail, err := b.session.Tail(ctx, r, awsapi.Check, stream, tailLines)
		if err != nil {
			return nil, err
		}
		lines = append(lines, tail...)
	}
	return b.merged(lines), err
}

// A logReader prints the logs of a service's tasks, merged by time.
type logReader struct {
	*service
	env   step.Env
	since time.Time
	// streams are by name. One that has ended is nil, so that it is not opened again.
	streams map[string]*awsapi.Stream
	printed int
}

func (s *service) printLogs(_ context.Context, env step.Env) (step.Result, error) {
	const period, roundsPerListing = 2 * time.Second, 3
	ctx, l := env.Abortable(), logReader{service: s, env: env}
	if s.job.Since > 0 {
		l.since = time.Now().Add(-s.job.Since)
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
		if err == nil && !s.job.Follow {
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
func (l *logReader) discover(ctx context.Context, first bool) (tails []event.LogLine, err error) {
	// afterlife is how long after its task has stopped a stream may still gain lines.
	const afterlife, stoppedAtFirst = time.Minute, 5
	tasks, err := l.tasks(ctx, l.env, awsapi.Required)
	if err != nil {
		return nil, err
	}
	streams, stopped := map[string]*awsapi.Stream{}, 0
	for _, task := range slices.Backward(tasks) {
		found, err := l.streamsOf(ctx, l.env, []types.Task{task})
		if err != nil && len(streams) == 0 && first || ctx.Err() != nil {
			return nil, cmp.Or(err, context.Cause(ctx))
		}
		if task.StoppedAt != nil {
			stopped++
		}
		for _, stream := range found {
			key := stream.Group + " " + stream.Name
			known, seen := l.streams[key]
			switch {
			case seen && task.StoppedAt != nil && time.Since(*task.StoppedAt) > afterlife:
				streams[key] = nil
			case seen:
				streams[key] = known
			case !first || !l.since.IsZero():
				stream.Since, streams[key] = l.since, stream
			case task.StoppedAt != nil && stopped > stoppedAtFirst:
				streams[key] = nil
			default:
				tail, err := l.session.Tail(ctx, l.env, awsapi.Required, stream, tailLines)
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
func (l *logReader) catchUp(ctx context.Context, pending []event.LogLine) error {
	// reached holds the time up to which each stream with more to give has been read.
	reached, start := map[string]time.Time{}, time.Now()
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
		lines, more, err := l.session.ReadOn(ctx, l.env, awsapi.Required, l.streams[key])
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
func (l *logReader) print(lines []event.LogLine, until time.Time) []event.LogLine {
	slices.SortStableFunc(lines, func(a, b event.LogLine) int { return a.At.Compare(b.At) })
	for ; len(lines) > 0 && (until.IsZero() || !lines[0].At.After(until)); lines = lines[1:] {
		line := lines[0]
		line.Text = l.secrets.hide(line.Text)
		l.env.Emit(&event.Log{LogLine: line})
		l.printed++
	}
	return lines
}
