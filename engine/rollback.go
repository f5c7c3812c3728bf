package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/schedule"
	"github.com/slipway/slipway/engine/internal/selection"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/engine/internal/worker"
	"github.com/slipway/slipway/internal/spec"
)

// rollBack carries out the rollback that the operator was last shown, or else plans one.
func (r *Run) rollBack(ctx context.Context, id string) error {
	if _, err := r.findReversal(ctx, id, false); err != nil {
		return err
	}
	return r.inside(ctx, func() error {
		s, err := r.reversible(id)
		if err != nil {
			return err
		}
		if s.reversal == nil {
			return fmt.Errorf("%s has changed meanwhile; look at it again", id)
		}
		effects, err := r.schedule.Reverse(s.index)
		r.apply(effects)
		return err
	})
}

// findReversal sets the slot's reversal and returns what it would do. It is the step's own Undo if
// this run changed the service, and otherwise the way back that ECS's history gives.
func (r *Run) findReversal(ctx context.Context, id string, afresh bool) (string, error) {
	var (
		s        *slot
		seen     slot
		rollback step.Step
	)
	err := r.inside(ctx, func() (err error) {
		if s, err = r.reversible(id); err != nil {
			return err
		}
		if afresh || s.reversal == nil {
			s.reversal = s.result.Undo
		}
		if seen = *s; s.reversal == nil {
			rollback = r.rollbackStep(s, "")
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	if seen.reversal != nil {
		return seen.reversal.Summary, nil
	}
	plan, err := r.plan(ctx, seen.spec, rollback, worker.New(worker.Config{Step: id}))
	if err != nil {
		return "", err
	}
	if plan.Apply == nil || plan.Action == event.ActionNone {
		return "", errors.New(cmp.Or(plan.Summary, "there is nothing to roll back"))
	}
	return plan.Summary, r.inside(ctx, func() error {
		if s.try == seen.try {
			s.reversal = &step.Undo{Summary: plan.Summary, Apply: plan.Apply}
		}
		return nil
	})
}

func (r *Run) reversible(id string) (*slot, error) {
	target, err := r.target(id)
	if err != nil {
		return nil, err
	}
	if target == schedule.All || r.slots[target].spec.Kind != spec.KindService {
		return nil, errors.New("only a service can be rolled back here; `slipway rollback` also undoes a security group")
	}
	return r.slots[target], r.schedule.Reversible(target)
}

// rollbackStep returns a step that takes the slot's service back to a revision: the last good one
// if to is empty.
func (r *Run) rollbackStep(s *slot, to string) step.Step {
	source := selection.NewIndex(r.manifest).ByID(s.id)
	return r.clouds.steps(step.Job{Verb: event.VerbRollback, To: to}, r.manifest, []*spec.Step{source})[0]
}
