// Package rollout decides how an ECS deployment ended. It is a pure fold of what ECS reports,
// written for reads that lag, repeat, go back in time and miss whole episodes.
package rollout

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

const (
	inProgress = types.DeploymentRolloutStateInProgress
	completed  = types.DeploymentRolloutStateCompleted
	failed     = types.DeploymentRolloutStateFailed
)

// Primary returns the deployment that a service is heading for, or nil.
func Primary(s *types.Service) *types.Deployment {
	return find(s, func(d *types.Deployment) bool { return aws.ToString(d.Status) == "PRIMARY" })
}

func byID(s *types.Service, id string) *types.Deployment {
	return find(s, func(d *types.Deployment) bool { return aws.ToString(d.Id) == id })
}

func find(s *types.Service, match func(*types.Deployment) bool) *types.Deployment {
	for i := 0; s != nil && i < len(s.Deployments); i++ {
		if match(&s.Deployments[i]) {
			return &s.Deployments[i]
		}
	}
	return nil
}

// Active reports whether a service exists and has not been deleted.
func Active(s *types.Service) bool { return s != nil && aws.ToString(s.Status) == "ACTIVE" }

// Serving returns the ARN of the revision with the most running tasks, and how many it has. The
// primary wins a tie. It is empty if no task runs.
func Serving(s *types.Service) (revision string, tasks int32) {
	if s == nil {
		return "", 0
	}
	running := map[string]int32{}
	for _, d := range s.Deployments {
		running[aws.ToString(d.TaskDefinition)] += d.RunningCount
	}
	for _, set := range s.TaskSets {
		running[aws.ToString(set.TaskDefinition)] += set.RunningCount
	}
	for arn, count := range running {
		if count > tasks || count == tasks && count > 0 && arn > revision {
			revision, tasks = arn, count
		}
	}
	if p := Primary(s); p != nil && tasks > 0 && running[aws.ToString(p.TaskDefinition)] == tasks {
		revision = aws.ToString(p.TaskDefinition)
	}
	return revision, tasks
}

// Settled reports whether a service's primary deployment has completed.
func Settled(s *types.Service) bool {
	p := Primary(s)
	if p == nil || p.RolloutState != "" {
		return p != nil && p.RolloutState == completed
	}
	// Behind a Classic Load Balancer there is no rolloutState.
	return len(s.Deployments) == 1 && p.RunningCount == s.DesiredCount && p.PendingCount == 0
}

// Broken says why a service's primary deployment will not come right by being left alone, if so.
func Broken(s *types.Service) string {
	p := Primary(s)
	switch {
	case p == nil:
		return ""
	case p.RolloutState == failed:
		return "its deployment failed"
	case p.RunningCount > 0 || s.DesiredCount == 0:
		return ""
	case p.RolloutState == completed, !breaker(s).Enable && p.FailedTasks >= defaultThreshold(s.DesiredCount):
		return "it has no running task"
	}
	return ""
}

// LastGood returns the ARN of the newest revision that a listed deployment has completed with, or
// is being rolled back to. The deployment called except does not count.
func LastGood(s *types.Service, except string) string {
	var best *types.Deployment
	for i := 0; s != nil && i < len(s.Deployments); i++ {
		d := &s.Deployments[i]
		good := d.RolloutState == completed || d.RolloutState == "" && d.RunningCount > 0 ||
			d.RolloutState == inProgress && saysRollingBack(d)
		if good && aws.ToString(d.Id) != except && (best == nil || created(d).After(created(best))) {
			best = d
		}
	}
	if best == nil {
		return ""
	}
	return aws.ToString(best.TaskDefinition)
}

func created(d *types.Deployment) time.Time { return aws.ToTime(d.CreatedAt) }

func saysRollingBack(d *types.Deployment) bool {
	return strings.Contains(strings.ToLower(aws.ToString(d.RolloutStateReason)), "rolling back")
}

func configuration(s *types.Service) types.DeploymentConfiguration {
	if s == nil || s.DeploymentConfiguration == nil {
		return types.DeploymentConfiguration{}
	}
	return *s.DeploymentConfiguration
}

func breaker(s *types.Service) types.DeploymentCircuitBreaker {
	if b := configuration(s).DeploymentCircuitBreaker; b != nil {
		return *b
	}
	return types.DeploymentCircuitBreaker{}
}

// defaultThreshold is half of the tasks, but at least 3 and at most 200.
func defaultThreshold(desired int32) int32 { return min(max((desired+1)/2, 3), 200) }

// threshold is how many failed tasks trip a service's breaker: 0 when it is off.
func threshold(s *types.Service) int32 {
	b := breaker(s)
	if !b.Enable {
		return 0
	}
	if b.ThresholdConfiguration == nil {
		return defaultThreshold(s.DesiredCount)
	}
	share := (s.DesiredCount*b.ThresholdConfiguration.Value + 99) / 100
	switch b.ThresholdConfiguration.Type {
	case types.ThresholdTypeCount:
		return b.ThresholdConfiguration.Value
	case types.ThresholdTypeUnboundedPercent:
		return max(share, 1)
	}
	return min(max(share, 3), 200)
}

// RecordOf returns the deployment id that a service deployment is the record of. ECS does not
// document this, but the id's digits end the ARN of the record's target revision.
func RecordOf(record *types.ServiceDeployment) string {
	if record == nil || record.TargetServiceRevision == nil || record.TargetServiceRevision.Arn == nil {
		return ""
	}
	return "ecs-svc/" + path.Base(*record.TargetServiceRevision.Arn)
}

// A milestone is a service event that names a deployment. Events outlive the deployments that they
// name, which makes them the only witness of one that came and went between two reads.
type milestone struct {
	what       string // "failed", "completed" or "restored"
	deployment string
	reason     string
	at         time.Time
}

var (
	endedPattern    = regexp.MustCompile(`\(deployment (ecs-svc/\d+)\) deployment (failed|completed):? ?(.*)`)
	restoredPattern = regexp.MustCompile(`rolling back to deployment (ecs-svc/\d+)`)
)

// milestones returns those at or after since, oldest first.
func milestones(s *types.Service, since time.Time) []milestone {
	var found []milestone
	for _, e := range slices.Backward(s.Events) {
		message, at := aws.ToString(e.Message), aws.ToTime(e.CreatedAt)
		if at.Before(since) || !strings.Contains(message, "ecs-svc/") {
			continue
		}
		if m := endedPattern.FindStringSubmatch(message); m != nil {
			found = append(found, milestone{what: m[2], deployment: m[1], reason: strings.TrimSuffix(m[3], "."), at: at})
		} else if m := restoredPattern.FindStringSubmatch(message); m != nil {
			found = append(found, milestone{what: "restored", deployment: m[1], at: at})
		}
	}
	slices.SortStableFunc(found, func(a, b milestone) int { return a.at.Compare(b.at) })
	return found
}

func hasMilestone(all []milestone, what, deployment string) bool {
	return slices.ContainsFunc(all, func(m milestone) bool { return m.what == what && m.deployment == deployment })
}

// restores reports whether d is a rollback that ECS made as a fresh deployment. Once that has
// completed, all that shows it is the event beside its creation, which names the old deployment.
// good is the revision that a rollback would have, if that is known.
func restores(d *types.Deployment, story []milestone, good string) bool {
	together := 100 * time.Millisecond
	if good != "" {
		together = 5 * time.Second
	}
	return saysRollingBack(d) || slices.ContainsFunc(story, func(m milestone) bool {
		return m.what == "restored" && (m.deployment == aws.ToString(d.Id) ||
			m.at.Sub(created(d)).Abs() <= together && (good == "" || good == aws.ToString(d.TaskDefinition)))
	})
}
