package service

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/controller"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/ecs/verdict"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/panics"
)

func status(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) *event.Status {
	status := &event.Status{State: state(live)}
	if !rollout.Active(live) {
		status.Detail = "not in " + s.Place()
		status.Health, status.Cause = event.HealthDown, "It is not in "+s.Place()+s.Session.SuggestServices(ctx, r, s.Cluster())+"."
		return status
	}
	status.Desired, status.Running, status.Pending = int(live.DesiredCount), int(live.RunningCount), int(live.PendingCount)
	// Each reads from buckets of its own, and sets fields of its own.
	var reads panics.Group
	reads.Go(func() { addCondition(ctx, r, s, live, status) })
	reads.Go(func() { addLastDeployment(ctx, r, s, live, status) })
	reads.Wait()
	return status
}

func addLastDeployment(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service, status *event.Status) {
	if other := controller.Unsupported(live); other != "" {
		status.Detail = "deployed by " + other
		return
	}
	deployment, record := latest(ctx, r, s, live)
	now, tracker := time.Now(), rollout.Follow(deployment, "")
	tracker.See(live, now)
	tracker.SeeRecord(record, now)
	if ending := tracker.LikelyEnding(now); ending != rollout.Open {
		status.Last, status.LastAt = verdict.Likely(verdict.OfEnding(ending)), tracker.Ended()
	}
	switch name := taskdef.Name(deployment.Revision); {
	case tracker.WaitsForRoom():
		status.Detail = name + ": " + waitingForRoom
	case status.Last == event.Succeeded:
	case tracker.Reason() == "":
		status.Detail = name
	default:
		diffOf(ctx, r, s, deployment, live)
		status.Detail = strings.TrimPrefix(name+": "+s.Secrets.Hide(tracker.Reason()), ": ")
	}
}

// state is a service's condition in a word or two.
func state(live *types.Service) string {
	if !rollout.Active(live) {
		if live != nil && aws.ToString(live.Status) == "DRAINING" {
			return "being deleted"
		}
		return "missing"
	}
	p := rollout.Primary(live)
	underWay := p != nil && !rollout.Settled(live)
	switch {
	case p != nil && p.RolloutState == types.DeploymentRolloutStateFailed:
		return "failed"
	case underWay && rollout.Current(live).RollbackTarget:
		return "rolling back"
	case underWay:
		return "rolling out"
	case live.RunningCount < live.DesiredCount:
		return "short of tasks"
	case live.DesiredCount == 0:
		return "scaled to zero"
	}
	return "steady"
}
