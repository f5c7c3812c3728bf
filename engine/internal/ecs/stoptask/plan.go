package stoptask

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/text"
)

// Plan implements step.Step.
func (st *Step) Plan(ctx context.Context, r step.Reader) (step.Plan, error) {
	s, err := st.source.Connect(ctx, r)
	if err != nil {
		return step.Plan{}, err
	}
	plan := step.Plan{Target: s.Target(), Action: event.ActionUpdate}
	if arn := r.Earlier()[memoTask]; arn != "" {
		plan.Summary, plan.Apply = "finish stopping task "+short(arn), stop{s, arn}.apply
		return plan, nil
	}
	live, err := s.ReadService(ctx, r)
	if err != nil {
		return plan, err
	}
	if err := s.RequireService(ctx, r, live); err != nil {
		return plan, err
	}
	tasks, err := s.ServiceTasks(ctx, r, awsapi.Required)
	if err != nil {
		return plan, err
	}
	task, err := find(ctx, r, s, tasks)
	if err != nil {
		return plan, err
	}
	arn := aws.ToString(task.TaskArn)
	if isStopping(*task) {
		plan.Action, plan.Summary = event.ActionNone, alreadyStopping(arn)
		return plan, nil
	}
	plan.Summary = fmt.Sprintf("stop task %s (%s, %s old); ECS replaces it",
		short(arn), taskdef.Name(aws.ToString(task.TaskDefinitionArn)), age(s.Session.Now().Sub(aws.ToTime(task.CreatedAt))))
	othersRun := slices.ContainsFunc(tasks, func(other types.Task) bool {
		return aws.ToString(other.TaskArn) != arn && !isStopping(other) && aws.ToString(other.LastStatus) == string(types.DesiredStatusRunning)
	})
	if !othersRun {
		plan.Warnings = []string{"no other task of the service runs, so it is down until ECS has started another; restart would start that one first"}
	}
	plan.Apply = stop{s, arn}.apply
	return plan, nil
}

// find returns the one of the service's tasks that the job names.
func find(ctx context.Context, r step.Reader, s *scope.Scope, tasks []types.Task) (*types.Task, error) {
	named := path.Base(s.Job.Task)
	var found *types.Task
	var running []string
	for i, task := range tasks {
		id := diagnose.TaskID(&task)
		if !isStopping(task) {
			running = append(running, short(id))
		}
		if !strings.HasPrefix(path.Base(aws.ToString(task.TaskArn)), named) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("several tasks of service %s start with %s: give more of the id", s.Spec.Name, named)
		}
		found = &tasks[i]
	}
	if found != nil {
		return found, nil
	}
	// This only improves the refusal, and ECS takes nothing but a whole id.
	if others, _ := s.Session.Tasks(ctx, r, awsapi.Check, s.Cluster(), []string{named}); len(others) > 0 && aws.ToString(others[0].Group) != "service:"+s.Spec.Name {
		return nil, fmt.Errorf("task %s belongs to %s, and not to service %s: name the step that it is of", short(named), aws.ToString(others[0].Group), s.Spec.Name)
	}
	if len(running) == 0 {
		return nil, fmt.Errorf("service %s has no task %s, and runs none", s.Spec.Name, named)
	}
	return nil, fmt.Errorf("service %s has no task %s; it runs %s", s.Spec.Name, named, text.Some(running, text.ManyNames))
}

// short returns as much of a task's id as tells it apart on a screen.
func short(idOrARN string) string { return fmt.Sprintf("%.8s", path.Base(idOrARN)) }

func age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return fmt.Sprintf("%dd", d/day)
	case d >= time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", max(0, d/time.Second))
}
