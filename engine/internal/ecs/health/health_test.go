package health_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/health"
)

var now = time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)

// deployment is that of revision web:n, and the newer the higher n is.
func deployment(n int, status string, state types.DeploymentRolloutState, running int32) types.Deployment {
	return types.Deployment{
		Id: new(fmt.Sprint("ecs-svc/", n)), TaskDefinition: new(fmt.Sprint("web:", n)), CreatedAt: new(now.Add(time.Duration(n-9) * time.Hour)),
		Status: &status, RolloutState: state, RunningCount: running,
	}
}

func service(desired int32, deployments ...types.Deployment) *types.Service {
	s := &types.Service{Status: new("ACTIVE"), DesiredCount: desired, Deployments: deployments}
	for _, d := range deployments {
		s.RunningCount += d.RunningCount
	}
	return s
}

func steady(running, desired int32) *types.Service {
	return service(desired, deployment(1, "PRIMARY", "COMPLETED", running))
}

func rolling(old, fresh int32) *types.Service {
	return service(4, deployment(2, "PRIMARY", "IN_PROGRESS", fresh), deployment(1, "ACTIVE", "COMPLETED", old))
}

func rollingBack(old, failed int32) *types.Service {
	return service(4, deployment(1, "PRIMARY", "IN_PROGRESS", old), deployment(2, "ACTIVE", "FAILED", failed))
}

// taskSets has two tasks each of web:1 and of the newer web:2.
func taskSets(old, fresh string) *types.Service {
	return &types.Service{DesiredCount: 2, RunningCount: 4, TaskSets: []types.TaskSet{
		{Status: &fresh, TaskDefinition: new("web:2"), CreatedAt: &now, RunningCount: 2},
		{Status: &old, TaskDefinition: new("web:1"), CreatedAt: new(now.Add(-time.Hour)), RunningCount: 2},
	}}
}

// saying adds events, the newest first.
func saying(s *types.Service, messages ...string) *types.Service {
	for i, message := range messages {
		s.Events = append(s.Events, types.ServiceEvent{Message: &message, CreatedAt: new(now.Add(-time.Duration(i) * time.Minute))})
	}
	return s
}

func TestTheFirstHealthThatHolds(t *testing.T) {
	const crash, noRoom = "It crashed.", "(service web) was unable to place a task because no container instance met all of its requirements."
	denied := errors.New("denied")
	for name, c := range map[string]struct {
		facts health.Facts
		want  event.Health
		cause string
	}{
		"full":                   {health.Facts{Service: steady(4, 4)}, event.HealthHealthy, ""},
		"0 of 0":                 {health.Facts{Service: steady(0, 0)}, event.HealthHealthy, ""},
		"scaling in":             {health.Facts{Service: steady(6, 4)}, event.HealthHealthy, ""},
		"one accident":           {health.Facts{Service: steady(4, 4), Failed: 1, Failure: crash}, event.HealthHealthy, ""},
		"failing at full count":  {health.Facts{Service: steady(4, 4), Failed: 2, Failure: crash}, event.HealthFailing, crash},
		"failing while rolling":  {health.Facts{Service: rolling(4, 0), Failed: 2, Failure: crash}, event.HealthFailing, crash},
		"failing, partly read":   {health.Facts{Service: steady(0, 4), Failed: 2, Failure: crash, Unreadable: denied}, event.HealthFailing, crash},
		"rolling with no task":   {health.Facts{Service: rolling(0, 0), Unreadable: denied}, event.HealthRolling, "Rolling out web:2, with 0 of 4 tasks running."},
		"rolling back":           {health.Facts{Service: rollingBack(3, 1)}, event.HealthRolling, "Rolling back to web:1, with 3 of 4 tasks running."},
		"a new task set":         {health.Facts{Service: taskSets("PRIMARY", "ACTIVE")}, event.HealthRolling, "Rolling out web:2, with 2 of 2 tasks running."},
		"an old task set":        {health.Facts{Service: taskSets("ACTIVE", "PRIMARY")}, event.HealthHealthy, ""},
		"down":                   {health.Facts{Service: saying(steady(0, 4), noRoom), Unreadable: denied}, event.HealthDown, "No task runs, of 4 desired. ECS cannot place a task."},
		"degraded":               {health.Facts{Service: steady(3, 4), Failed: 1, Failure: crash}, event.HealthDegraded, "Only 3 of 4 tasks run. It crashed."},
		"a stall that has ended": {health.Facts{Service: saying(steady(3, 4), "(service web) has started 1 tasks: (task a).", noRoom)}, event.HealthDegraded, "Only 3 of 4 tasks run."},
		"classic, short":         {health.Facts{Service: service(4, deployment(1, "PRIMARY", "", 3))}, event.HealthDegraded, "Only 3 of 4 tasks run."},
		"unreadable":             {health.Facts{Service: steady(4, 4), Unreadable: denied}, event.HealthUnknown, "Its stopped tasks cannot be read: denied."},
	} {
		c.facts.Now = now
		if got, cause := health.Of(c.facts); got != c.want || cause != c.cause {
			t.Errorf("%s: %s (%s), want %s (%s)", name, got, cause, c.want, c.cause)
		}
	}
}

func TestRevisionsAreThoseThatRunOrRollOut(t *testing.T) {
	for name, c := range map[string]struct {
		service *types.Service
		want    []string
	}{
		"before the first new task": {rolling(4, 0), []string{"web:1", "web:2"}},
		"after the last old task":   {rolling(0, 4), []string{"web:2"}},
		"given up and drained":      {rollingBack(4, 0), []string{"web:1"}},
		"scaled to zero":            {steady(0, 0), []string{"web:1"}},
	} {
		if got := health.Revisions(c.service); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestServingNeedsOverHalf(t *testing.T) {
	healthy := func(old, fresh int) health.Shares {
		return health.Shares{Healthy: map[string]int{"web:1": old, "web:2": fresh}}
	}
	traffic := func(deployment string, percent float64) health.Shares {
		shares := healthy(1, 4)
		shares.Record = &types.ServiceDeployment{TargetServiceRevision: &types.ServiceRevisionSummary{
			Arn: new("service-revision/prod/web/" + deployment), RequestedProductionTrafficWeight: &percent,
		}}
		return shares
	}
	for name, c := range map[string]struct {
		service *types.Service
		shares  health.Shares
		want    string
	}{
		"no task":                   {steady(0, 4), health.Shares{}, ""},
		"half of the running":       {rolling(4, 4), health.Shares{}, "web:1"},
		"most of the running":       {rolling(3, 4), health.Shares{}, "web:2"},
		"running but not healthy":   {rolling(2, 4), healthy(2, 1), "web:1"},
		"half of the healthy":       {rolling(2, 4), healthy(2, 2), "web:1"},
		"most of the healthy":       {rolling(2, 4), healthy(2, 3), "web:2"},
		"none healthy":              {rolling(2, 4), healthy(0, 0), "web:1"},
		"only new tasks":            {rolling(0, 1), healthy(0, 0), "web:2"},
		"a rollback that has begun": {rollingBack(1, 4), healthy(1, 4), "web:2"},
		"half of the traffic":       {rolling(1, 4), traffic("2", 50), "web:1"},
		"most of the traffic":       {rolling(4, 4), traffic("2", 60), "web:2"},
		"a record that lags":        {rolling(1, 4), traffic("1", 100), "web:2"},
		"before a task set's turn":  {taskSets("PRIMARY", "ACTIVE"), health.Shares{}, "web:1"},
		"after it":                  {taskSets("ACTIVE", "PRIMARY"), health.Shares{}, "web:2"},
	} {
		if got := health.Serving(c.service, c.shares); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
