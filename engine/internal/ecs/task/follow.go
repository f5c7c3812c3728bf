package task

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/inspect"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/panics"
)

// taskLag is how long a task may be unknown to DescribeTasks before ECS must have forgotten it.
const taskLag = 2 * time.Minute

func (t *Step) apply(ctx context.Context, env step.Env, s *scope.Scope, p plan) (step.Result, error) {
	task, err := launch(env.Abortable(), env, s, p)
	if err != nil {
		return step.Result{}, err
	}
	memo := step.Memo{memoTask: task.arn}
	if task.adopted {
		memo[memoAdopted] = "true"
	}
	env.Remember(memo)
	id := path.Base(task.arn)
	t.activity.Store(&inspect.Activity{Task: task.arn, Consequence: fmt.Sprintf("ECS stops task %s. What it has done so far stays done.", id)})

	f := &follower{scope: s, env: env, arn: task.arn, output: &output{scope: s, reader: env, plan: p}}
	ended, err := f.follow(ctx)
	err = env.LastRead(err, func(ctx context.Context) bool {
		ended, _ = f.read(ctx)
		return hasStopped(ended)
	})
	if err != nil {
		return step.Result{Lasting: "the task ran", Cause: fmt.Sprintf("task %s may still be running", id)}, err
	}
	f.output.drain(ctx, ended)
	stoppedByUs := f.stopped || env.Earlier()[memoStopped] != ""
	return outcome{scope: s, plan: p, task: ended, adopted: task.adopted, stoppedByUs: stoppedByUs}.result(env, f.output), nil
}

// A follower polls one task until it has stopped.
type follower struct {
	scope  *scope.Scope
	env    step.Env
	arn    string
	output *output
	// stopAsked says that the operator's abort has been acted on, and stopped that ECS accepted it.
	stopAsked, stopped bool
}

// follow streams the task's log meanwhile, and stops the task if the step is aborted.
func (f *follower) follow(ctx context.Context) (*types.Task, error) {
	streaming, endStreaming := context.WithCancel(ctx)
	var streamer panics.Group
	defer streamer.Wait()
	defer endStreaming()
	seenAt, shown := time.Now(), ""
	for {
		if err := f.stopIfAborted(ctx); err != nil {
			return nil, err
		}
		task, err := f.read(ctx)
		switch {
		case err != nil || hasStopped(task):
			return task, err
		case task == nil && time.Since(seenAt) > taskLag:
			return nil, awsapi.NoAccess(errors.New("ECS no longer knows the task, so how it ended cannot be told; a new deploy would run it again"))
		case task != nil:
			seenAt = time.Now()
			if status := aws.ToString(task.LastStatus); status != shown && !f.stopped {
				shown = status
				f.env.Emit(&event.Phase{Phase: event.PhaseRunning, Detail: fmt.Sprintf("task %s is %s", diagnose.TaskID(task), strings.ToLower(status))})
			}
			if f.output.stream == nil && task.StartedAt != nil && f.output.open(task) {
				streamer.Go(func() { f.output.follow(streaming) })
			}
		}
		wake := f.env.Abortable()
		if f.stopAsked {
			wake = ctx
		}
		if _ = pace.Sleep(wake, scope.PollPeriod); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// read returns nil if ECS does not know the task.
func (f *follower) read(ctx context.Context) (*types.Task, error) {
	tasks, err := scope.Poll(ctx, f.scope, f.env, func() ([]types.Task, error) {
		return f.scope.Session.Tasks(ctx, f.env, awsapi.Poll, f.scope.Cluster(), []string{f.arn})
	})
	if len(tasks) == 0 {
		return nil, err
	}
	return &tasks[0], err
}

func hasStopped(task *types.Task) bool {
	return task != nil && slices.Contains([]string{"STOPPED", "DELETED"}, aws.ToString(task.LastStatus))
}

// stopIfAborted also finishes an abort that was interrupted. If ECS refuses, the task is followed to
// its own end.
func (f *follower) stopIfAborted(ctx context.Context) error {
	aborted := step.Aborted(f.env) || f.env.Earlier()[memoStopped] != ""
	if !aborted || f.stopAsked {
		return nil
	}
	f.stopAsked = true
	f.env.Emit(&event.Phase{Phase: event.PhaseAborting, Detail: "stopping task " + path.Base(f.arn)})
	err := scope.Write(ctx, f.env, &f.scope.Session.StopTask, step.Memo{memoStopped: string(event.Aborted)}, &ecs.StopTaskInput{
		Cluster: aws.String(f.scope.Cluster()), Task: &f.arn, Reason: aws.String("Aborted by the operator of slipway"),
	})
	if ctx.Err() != nil || errors.Is(err, cloud.ErrNoAccess) {
		return err
	}
	if err != nil {
		f.env.Emit(&event.Note{Text: fmt.Sprintf("the task could not be stopped, and runs on: %v", err)})
	}
	f.stopped = err == nil
	f.env.RollbackSent()
	return nil
}
