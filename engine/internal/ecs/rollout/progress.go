package rollout

import (
	"cmp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
)

// Service returns the read that best tells the present, or nil.
func (t *Tracker) Service() *types.Service { return cmp.Or(t.service, t.glimpse) }

// Drift says where the subject stands in that read.
func (t *Tracker) Drift() Drift { return t.drift }

// Record returns the subject's service deployment, or nil.
func (t *Tracker) Record() *types.ServiceDeployment { return t.record }

// Back returns the ARN of the revision that ECS is rolling back to, once that shows.
func (t *Tracker) Back() string {
	if t.back == nil || t.overtaken {
		return ""
	}
	return aws.ToString(t.back.TaskDefinition)
}

// Ended returns when a subject that succeeded did so, by ECS's clock.
func (t *Tracker) Ended() time.Time {
	if t.record != nil && t.record.FinishedAt != nil {
		return *t.record.FinishedAt
	}
	return MarkOf(t.Service()).At
}

// Hook returns the pause hook at which the subject waits, or nil.
func (t *Tracker) Hook() *types.DeploymentLifecycleHookDetail {
	if t.record == nil || final(t.record) || t.Lost() {
		return nil
	}
	for i, hook := range t.record.LifecycleHookDetails {
		if hook.Status == types.DeploymentLifecycleHookStatusAwaitingAction {
			return &t.record.LifecycleHookDetails[i]
		}
	}
	return nil
}

// Progress returns the counts to show, and false while the subject has not been seen. from is the
// ARN of the revision that served before it.
func (t *Tracker) Progress(from string) (event.Rollout, bool) {
	shown, to := byID(t.service, t.ID), t.Revision
	if t.Back() != "" {
		shown, from, to = t.back, t.Revision, t.Back()
	}
	if shown == nil {
		return event.Rollout{}, false
	}
	progress := event.Rollout{
		Desired: int(t.service.DesiredCount), Running: int(shown.RunningCount), Pending: int(shown.PendingCount),
		Failed: t.Failures(), Threshold: int(threshold(t.service)), From: taskdef.Name(from), To: taskdef.Name(to),
	}
	if t.record == nil {
		return progress, true
	}
	if b := t.record.DeploymentCircuitBreaker; b != nil && b.Threshold > 0 && progress.Threshold > 0 {
		progress.Threshold = int(b.Threshold)
	}
	if t.Staged() && !final(t.record) {
		progress.Stage = string(t.record.LifecycleStage)
		progress.TrafficPercent = t.record.TargetServiceRevision.RequestedProductionTrafficWeight
	}
	return progress, true
}

// Baking returns how long ECS holds the stage that the subject is in, if it is one that waits.
func (t *Tracker) Baking() time.Duration {
	if t.record == nil || t.record.LifecycleStage != types.ServiceDeploymentLifecycleStageBakeTime {
		return 0
	}
	return time.Duration(aws.ToInt32(configuration(t.Service()).BakeTimeInMinutes)) * time.Minute
}
