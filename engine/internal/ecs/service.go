package ecs

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A service is the step for one ECS service, under any verb.
type service struct {
	*base
	// discovered means that the cluster named it, and no file.
	discovered bool
	// standing is what the step is doing, for Ask.
	standing atomic.Pointer[standing]
}

// Plan implements step.Step.
func (s *service) Plan(ctx context.Context, r step.Reader) (plan step.Plan, err error) {
	if err := s.signIn(ctx, r); err != nil {
		return plan, err
	}
	live, err := s.read(ctx, r)
	if err != nil {
		return plan, err
	}
	switch s.job.Verb {
	case event.VerbStatus:
		s.reportStatus(ctx, r, live)
	case event.VerbWatch:
		plan, err = s.planWatch(live)
	case event.VerbLogs:
		plan, err = step.Plan{Apply: s.printLogs}, s.mustExist(live)
	default:
		plan, err = s.planWrite(ctx, r, live)
	}
	plan.Target, plan.Serving = s.target(), serving(live)
	return plan, err
}

func (s *service) planWrite(ctx context.Context, r step.Reader, live *types.Service) (step.Plan, error) {
	if plan, resumed, err := s.planResume(ctx, r, live); resumed || err != nil {
		return plan, err
	}
	if s.job.Verb == event.VerbDeploy && s.creates(live) {
		return s.planCreate(ctx, r, live)
	}
	if err := s.mustExist(live); err != nil {
		return step.Plan{}, err
	}
	if s.job.Verb == event.VerbScale {
		return s.planScale(ctx, r, live)
	}
	if controller := foreignController(live); controller != "" {
		return step.Plan{}, fmt.Errorf("service %s is deployed by %s, which slipway does not drive: deploy it there, or move it to the ECS controller",
			s.spec.Name, controller)
	}
	running, err := s.store.Get(ctx, r, aws.ToString(live.TaskDefinition))
	if err != nil {
		return step.Plan{}, err
	}
	s.secrets.learn(running.Definition)
	c := &change{service: s, planned: withoutEvents(live), running: running, want: running.Definition}
	switch s.job.Verb {
	case event.VerbRestart:
		c.force = "restart"
	case event.VerbRollback:
		err = c.aimBack(ctx, r)
	default:
		return c.planDeploy(ctx, r)
	}
	if err != nil {
		return step.Plan{}, err
	}
	return c.plan(ctx, r)
}

func (s *service) creates(live *types.Service) bool {
	return s.spec.Service.Settings != nil && (live == nil || aws.ToString(live.Status) == "INACTIVE")
}

func (s *service) read(ctx context.Context, r step.Reader) (*types.Service, error) {
	return s.session.Service(ctx, r, s.cluster(), s.spec.Name)
}

func (s *service) mustExist(live *types.Service) error {
	place := s.session.Place(s.cluster())
	switch {
	case rollout.Active(live):
		return nil
	case live != nil && aws.ToString(live.Status) == "DRAINING":
		return fmt.Errorf("service %s in %s is being deleted: wait until it is gone", s.spec.Name, place)
	case s.job.Verb == event.VerbDeploy:
		return fmt.Errorf("there is no service %s in %s: check the name and the cluster, or give a service_definition to create it", s.spec.Name, place)
	}
	return fmt.Errorf("there is no service %s in %s: check the name and the cluster", s.spec.Name, place)
}

// foreignController names what deploys a service, if UpdateService does not.
func foreignController(live *types.Service) string {
	if c := live.DeploymentController; c != nil && c.Type != "" && c.Type != types.DeploymentControllerTypeEcs {
		return fmt.Sprintf("the %s deployment controller", c.Type)
	}
	if live.ResourceManagementType == types.ResourceManagementTypeEcs {
		return "ECS Express Mode"
	}
	return ""
}

func serving(live *types.Service) string {
	revision, _ := rollout.Serving(live)
	return taskdef.Name(revision)
}

// withoutEvents returns a read that is small enough to keep for the length of a run.
func withoutEvents(live *types.Service) *types.Service {
	if live == nil {
		return nil
	}
	kept := *live
	kept.Events = nil
	return &kept
}

const (
	pollPeriod = time.Second
	// longestPollBackoff is short because polls are paced and batched already, and a verdict waits.
	longestPollBackoff = 5 * time.Second
)

// poll waits for the next read of the service. A fault that will pass marks the row stale, and any
// other means that slipway has lost sight of it.
func (s *service) poll(ctx context.Context, r step.Reader, period time.Duration) (live *types.Service, err error) {
	return polled(ctx, r, func(failures int) (*types.Service, error) {
		if failures == 0 {
			if err := s.session.NextPoll(ctx, period); err != nil {
				return nil, err
			}
		}
		return s.session.PollService(ctx, s.cluster(), s.spec.Name)
	})
}

func polled[T any](ctx context.Context, r step.Reader, read func(failures int) (T, error)) (T, error) {
	for failures := 0; ; failures++ {
		value, err := read(failures)
		retry, passes := errors.AsType[*cloud.Retry](err)
		switch {
		case err == nil && failures > 0:
			r.Emit(&event.Staleness{})
			return value, nil
		case err == nil:
			return value, nil
		case ctx.Err() != nil:
			return value, context.Cause(ctx)
		case !passes:
			return value, awsapi.NoAccess(err)
		case failures == 0:
			r.Emit(&event.Staleness{Stale: true, Detail: retry.Detail})
		}
		// Without jitter, the steps of a batch that failed stay one batch.
		retry.Poll = min(pollPeriod/2<<min(failures, 4), longestPollBackoff)
		if err := r.Backoff(ctx, failures+1, retry); err != nil {
			return value, err
		}
	}
}
