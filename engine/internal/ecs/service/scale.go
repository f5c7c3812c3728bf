package service

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/wayback"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A scaling is the part of a change that concerns autoscaling. The zero value leaves it alone.
type scaling struct {
	// bounds are those that were asked for, and planned both bounds as the plan read them.
	bounds, planned wayback.Bounds
	// count is the one that was asked for. If it is nil, any in the range will do.
	count *int32
}

func (s scaling) moves() bool { return !s.bounds.Unmet(s.planned).Empty() }

// countFrom returns where a count is to go, given the live bounds.
func (s scaling) countFrom(count int32, live wayback.Bounds) int32 {
	if s.count != nil {
		return *s.count
	}
	return rangeOf(s.bounds.Over(live)).Clamp(count)
}

func (p *planner) planScale(ctx context.Context) (step.Plan, error) {
	c, job := &p.change, p.scope.Job
	if c.planned.SchedulingStrategy == types.SchedulingStrategyDaemon {
		return step.Plan{}, errDaemonCount
	}
	c.scaling.bounds = wayback.Bounds{Min: job.Min, Max: job.Max}
	if count, given := job.Counts[p.scope.Spec.ID()]; given {
		c.scaling.count = &count
	}
	if !c.scaling.bounds.Empty() {
		return p.planBounds(ctx)
	}
	p.planCount()
	if err := p.warnOfAutoscaling(ctx); err != nil {
		return step.Plan{}, err
	}
	return p.finish(ctx)
}

// planCount returns the count that the service is to have.
func (p *planner) planCount() int32 {
	c := &p.change
	count := c.scaling.countFrom(c.planned.DesiredCount, c.scaling.planned)
	if count != c.planned.DesiredCount {
		c.settings = settings.Scaled(count)
	}
	return count
}

func (p *planner) planBounds(ctx context.Context) (step.Plan, error) {
	c, name := &p.change, p.scope.Spec.Name
	live, err := readBounds(ctx, p.reader, p.scope)
	after := rangeOf(c.scaling.bounds.Over(live))
	switch {
	case err != nil:
		return step.Plan{}, err
	case live.Empty():
		return step.Plan{}, fmt.Errorf("service %s is not autoscaled, so it has no bounds to move: leave out --min and --max, and give a count as %s=N", name, p.scope.Spec.Key)
	case after.Min > after.Max && c.scaling.bounds.Max == nil:
		return step.Plan{}, fmt.Errorf("--min %d lies above the maximum of %d that %s has: give --max too", after.Min, after.Max, name)
	case after.Min > after.Max:
		return step.Plan{}, fmt.Errorf("--max %d lies below the minimum of %d that %s has: give --min too", after.Max, after.Min, name)
	}
	c.scaling.planned = live
	count := p.planCount()
	if count != after.Clamp(count) {
		p.warnings = append(p.warnings, autoscaledCount(c.planned.DesiredCount, count, after))
	} else if c.scaling.count == nil && count != c.planned.DesiredCount {
		p.notes = append(p.notes, movesIntoRange(c.planned.DesiredCount, after))
	}
	plan, err := p.finish(ctx)
	plan.Changes = append(boundsChanges(live, c.scaling.bounds), plan.Changes...)
	between := fmt.Sprintf("between %d and %d", after.Min, after.Max)
	switch {
	case c.idle():
		plan.Summary = "already autoscaled " + between
	case c.scaling.moves() && len(c.settings) > 0:
		plan.Summary = "autoscale " + between + ", and " + plan.Summary
	case c.scaling.moves():
		plan.Summary = "autoscale " + between
	}
	return plan, err
}

// autoscaledCount warns that autoscaling will move a count, and names the flag that would hold it.
func autoscaledCount(from, to int32, bounds awsapi.Range) string {
	flags := "--min and --max"
	if to < bounds.Min {
		flags = fmt.Sprintf("--min %d", to)
	} else if to > bounds.Max {
		flags = fmt.Sprintf("--max %d", to)
	}
	return fmt.Sprintf("the count goes from %d to %d, but the service is autoscaled between %d and %d, which will move it again: "+
		"`slipway scale` moves the bounds with %s", from, to, bounds.Min, bounds.Max, flags)
}

func movesIntoRange(count int32, bounds awsapi.Range) string {
	return fmt.Sprintf("the count of %d lies outside the bounds, so it will be moved into the range, to %d", count, bounds.Clamp(count))
}

// moveBounds comes before the update, so that autoscaling does not take the new count back. It
// journals the way back from the count too, since the call itself may move that, and then settles
// which count is still to be sent.
func (s *starter) moveBounds(ctx context.Context) error {
	t, wanted := s.try, s.change.scaling
	if wanted.bounds.Empty() {
		return nil
	}
	unmoved, bounds := s.unwritten, wanted.planned
	// displaced says that the call takes the count to another than the one that is wanted.
	var displaced bool
	mover := boundsMover{try: t, bounds: wanted.bounds, prepare: func(ctx context.Context, live, sent wayback.Bounds) (step.Memo, error) {
		if err := s.guard.check(ctx); err != nil {
			return nil, err
		}
		now := s.guard.live.DesiredCount
		count, clamped := wanted.countFrom(now, live), rangeOf(sent.Over(live)).Clamp(now)
		bounds, displaced = live, clamped != now && clamped != count
		s.unwritten = s.unwritten.WithBounds(live, sent).WithLast(rollout.Current(s.guard.live))
		if clamped != now {
			s.unwritten = s.unwritten.WithSettings(settings.Scaled(now), settings.Scaled(clamped))
		}
		return withKeys(s.unwritten.Memo(), step.Memo{memoWrite: writeSettings}), nil
	}}
	if wanted.moves() {
		err := mover.write(ctx)
		if s.bounded = mover.mayHaveChanged; !s.bounded {
			s.unwritten = unmoved
		}
		if err == nil {
			err = mover.confirm(ctx)
		}
		if err == nil {
			s.guard.readAt = time.Time{}
			err = s.guard.check(ctx)
		}
		if err != nil {
			return err
		}
	}
	count := settings.Scaled(wanted.countFrom(s.guard.live.DesiredCount, bounds))
	if displaced {
		s.goal.Always = count // a read that lags could show it to be there still
	} else if s.bounded || !s.change.idle() {
		s.goal.Settings = count
	}
	return nil
}

// restoreBounds comes before the update, since the call may move the count.
func (r *restorer) restoreBounds(ctx context.Context) error {
	t, bounds := r.try, r.back.Bounds
	if bounds.Empty() {
		return nil
	}
	// A read that lags could show the bounds as they were before the step moved them.
	differ, err := awsapi.LookFor(ctx, awsapi.Lag, func() (bool, error) {
		back, err := t.hasBounds(ctx, bounds)
		return !back, err
	})
	if err != nil || !differ {
		return err
	}
	mover := boundsMover{try: t, bounds: bounds, prepare: func(ctx context.Context, _, _ wayback.Bounds) (step.Memo, error) {
		return nil, r.guard.check(ctx)
	}}
	if err := mover.write(ctx); err != nil {
		return err
	}
	if err := mover.confirm(ctx); err != nil {
		return err
	}
	r.guard.readAt = time.Time{}
	return r.guard.check(ctx)
}
