package health

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// A group is the tasks of one deployment or, under another controller, of one task set.
type group struct {
	id, revision     string
	created          time.Time
	running, pending int32
	// primary is what the service is set to run, and arriving what a deployment under way brings.
	primary, arriving bool
}

// groupsOf returns a service's groups, oldest first.
func groupsOf(s *types.Service) []group {
	groups := slices.Concat(deploymentGroups(s.Deployments), taskSetGroups(s.TaskSets))
	slices.SortStableFunc(groups, func(a, b group) int { return a.created.Compare(b.created) })
	return groups
}

func deploymentGroups(deployments []types.Deployment) (groups []group) {
	for _, d := range deployments {
		primary := aws.ToString(d.Status) == "PRIMARY"
		unfinished := d.RolloutState == types.DeploymentRolloutStateInProgress
		if d.RolloutState == "" { // behind a Classic Load Balancer
			unfinished = len(deployments) > 1
		}
		groups = append(groups, group{
			id: aws.ToString(d.Id), revision: aws.ToString(d.TaskDefinition), created: aws.ToTime(d.CreatedAt),
			running: d.RunningCount, pending: d.PendingCount, primary: primary, arriving: primary && unfinished,
		})
	}
	return groups
}

// taskSetGroups knows that a new task set becomes primary only once the traffic has moved to it.
func taskSetGroups(sets []types.TaskSet) (groups []group) {
	var primarySince time.Time
	for _, set := range sets {
		if aws.ToString(set.Status) == "PRIMARY" {
			primarySince = aws.ToTime(set.CreatedAt)
		}
	}
	for _, set := range sets {
		status, created := aws.ToString(set.Status), aws.ToTime(set.CreatedAt)
		groups = append(groups, group{
			id: aws.ToString(set.Id), revision: aws.ToString(set.TaskDefinition), created: created,
			running: set.RunningCount, pending: set.PendingCount, primary: status == "PRIMARY",
			arriving: status == "ACTIVE" && !primarySince.IsZero() && created.After(primarySince),
		})
	}
	return groups
}
