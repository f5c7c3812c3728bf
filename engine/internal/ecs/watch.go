package ecs

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// idlePeriod is how often a standing watch reads a service on which nothing is happening.
const idlePeriod = 2 * pollPeriod

func (s *service) planWatch(live *types.Service) (step.Plan, error) {
	if err := s.mustExist(live); err != nil && !s.discovered && s.spec.Service.Settings == nil {
		return step.Plan{}, err
	}
	return step.Plan{Summary: state(live), Apply: func(ctx context.Context, env step.Env) (step.Result, error) {
		result, last, err := s.watch(ctx, env, live)
		live = nil // a standing watch keeps this closure for as long as nothing happens
		news, mark := rollout.News(last), rollout.MarkOf(last)
		result.Next = func(ctx context.Context, r step.Reader) error {
			for {
				live, err := s.poll(ctx, r, idlePeriod)
				if err != nil {
					return err
				}
				stale := rollout.Active(live) && rollout.MarkOf(live).At.Before(mark.At) && rollout.MarkOf(live).Primary == mark.Primary
				if !stale && rollout.News(live) != news || rollout.RestoredSince(live, mark) {
					return nil
				}
			}
		}
		return result, err
	}}, nil
}

// watch follows a service until its latest deployment has ended, and returns the last read too.
func (s *service) watch(ctx context.Context, env step.Env, live *types.Service) (step.Result, *types.Service, error) {
	if !rollout.Active(live) {
		return step.Result{Verdict: event.Skipped, Cause: "there is no such service in " + s.session.Place(s.cluster())}, live, nil
	}
	if controller := foreignController(live); controller != "" {
		warning := fmt.Sprintf("it is deployed by %s, whose deployments slipway does not follow", controller)
		return step.Result{Verdict: event.Unchanged, Serving: serving(live), Warnings: []string{warning}}, live, nil
	}
	for {
		subject, record := s.latest(ctx, env, live)
		c := &change{service: s, planned: withoutEvents(live)}
		f := c.newFollower(env, subject, reversal{})
		f.tracker.SeeRecord(record, time.Now())
		if rollout.Settled(live) && subject.ID == rollout.MarkOf(live).Primary {
			f.narrator.since = time.Now() // its events are old news
		} else {
			c.learnChanges(ctx, env, subject, live)
			f.narrator.changes = c.changes
		}
		result, err := f.follow(ctx, live)
		live = f.tracker.Service()
		if err != nil || f.tracker.Drift() != rollout.Replaced || f.stop.asked {
			return result, live, err
		}
	}
}

// latest returns the last deployment that anybody started, and the service's newest record or nil.
func (s *service) latest(ctx context.Context, r step.Reader, live *types.Service) (rollout.Subject, *types.ServiceDeployment) {
	records, _ := s.session.Records(ctx, r, awsapi.Check, s.cluster(), s.spec.Name, 1)
	if len(records) == 0 {
		return rollout.Latest(live, nil), nil
	}
	subject := rollout.Latest(live, records[0])
	if subject.Revision == "" && subject.ID == rollout.RecordOf(records[0]) {
		if revisions, _ := s.revisionsOf(ctx, r, awsapi.Check, records[:1]); len(revisions) > 0 && revisions[0] != nil {
			subject.Revision = revisions[0].ARN
		}
	}
	return subject, records[0]
}

// learnChanges works out what somebody else's deployment changes, so that a cause can point at it.
func (c *change) learnChanges(ctx context.Context, r step.Reader, subject rollout.Subject, live *types.Service) {
	revisions, _ := c.store.GetAll(ctx, r, []string{rollout.LastGood(live, subject.ID), subject.Revision})
	for _, revision := range revisions {
		if revision != nil {
			c.secrets.learn(revision.Definition)
		}
	}
	if revisions[0] != nil && revisions[1] != nil {
		c.changes = taskdef.Diff(revisions[0].Definition, revisions[1].Definition)
	}
}

func (s *service) reportStatus(ctx context.Context, r step.Reader, live *types.Service) {
	status := &event.Status{State: state(live)}
	defer r.Emit(status)
	if !rollout.Active(live) {
		status.Detail = "not in " + s.session.Place(s.cluster())
		return
	}
	status.Serving = serving(live)
	status.Desired, status.Running, status.Pending = int(live.DesiredCount), int(live.RunningCount), int(live.PendingCount)
	if controller := foreignController(live); controller != "" {
		status.Detail = "deployed by " + controller
		return
	}
	subject, record := s.latest(ctx, r, live)
	now, tracker := time.Now(), rollout.Follow(subject)
	tracker.See(live, now)
	tracker.SeeRecord(record, now)
	// There will be no second read, so nothing is waited for.
	if status.Last = verdictOf(tracker.Ending(now.Add(time.Hour))); status.Last != "" {
		status.LastAt = tracker.Ended()
	}
	switch name := taskdef.Name(subject.Revision); {
	case status.Last == event.Succeeded:
	case tracker.Reason() != "":
		(&change{service: s}).learnChanges(ctx, r, subject, live)
		if status.Detail = s.secrets.hide(tracker.Reason()); name != "" {
			status.Detail = name + ": " + status.Detail
		}
	default:
		status.Detail = name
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
	switch p := rollout.Primary(live); {
	case p != nil && p.RolloutState == types.DeploymentRolloutStateFailed:
		return "failed"
	case p != nil && !rollout.Settled(live) && rollout.Joining(live).Restoration:
		return "rolling back"
	case p != nil && !rollout.Settled(live):
		return "rolling out"
	case live.RunningCount < live.DesiredCount:
		return "short of tasks"
	case live.DesiredCount == 0:
		return "scaled to zero"
	}
	return "steady"
}
