package service

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/controller"
	"github.com/slipway/slipway/engine/internal/ecs/deployments"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
)

func reportDeployments(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) error {
	if err := s.RequireService(ctx, r, live); err != nil {
		return err
	}
	if other := controller.Unsupported(live); other != "" {
		r.Emit(&event.Note{Text: "It is deployed by " + other + ", so ECS has no record of its deployments."})
		return nil
	}
	found, err := deployments.Read(ctx, r, s, s.Job.Limit)
	if err == nil && len(found) == 0 {
		r.Emit(&event.Note{Text: "ECS lists no deployment of it. It keeps them for 90 days, and none behind a Classic Load Balancer."})
	}
	for _, deployment := range found {
		r.Emit(deployment)
	}
	return err
}
