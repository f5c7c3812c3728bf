package ecs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// standing is what a running step tells Ask. It is replaced, never changed.
type standing struct {
	// deployment is the id of the one that the step follows, and task the ARN of the one-off task.
	deployment, task string
	// consequence is what an abort would do.
	consequence string
}

// Ask implements step.Step.
func (s *service) Ask(ctx context.Context, r step.Reader, q event.Query) (event.Answer, error) {
	now := cmp.Or(s.standing.Load(), &standing{
		consequence: "The service has not been touched, and stays as it is. If the update is on its way already, it is rolled back.",
	})
	return s.answer(ctx, r, q, now, func() ([]types.Task, error) { return s.tasks(ctx, r, awsapi.Check) })
}

// tasks returns the service's running and recently stopped tasks, oldest first.
func (s *service) tasks(ctx context.Context, r step.Reader, effort awsapi.Effort) ([]types.Task, error) {
	return s.listTasks(ctx, r, effort, ecs.ListTasksInput{ServiceName: &s.spec.Name})
}

// listTasks describes the tasks that a filter matches, whether they run or have stopped.
func (b *base) listTasks(ctx context.Context, r step.Reader, effort awsapi.Effort, filter ecs.ListTasksInput) ([]types.Task, error) {
	var arns []string
	filter.Cluster = aws.String(b.cluster())
	// In this order, a task that stops in between is listed twice and not never.
	for _, filter.DesiredStatus = range []types.DesiredStatus{types.DesiredStatusRunning, types.DesiredStatusStopped} {
		listed, err := b.session.TaskARNs(ctx, r, effort, filter)
		if err != nil {
			return nil, err
		}
		arns = append(arns, listed...)
	}
	slices.Sort(arns)
	return b.session.Tasks(ctx, r, effort, b.cluster(), slices.Compact(arns))
}

func (b *base) answer(ctx context.Context, r step.Reader, q event.Query, now *standing, list func() ([]types.Task, error)) (answer event.Answer, err error) {
	var tasks []types.Task
	switch q.(type) {
	case event.ConsequenceQuery:
		answer.Consequence = now.consequence
	case event.TasksQuery:
		if tasks, err = list(); err == nil {
			answer.Tasks, err = b.taskRows(ctx, r, tasks, now)
		}
	case event.LogsQuery:
		if tasks, err = list(); err == nil {
			answer.Logs, err = b.latestLines(ctx, r, tasks)
		}
	default:
		err = errors.New("only a security group has rules")
	}
	return answer, err
}

// taskRows returns the newest first.
func (b *base) taskRows(ctx context.Context, r step.Reader, tasks []types.Task, now *standing) ([]event.Task, error) {
	rows := make([]event.Task, 0, len(tasks))
	for _, task := range slices.Backward(tasks) {
		row := event.Task{
			ID: diagnose.TaskID(&task), Revision: taskdef.Name(aws.ToString(task.TaskDefinitionArn)),
			New:   now.deployment != "" && aws.ToString(task.StartedBy) == now.deployment || aws.ToString(task.TaskArn) == now.task,
			State: aws.ToString(task.LastStatus), Health: string(task.HealthStatus), StartedAt: aws.ToTime(task.StartedAt),
		}
		if reason := aws.ToString(task.StoppedReason); reason != "" {
			revision, err := b.revisionOf(ctx, r, &task)
			if err != nil {
				return nil, err
			}
			row.StopReason = b.secrets.hide(reason)
			if failure, failed := diagnose.Task(&task, revision.Definition); failed {
				row.StopReason = failure.What
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// revisionOf returns a task's own definition, after which its values are hidden.
func (b *base) revisionOf(ctx context.Context, r step.Reader, task *types.Task) (*taskdef.Revision, error) {
	revision, err := b.store.Get(ctx, r, aws.ToString(task.TaskDefinitionArn))
	if err == nil {
		b.secrets.learn(revision.Definition)
	}
	return revision, err
}
