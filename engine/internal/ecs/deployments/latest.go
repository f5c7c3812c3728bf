package deployments

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// Latest returns the last deployment that anybody started, and the service's newest record or nil.
func Latest(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) (rollout.Deployment, *types.ServiceDeployment) {
	records, _ := s.Records(ctx, r, awsapi.Check, 1)
	if len(records) == 0 {
		return rollout.Latest(live, nil), nil
	}
	deployment := rollout.Latest(live, records[0])
	if deployment.Revision == "" && deployment.ID == rollout.RecordOf(records[0]) {
		if revisions, _ := s.RecordedRevisions(ctx, r, awsapi.Check, records); len(revisions) > 0 && revisions[0] != nil {
			deployment.Revision = revisions[0].ARN
		}
	}
	return deployment, records[0]
}

// Diff works out what somebody else's deployment changes, after which the step knows the values to hide.
func Diff(ctx context.Context, r step.Reader, s *scope.Scope, deployment rollout.Deployment, live *types.Service) []event.Change {
	revisions, _ := s.Revisions.GetAll(ctx, r, []string{rollout.LastGood(live, deployment.ID), deployment.Revision})
	for _, revision := range revisions {
		if revision != nil {
			s.Secrets.Learn(revision.Definition)
		}
	}
	if revisions[0] == nil || revisions[1] == nil {
		return nil
	}
	return taskdef.Diff(revisions[0].Definition, revisions[1].Definition)
}
