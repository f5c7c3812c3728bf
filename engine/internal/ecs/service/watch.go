package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/controller"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/ecs/wayback"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// idlePeriod is how often a watch reads a service on which nothing is happening.
const idlePeriod = 2 * scope.PollPeriod

func (st *Step) planWatch(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) (step.Plan, error) {
	if mayAppear := s.Peers.Discovered() || s.Spec.Service.Settings != nil; !mayAppear {
		if err := s.RequireService(ctx, r, live); err != nil {
			return step.Plan{}, err
		}
	}
	return step.Plan{Summary: state(live), Apply: func(ctx context.Context, env step.Env) (step.Result, error) {
		first := live
		live = nil // a watch keeps this closure for as long as nothing happens
		result, last, err := st.watch(ctx, env, s, first)
		key, mark := rollout.StateKey(last), rollout.MarkOf(last)
		result.Next = func(ctx context.Context, r step.Reader) error { return awaitDeployment(ctx, r, s, key, mark) }
		return result, err
	}}, nil
}

// watch follows a service until its latest deployment has ended, and returns the last read too.
func (st *Step) watch(ctx context.Context, env step.Env, s *scope.Scope, live *types.Service) (step.Result, *types.Service, error) {
	if !rollout.Active(live) {
		return step.Result{Verdict: event.Skipped, Cause: "there is no such service in " + s.Place()}, live, nil
	}
	if other := controller.Unsupported(live); other != "" {
		warning := fmt.Sprintf("it is deployed by %s, whose deployments slipway does not follow", other)
		return step.Result{Verdict: event.Unchanged, Serving: serving(live), Warnings: []string{warning}}, live, nil
	}
	for {
		t, f := st.followLatest(ctx, env, s, live)
		end := ending{change: f.await(ctx, interrupts{abort: env.Abortable()})}
		if end.change.interrupt != "" {
			watched := f.tracker.Deployment
			env.Remember(wayback.Record{Last: watched}.WithDeployment(watched.Revision, f.tracker.Good).Memo())
			end = t.stop(ctx, end.change)
		}
		if end.restoring != "" {
			end = t.restore(ctx, end)
		}
		live = cmp.Or(end.last().lastRead(), f.tracker.Service())
		if end.change.err != nil || step.Aborted(env) || f.tracker.Position() != rollout.Replaced {
			result, err := t.conclude(ctx, end)
			return result, live, err
		}
		env.Expect(deploymentWaits(live))
	}
}

func (st *Step) followLatest(ctx context.Context, env step.Env, s *scope.Scope, live *types.Service) (*try, *follower) {
	deployment, record := latest(ctx, env, s, live)
	tracker := rollout.Follow(deployment, "")
	tracker.SeeRecord(record, time.Now())
	if longOver := rollout.Settled(live) && deployment.ID == rollout.MarkOf(live).Primary; longOver {
		t := st.newTry(s, env, nil)
		f := t.follow(tracker, withoutEvents(live))
		f.monitor.reporter.skipEvents(live)
		return t, f
	}
	t := st.newTry(s, env, diffOf(ctx, env, s, deployment, live))
	return t, t.follow(tracker, live)
}

// awaitDeployment returns once a deployment starts or ends on a service that had this key at that mark.
func awaitDeployment(ctx context.Context, r step.Reader, s *scope.Scope, key string, mark rollout.Mark) error {
	for {
		live, err := s.PollService(ctx, r, idlePeriod)
		if err != nil {
			return err
		}
		now := rollout.MarkOf(live)
		stale := rollout.Active(live) && now.Primary == mark.Primary && now.At.Before(mark.At)
		changed := rollout.StateKey(live) != key && !stale
		if changed || rollout.RolledBackSince(live, mark) {
			return nil
		}
	}
}

// latest returns the last deployment that anybody started, and the service's newest record or nil.
func latest(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) (rollout.Deployment, *types.ServiceDeployment) {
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

// diffOf works out what somebody else's deployment changes, after which the step knows the values to hide.
func diffOf(ctx context.Context, r step.Reader, s *scope.Scope, deployment rollout.Deployment, live *types.Service) []event.Change {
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
