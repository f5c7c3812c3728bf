package ecs

import (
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
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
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
	if clean {
		result.Warnings = t.doubts(ended, task.adopted)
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
			return t.session.Tasks(ctx, env, awsapi.Poll, t.cluster(), []string{arn})
		})
		switch {
		case err != nil:
			return nil, aborted, err
		case len(tasks) == 0 && time.Since(seen) > taskLag:
			return nil, aborted, awsapi.NoAccess(errors.New("ECS no longer knows the task, so how it ended cannot be told; a new deploy would run it again"))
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
	_, err := writeAction(ctx, env, &t.session.StopTask, step.Memo{memoStopped: string(event.Aborted)}, &ecs.StopTaskInput{
		Cluster: aws.String(t.cluster()), Task: &arn, Reason: aws.String("Aborted by the operator of slipway"),
	})
	if err == nil || ctx.Err() != nil || errors.Is(err, cloud.ErrNoAccess) {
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

// doubts returns what could make a clean exit mean less than it seems to.
func (t *task) doubts(task *types.Task, adopted bool) (warnings []string) {
	for _, c := range task.Containers {
		if declared := t.want.Container(aws.ToString(c.Name)); declared != nil && taskdef.Essential(declared) && diagnose.FailedByItself(&c) {
			warnings = append(warnings, fmt.Sprintf("container %s exited with code %d, and ECS does not say if that cut %s short",
				aws.ToString(c.Name), *c.ExitCode, t.container))
		}
	}
	if moving := t.want.MovingImages(); adopted && len(moving) > 0 {
		warnings = append(warnings, fmt.Sprintf("an earlier run started the task, and %s may point at newer code by now", moving[0]))
	}
	return warnings
}

func (t *task) explain(task *types.Task, output *taskOutput) *event.Cause {
	failure, failed := diagnose.Task(task, t.want)
	if !failed {
		failure.What = "The task was stopped before it finished"
	} else if failure.Container != t.container && failure.Ran {
		failure.Advice = fmt.Sprintf("The lines shown are of container %s: read the log of %s.", t.container, failure.Container)
	}
	summary := fmt.Sprintf("%s (task %s)", failure.What, diagnose.TaskID(task))
	if failure.Evidence != "" {
		summary += ": " + t.secrets.hide(failure.Evidence)
	}
	return &event.Cause{Summary: sentences(summary), Logs: append([]string{}, output.last...), Advice: sentences(failure.Advice, output.elsewhere)}
}
