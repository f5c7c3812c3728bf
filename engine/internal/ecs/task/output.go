package task

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/logs"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
)

// An output passes on what a one-off task's container writes.
type output struct {
	scope  *scope.Scope
	reader step.Reader
	plan   plan

	stream *awsapi.Stream
	// elsewhere says why there is no stream.
	elsewhere string
	// last are the latest lines, for the cause.
	last []string
}

func (o *output) open(task *types.Task) bool {
	o.stream, o.elsewhere = logs.StreamOf(task, o.plan.want.Container(o.plan.container))
	return o.stream != nil
}

func (o *output) follow(ctx context.Context) {
	for ctx.Err() == nil {
		_, _ = o.read(ctx) // the next round tries again
		_ = pace.Sleep(ctx, scope.PollPeriod)
	}
}

// read emits the lines that have arrived, and returns how many those were. It goes on through any
// number of empty pages, but leaves the rest of a busy stream to the next read.
func (o *output) read(ctx context.Context) (count int, err error) {
	const pages = 10
	for filled, more := 0, true; more && filled < pages; {
		var lines []event.LogLine
		lines, more, err = o.scope.Session.ReadOn(ctx, o.reader, awsapi.Check, o.stream)
		for _, line := range logs.Merged(o.scope, lines) {
			o.last = append(o.last[max(0, len(o.last)-logs.CauseLines+1):], line.Text)
			o.reader.Emit(&event.Log{LogLine: line})
		}
		count, filled = count+len(lines), filled+min(len(lines), 1)
	}
	return count, err
}

// drain reads the lines that arrive after the task has stopped. It waits longer for those of a
// task that failed, since they say why.
func (o *output) drain(ctx context.Context, task *types.Task) {
	if neverRan := containerOf(task, o.plan.container).ExitCode == nil; neverRan {
		return
	}
	if o.stream == nil && !o.open(task) {
		return
	}
	quiet := 4 * scope.PollPeriod
	if exitedCleanly(task, o.plan.container) {
		quiet = scope.PollPeriod
	}
	ctx, cancel := context.WithTimeout(ctx, 10*scope.PollPeriod)
	defer cancel()
	now := o.scope.Session.Now
	for stopped := cmp.Or(aws.ToTime(task.StoppedAt), now()); ; {
		count, err := o.read(ctx)
		caughtUp := count == 0 && now().Sub(stopped) >= quiet
		if err != nil || caughtUp || pace.Sleep(ctx, scope.PollPeriod) != nil {
			return
		}
	}
}
