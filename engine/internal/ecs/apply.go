package ecs

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/pace"
)

// apply carries a change out: check, register, check again, write, follow.
func (c *change) apply(ctx context.Context, env step.Env) (step.Result, error) {
	c.standing.Store(nil)
	env.Emit(&event.Phase{Phase: event.PhaseChecking, Detail: "reading the service again"})
	idle, joins := c.idle(), c.joins()
	early := env.Abortable()
	live, stop, err := c.recheck(early, env)
	if stop == nil && err == nil && c.want != nil && c.revision == "" {
		if c.revision, _, err = c.register(early, env, c.want, aws.ToString(cmp.Or(c.planned, &types.Service{}).TaskDefinition)); err == nil {
			live, stop, err = c.recheck(early, env)
		}
	}
	switch {
	case err != nil:
		return step.Result{Serving: serving(cmp.Or(live, c.planned))}, err
	case stop != nil:
		return *stop, nil
	case joins && rollout.MarkOf(live).Primary != rollout.MarkOf(c.planned).Primary:
		// The rollout that was to be joined has been rolled back meanwhile.
		return c.newFollower(env, rollout.Joining(c.planned), c.joined(c.planned)).follow(ctx, live)
	case idle && c.want != nil && rollout.Broken(live) != "":
		cause := fmt.Sprintf("the plan had nothing to do, but now %s; deploy again to replace its tasks", rollout.Broken(live))
		return step.Result{Verdict: event.Failed, Serving: serving(live), Cause: cause}, nil
	}
	return c.carryOut(ctx, env, live, joins)
}

// recheck reads the service just before a write. A result means that the change must not be made.
func (c *change) recheck(ctx context.Context, r step.Reader) (live *types.Service, stop *step.Result, err error) {
	const staleReads = 10
	drift := rollout.Stale
	for attempt := 0; drift == rollout.Stale; attempt++ {
		if attempt == staleReads {
			return c.planned, nil, nil
		}
		if attempt > 0 {
			if err := pace.Sleep(ctx, pollPeriod); err != nil {
				return nil, nil, err
			}
		}
		if live, err = c.read(ctx, r); err != nil {
			return nil, nil, err
		}
		switch {
		case c.want == nil && rollout.Active(live), c.creating() && !rollout.Active(live):
			drift = rollout.Same
		case c.creating():
			drift = rollout.Replaced
		case c.want == nil && live != nil:
			drift = rollout.Deleted
		default:
			drift = rollout.DriftSince(c.planned, live)
		}
	}
	switch drift {
	case rollout.Deleted:
		return live, &step.Result{Verdict: event.Failed, Cause: "the service has been deleted since the plan"}, nil
	case rollout.Replaced:
		if adopted, err := c.adopt(ctx, r, live); adopted || err != nil {
			return live, nil, err
		}
		return live, new(supersededBeforeWrite(live)), nil
	}
	return live, nil, nil
}

func supersededBeforeWrite(live *types.Service) step.Result {
	theirs := cmp.Or(rollout.Latest(live, nil).Revision, aws.ToString(live.TaskDefinition))
	return step.Result{
		Verdict: event.Superseded, Serving: serving(live),
		Cause: fmt.Sprintf("somebody else deployed %s meanwhile, so slipway left the service alone", taskdef.Name(theirs)),
	}
}

// adopt turns the change into joining a deployment that somebody else has started since the plan,
// if that is of the very definition that it wants.
func (c *change) adopt(ctx context.Context, r step.Reader, live *types.Service) (bool, error) {
	if c.reverts || c.creating() || c.settings.Rolls() || rollout.Broken(live) != "" {
		return false, nil
	}
	theirs, err := c.store.Get(ctx, r, aws.ToString(live.TaskDefinition))
	if err != nil || !c.want.MetBy(theirs.Definition) {
		return false, err
	}
	c.planned, c.running, c.revision, c.force = withoutEvents(live), theirs, theirs.ARN, ""
	return true, nil
}

// carryOut writes what still differs from live, and follows it to a verdict.
func (c *change) carryOut(ctx context.Context, env step.Env, live *types.Service, joins bool) (step.Result, error) {
	unwritten := step.Result{Serving: serving(live)}
	w, err := c.prepare(live)
	if err == nil {
		err = c.writeTags(env.Abortable(), env)
	}
	if err != nil {
		return unwritten, err
	}
	if w.needless() {
		if c.want != nil && (joins || !rollout.Settled(live)) {
			back := c.joined(live)
			env.Remember(joinMemo(live, back, c.ends))
			return c.newFollower(env, rollout.Joining(live), back).follow(ctx, live)
		}
		return c.untouched(live), nil
	}
	env.Emit(&event.Phase{Phase: event.PhaseDeploying, Detail: w.describe()})
	if err := w.send(ctx, env); err != nil || w.overtakenBy != nil {
		if err == nil {
			unwritten = supersededBeforeWrite(w.overtakenBy)
		}
		if !c.tags.empty() {
			unwritten.Lasting = "its tags were changed"
		}
		return unwritten, err
	}
	if w.started || c.want != nil && !rollout.Settled(w.reply) {
		return c.newFollower(env, w.subject, w.back).follow(ctx, w.reply)
	}
	return c.readBack(ctx, env, w)
}

// untouched is the result for a service that needed no update.
func (c *change) untouched(live *types.Service) step.Result {
	result := step.Result{Verdict: event.Unchanged, Serving: serving(live), Warnings: shortfall(live)}
	if !c.tags.empty() {
		result.Verdict, result.Detail = event.Succeeded, "tags changed"
		result.Undo = c.undo(reversal{tags: c.tags.inverse()}, live)
	}
	return result
}

func shortfall(live *types.Service) []string {
	if live.RunningCount >= live.DesiredCount {
		return nil
	}
	return []string{fmt.Sprintf("only %d of %d tasks are running", live.RunningCount, live.DesiredCount)}
}

// joined is the way back from a rollout that somebody else, or an earlier run, started.
func (c *change) joined(live *types.Service) reversal {
	return reversal{revision: rollout.LastGood(live, rollout.MarkOf(live).Primary), tags: c.tags.inverse()}
}
