// Package stoptask is the step that stops one task of a service, which ECS then replaces.
package stoptask

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/inspect"
	"github.com/slipway/slipway/engine/internal/ecs/query"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// memoTask is the ARN of the task for which a request may have been sent. Journals hold the key.
const memoTask = "stops"

const reason = "Stopped with slipway"

// A Step implements step.Step.
type Step struct{ source scope.Source }

// New does no I/O.
func New(source scope.Source) *Step { return &Step{source: source} }

// Ask implements step.Step.
func (st *Step) Ask(ctx context.Context, r step.Reader, q event.Query) (event.Answer, error) {
	now := &inspect.Activity{Consequence: "The task goes on running, unless the request has been sent already: a stop cannot be taken back."}
	return query.OfService(ctx, r, st.source, q, now)
}

// A stop is that of one task.
type stop struct {
	scope *scope.Scope
	arn   string
}

func isStopping(task types.Task) bool {
	return aws.ToString(task.DesiredStatus) == string(types.DesiredStatusStopped)
}

func hasStopped(task types.Task) bool {
	return aws.ToString(task.LastStatus) == string(types.DesiredStatusStopped)
}

func alreadyStopping(arn string) string {
	return "task " + short(arn) + " has stopped, or is stopping, already"
}

func (s stop) apply(ctx context.Context, env step.Env) (step.Result, error) {
	err := s.write(env)
	mayHaveSent := env.Memo()[memoTask] != ""
	switch {
	case errors.Is(err, step.ErrAborted) && mayHaveSent:
		return step.Result{}, awsapi.NoAccess(errors.New("it was aborted after a request that may have been carried out"))
	case err != nil:
		return step.Result{}, err
	case !mayHaveSent:
		return step.Result{Verdict: event.Unchanged, Detail: alreadyStopping(s.arn)}, nil
	}
	// An abort has nothing to send.
	env.RollbackSent()
	result := step.Result{Lasting: "task " + short(s.arn) + " was told to stop"}
	env.Emit(&event.Phase{Phase: event.PhaseChecking, Detail: "waiting for task " + short(s.arn) + " to stop"})
	err = env.LastRead(s.await(ctx, env), func(ctx context.Context) bool {
		task, err := s.read(ctx, env, awsapi.Poll)
		return err == nil && task != nil && hasStopped(*task)
	})
	if err == nil {
		result.Verdict, result.Detail = event.Succeeded, "task "+short(s.arn)+" has stopped"
	}
	return result, err
}

// write sends nothing for a task that is stopping, which makes it safe to repeat.
func (s stop) write(env step.Env) error {
	action := &s.scope.Session.StopTask
	return env.Write(env.Abortable(), step.Write{
		Op: action.Op(),
		Prepare: func(ctx context.Context) (step.Memo, error) {
			switch task, err := s.read(ctx, env, awsapi.Required); {
			case err != nil && env.Memo()[memoTask] != "":
				return nil, scope.AfterWrite(ctx, err)
			case err != nil:
				return nil, err
			case task == nil:
				return nil, awsapi.NoAccess(fmt.Errorf("ECS no longer knows task %s; it forgets one about an hour after it has stopped", short(s.arn)))
			case isStopping(*task):
				return nil, step.ErrNotNeeded
			}
			env.Emit(&event.Phase{Phase: event.PhaseWriting, Detail: "the stop of task " + short(s.arn)})
			return step.Memo{memoTask: s.arn}, nil
		},
		Send: func(ctx context.Context) error {
			_, err := action.Send(ctx, &ecs.StopTaskInput{Cluster: aws.String(s.scope.Cluster()), Task: &s.arn, Reason: aws.String(reason)})
			return err
		},
	})
}

func (s stop) await(ctx context.Context, r step.Reader) error {
	for {
		task, err := scope.Poll(ctx, s.scope, r, func() (*types.Task, error) { return s.read(ctx, r, awsapi.Poll) })
		if err != nil {
			return err
		}
		if task != nil && hasStopped(*task) {
			return nil
		}
		if err := s.scope.Session.NextPoll(ctx, scope.PollPeriod); err != nil {
			return err
		}
	}
}

// read returns nil if ECS does not know the task.
func (s stop) read(ctx context.Context, r step.Reader, effort awsapi.Effort) (*types.Task, error) {
	tasks, err := s.scope.Session.Tasks(ctx, r, effort, s.scope.Cluster(), []string{s.arn})
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	return &tasks[0], nil
}
