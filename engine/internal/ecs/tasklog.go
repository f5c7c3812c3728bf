package ecs

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
)

// taskOutput passes on what a one-off task's container writes.
type taskOutput struct {
	task      *task
	r         step.Reader
	stream    *awsapi.Stream
	elsewhere string
	last      []string
}

func (o *taskOutput) open(task *types.Task) bool {
	o.stream, o.elsewhere = streamOf(task, o.task.want.Container(o.task.container))
	return o.stream != nil
}

func (o *taskOutput) follow(ctx context.Context) {
	for ctx.Err() == nil {
		_, _ = o.read(ctx) // the next round tries again
		_ = pace.Sleep(ctx, pollPeriod)
	}
}

// read emits the lines that have arrived, and returns how many those were.
func (o *taskOutput) read(ctx context.Context) (count int, err error) {
	const pages = 10
	for page, more := 0, true; more && page < pages; page++ {
		var lines []event.LogLine
		lines, more, err = o.task.session.ReadOn(ctx, o.r, awsapi.Check, o.stream)
		for _, line := range o.task.merged(lines) {
			o.last = append(o.last[max(0, len(o.last)-causeLines+1):], line.Text)
			o.r.Emit(&event.Log{LogLine: line})
		}
		count += len(lines)
	}
	return count, err
}

// drain reads the lines that arrive after the task has stopped. It waits longer for those of a
// task that failed, since they say why.
func (o *taskOutput) drain(ctx context.Context, task *types.Task, failed bool) {
	if o.task.main(task).ExitCode == nil || o.stream == nil && !o.open(task) {
		return
	}
	quiet := pollPeriod
	if failed {
		quiet = 4 * pollPeriod
	}
	ctx, cancel := context.WithTimeout(ctx, 10*pollPeriod)
	defer cancel()
	for stopped := cmp.Or(aws.ToTime(task.StoppedAt), time.Now()); ; {
		count, err := o.read(ctx)
		if err != nil || count == 0 && time.Since(stopped) >= quiet || pace.Sleep(ctx, pollPeriod) != nil {
			return
		}
	}
}
