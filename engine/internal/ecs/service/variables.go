package service

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
)

// listVariables lists the revision that env would change: the container named, or else all.
func listVariables(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) (step.Plan, error) {
	if err := s.RequireService(ctx, r, live); err != nil {
		return step.Plan{}, err
	}
	base, err := s.Revision(ctx, r, new(rollout.ToEdit(live)))
	if err != nil {
		return step.Plan{}, err
	}
	containers := base.ContainerNames()
	if named := s.Job.Container; named != "" {
		if _, err := base.ChosenContainer(named, s.Spec); err != nil {
			return step.Plan{}, err
		}
		containers = []string{named}
	}
	listing := &event.Variables{Revision: taskdef.Name(base.ARN)}
	if rollout.Primary(live) != nil && !rollout.Settled(live) {
		r.Emit(&event.Note{Text: "the latest deployment has not completed, so tasks may run another revision than " + listing.Revision})
	}
	plan := step.Plan{Variables: listing}
	for _, container := range containers {
		for _, v := range base.Environment(container) {
			plan.Changes = append(plan.Changes, event.Change{Path: v.Name, To: v.Value, Masked: true})
			v.Value = nil
			listing.Variables = append(listing.Variables, v)
		}
		for _, file := range base.Container(container).EnvironmentFiles {
			r.Emit(&event.Note{Text: fmt.Sprintf("container %s also has the variables in %s, which are not listed", container, aws.ToString(file.Value))})
		}
	}
	return plan, nil
}
