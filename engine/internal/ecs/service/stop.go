package service

import (
	"context"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/controller"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/verdict"
	"github.com/slipway/slipway/engine/internal/step"
)

// stop ends a change that has been interrupted. What really happened wins over the wish to stop it,
// so a deployment that is past stopping is followed to its own end.
func (t *try) stop(ctx context.Context, change outcome) ending {
	end, f := ending{change: change, restoring: change.interrupt}, change.follower
	if f == nil {
		return end
	}
	result, err := t.stopDeployment(ctx, f, t.stopWouldHelp(f, change.interrupt), step.Memo{memoStopped: string(change.interrupt)})
	// An interrupted try that had set out to go back may have had its stop accepted, and goes back in any case.
	resumed := t.env.Earlier()[memoStopped] != ""
	switch {
	case err != nil:
		return ending{change: f.unfinished(err)}
	case result == controller.StopUnavailable:
		return end
	case result == controller.StopAccepted || resumed:
		end.stopAccepted = true
		return end
	}
	if t.env.Memo()[memoStopped] != "" {
		t.env.Remember(step.Memo{memoStopped: ""})
	}
	if t.scope.Spec.Service.Bake <= 0 || f.tracker.CannotSucceed() {
		t.env.RollbackSent() // only a bake would still be aborted
	}
	f.display.stopping = false
	late := f.await(ctx, uninterrupted(ctx))
	if late.kind == verdict.Completed {
		late.warnings = append(late.warnings, "it completed before it could be stopped")
	}
	return ending{change: late}
}

// stopDeployment asks ECS for its own rollback, if that helps. The intent is journaled first.
func (t *try) stopDeployment(ctx context.Context, f *follower, helps bool, intent step.Memo) (controller.StopResult, error) {
	if !f.canBeStopped() {
		return controller.StopTooLate, nil
	}
	f.display.stopping = true
	f.display.show(f.tracker, &f.hook, f.canRollBack)
	if helps {
		result, err := t.controller.Stop(ctx, t.env, f.tracker, intent)
		if result == controller.StopAccepted {
			f.tracker.SeeStopAccepted()
		}
		if err != nil || result != controller.StopUnavailable {
			return result, err
		}
	}
	if err := f.monitor.read(ctx); err != nil || f.canBeStopped() {
		return controller.StopUnavailable, err
	}
	return controller.StopTooLate, nil
}

// stopWouldHelp reports whether ECS's own rollback leads where the step must go.
func (t *try) stopWouldHelp(f *follower, as event.Verdict) bool {
	wanted := t.wayBack().Revision
	if wanted == "" {
		// An abort stops even a first deployment. Failing fast is only worth it with somewhere to go.
		return as == event.Aborted || f.canRollBack
	}
	// After an earlier try that completed, ECS would go back only as far as that.
	byECS := rollout.LastGood(f.tracker.Service(), f.tracker.Deployment.ID)
	return byECS == "" || byECS == wanted
}
