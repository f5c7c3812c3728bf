package ecs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/api"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/pace"
	"github.com/slipway/slipway/engine/internal/step"
)

// taskLag is how long a task may be unknown to DescribeTasks before ECS has forgotten it.
const taskLag = 2 * time.Minute

func (t *task) apply(ctx context.Context, env step.Env) (step.Result, error) {
	task, err := t.launch(env.Abortable(), env)
	if err != nil {
		return step.Result{}, err
	}
	env.Remember(step.Memo{memoTask: task.arn})
	id := path.Base(task.arn)
	t.standing.Store(&standing{task: task.arn, consequence: fmt.Sprintf("ECS stops task %s. What it has done so far stays done.", id)})
	output := &taskOutput{task: t, r: env}
	ended, aborted, err := t.await(ctx, env, task.arn, output)
	result := step.Result{Lasting: "the task ran"}
	if err != nil {
		result.Cause = fmt.Sprintf("task %s may still be running", id)
		return result, err
	}
	clean := t.exitedCleanly(ended)
	output.drain(ctx, ended, !clean)
	name := taskdef.Name(aws.ToString(ended.TaskDefinitionArn))
	switch {
	case clean && task.adopted:
		result.Verdict, result.Detail = event.Succeeded, fmt.Sprintf("task %s of %s, from an earlier run, exited 0", id, name)
	case clean:
		result.Verdict, result.Detail = event.Succeeded, fmt.Sprintf("task %s of %s exited 0", id, name)
	case aborted || env.Earlier()[memoStopped] != "" && ended.StopCode == types.TaskStopCodeUserInitiated:
		result.Verdict, result.Cause = event.Aborted, fmt.Sprintf("the operator stopped task %s", id)
	default:
		cause := t.explain(ended, output)
		result.Verdict, result.Cause = event.Failed, cause.Summary
		env.Emit(cause)
	}
	if main := t.main(ended); main.ExitCode == nil && ended.StartedAt == nil {
		result.Lasting = ""
	}
	return result, nil
}

// await polls a task until it has stopped, streaming its log, and stops it if the step is aborted.
func (t *task) await(ctx context.Context, env step.Env, arn string, output *taskOutput) (ended *types.Task, aborted bool, err error) {
	streaming, endStreaming := context.WithCancel(ctx)
	var streamer sync.WaitGroup
	defer streamer.Wait()
	defer endStreaming()
	seen, shown, asked := time.Now(), "", false
	for {
		if !asked && step.Aborted(env) {
			asked = true
			if aborted, err = t.stopTask(ctx, env, arn); err != nil {
				return nil, false, err
			}
		}
		tasks, err := polled(ctx, env, func(int) ([]types.Task, error) {
			return t.session.Tasks(ctx, env, api.Poll, t.cluster(), []string{arn})
		})
		switch {
		case err != nil:
			return nil, aborted, err
		case len(tasks) == 0 && time.Since(seen) > taskLag:
			return nil, aborted, api.LostSight(errors.New("ECS no longer knows the task, so how it ended cannot be told; a new deploy would run it again"))
		case len(tasks) > 0:
			current, status := &tasks[0], aws.ToString(tasks[0].LastStatus)
			if seen = time.Now(); status == "STOPPED" || status == "DELETED" {
				return current, aborted, nil
			}
			if status != shown && !aborted {
				shown = status
				env.Emit(&event.Phase{Phase: event.PhaseRunning, Detail: fmt.Sprintf("task %s is %s", diagnose.TaskID(current), strings.ToLower(status))})
			}
			if output.stream == nil && current.StartedAt != nil && output.open(current) {
				streamer.Go(func() { output.follow(streaming) })
			}
		}
		wake := env.Abortable()
		if asked {
			wake = ctx
		}
		if _ = pace.Sleep(wake, pollPeriod); ctx.Err() != nil {
			return nil, aborted, context.Cause(ctx)
		}
	}
}

// stopTask reports false if ECS refuses, in which case the task is followed to its own end.
func (t *task) stopTask(ctx context.Context, env step.Env, arn string) (bool, error) {
	env.Emit(&event.Phase{Phase: event.PhaseAborting, Detail: "stopping task " + path.Base(arn)})
	_, err := t.session.StopTask.Write(ctx, env, step.Memo{memoStopped: string(event.Aborted)}, &ecs.StopTaskInput{
		Cluster: aws.String(t.cluster()), Task: &arn, Reason: aws.String("Aborted by the operator of slipway"),
	})
	if err == nil || ctx.Err() != nil || errors.Is(err, step.ErrLostSight) {
		return err == nil, err
	}
	env.Emit(&event.Note{Text: fmt.Sprintf("the task could not be stopped, and runs on: %v", err)})
	return false, nil
}

// main returns the container that the step runs. It is empty if the task has none of that name.
func (t *task) main(task *types.Task) types.Container {
	if i := slices.IndexFunc(task.Containers, func(c types.Container) bool { return aws.ToString(c.Name) == t.container }); i >= 0 {
		return task.Containers[i]
	}
	return types.Container{}
}

// exitedCleanly reports whether the step's container ended by itself with code 0. One that is
// stopped or runs out of memory can exit 0 too, with its work half done.
func (t *task) exitedCleanly(task *types.Task) bool {
	main := t.main(task)
	return main.ExitCode != nil && *main.ExitCode == 0 && !strings.Contains(aws.ToString(main.Reason), "OutOfMemory") &&
		(task.StopCode == types.TaskStopCodeEssentialContainerExited || task.StopCode == "")
}

func (t *task) explain(task *types.Task, output *taskOutput) *event.Cause {
	failure, failed := diagnose.Task(task, t.want)
	if !failed {
		failure.What = "The task was stopped before it finished"
	}
	summary := fmt.Sprintf("%s (task %s)", failure.What, diagnose.TaskID(task))
	if failure.Evidence != "" {
		summary += ": " + t.secrets.hide(failure.Evidence)
	}
	return &event.Cause{Summary: sentences(summary), Logs: append([]string{}, output.last...), Advice: sentences(failure.Advice, output.elsewhere)}
}

// taskOutput passes on what a one-off task's container writes.
type taskOutput struct {
	task      *task
	r         step.Reader
	stream    *api.Stream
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
		lines, more, err = o.task.session.ReadOn(ctx, o.r, api.Check, o.stream)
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
