package inspect

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/logs"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
)

// An Activity is what a running step tells those who ask about it. It is replaced, never changed.
type Activity struct {
	// Deployment is the id of the one that the step follows, and Task the ARN of its one-off task.
	Deployment, Task string
	// Consequence is what an abort would do.
	Consequence string
}

// owns reports whether a task is one that the step is waiting for.
func (a *Activity) owns(task *types.Task) bool {
	if a.Deployment != "" {
		return aws.ToString(task.StartedBy) == a.Deployment
	}
	return aws.ToString(task.TaskArn) == a.Task
}

// Answer implements step.Step's Ask for a step with tasks. list returns them, oldest first.
func Answer(ctx context.Context, r step.Reader, source scope.Source, q event.Query, now *Activity,
	list func(*scope.Scope) ([]types.Task, error),
) (answer event.Answer, err error) {
	switch q.(type) {
	case event.ConsequenceQuery:
		return event.Answer{Consequence: now.Consequence}, nil
	case event.TasksQuery, event.LogsQuery:
	default:
		return answer, errors.New("only a security group has rules")
	}
	s, err := source.Connect(ctx, r)
	if err != nil {
		return answer, err
	}
	tasks, err := list(s)
	if err != nil {
		return answer, err
	}
	if query, wantsLogs := q.(event.LogsQuery); wantsLogs {
		answer.Logs, err = logs.Latest(ctx, r, s, tasks, query.Container)
	} else {
		answer.Tasks, err = rows(ctx, r, s, tasks, now)
	}
	return answer, err
}

// rows returns the newest first.
func rows(ctx context.Context, r step.Reader, s *scope.Scope, tasks []types.Task, now *Activity) ([]event.Task, error) {
	rows := make([]event.Task, 0, len(tasks))
	for _, task := range slices.Backward(tasks) {
		row := event.Task{
			ID: diagnose.TaskID(&task), Revision: taskdef.Name(aws.ToString(task.TaskDefinitionArn)), New: now.owns(&task),
			State: aws.ToString(task.LastStatus), Health: string(task.HealthStatus), StartedAt: aws.ToTime(task.StartedAt),
		}
		if reason := aws.ToString(task.StoppedReason); reason != "" {
			revision, err := s.Revision(ctx, r, task.TaskDefinitionArn)
			if err != nil {
				return nil, err
			}
			row.StopReason = s.Secrets.Hide(reason)
			if failure, failed := diagnose.Task(&task, revision.Definition); failed {
				row.StopReason = failure.What
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}
