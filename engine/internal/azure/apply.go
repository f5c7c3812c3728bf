package azure

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/azure/merge"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/armapi"
)

// mostSetbacks is how often a write may go wrong in a way that more writes are unlikely to mend.
const mostSetbacks = 5

// An agreement is what the operator confirmed.
type agreement struct {
	goal    merge.Goal
	changes []event.Change
	existed bool
	// idle means that the plan found nothing to do, so that neither a confirmation nor a gate
	// stood before the step. It then writes only to finish what an interrupted try had begun.
	idle bool
	// undoes names the write that a rollback takes back.
	undoes string
}

// A convergence is one try at making a resource what its goal says.
type convergence struct {
	*resource
	agreement
	env    step.Env
	sub    *armapi.Subscription
	states states
	memo   memo

	// rounds counts the backoffs, and setbacks those of them that mostSetbacks bounds.
	rounds, setbacks int
	// writes counts the accepted writes, and wrote says what they were for.
	writes int
	wrote  string
	// repairing is set if the resource was broken before this try touched it.
	repairing bool
	warnings  []string
}

func (r *resource) apply(ctx context.Context, env step.Env, agreed agreement) (step.Result, error) {
	sub, err := r.subscriptionOf(r.id)
	if err != nil {
		return step.Result{}, err
	}
	c := &convergence{resource: r, agreement: agreed, env: env, sub: sub, states: newStates(env), memo: readMemo(env.Earlier())}
	c.memo.resource, c.memo.endpoint, c.memo.undoes = r.id.Key(), sub.Endpoint, agreed.undoes
	r.cloud.converging.Store(r.id.Key(), c)
	defer r.cloud.converging.CompareAndDelete(r.id.Key(), c)
	final, err := c.run(ctx)
	if c.memo.sent.possibly() {
		err = env.LastRead(err, func(ctx context.Context) bool {
			live, readErr := c.get(ctx, env, c.id)
			if readErr == nil {
				final = c.reached(live)
			}
			return final != nil
		})
	}
	if final != nil && c.undoes != "" && len(final.Left) > 0 && !c.memo.sent.possibly() {
		final, err = nil, nothingLeft(c.undoes, final)
	}
	if armapi.MeaningOf(err) == armapi.SignedOut && !errors.Is(err, cloud.ErrNoAccess) {
		err = fmt.Errorf("%w: %w", cloud.ErrNoAccess, err)
	}
	return c.result(final), err
}

// run returns the merge of the read that proved the goal reached.
func (c *convergence) run(ctx context.Context) (final *merge.Result, err error) {
	if c.memo.sent.possibly() {
		if final, err = c.rejoin(ctx); final != nil || err != nil {
			return final, err
		}
	} else if c.idle {
		// With nothing to write there is no reason to queue.
		live, err := c.get(c.env.Abortable(), c.env, c.id)
		if final = c.reached(live); final != nil || err != nil {
			return final, err
		}
	}
	root := c.id.Root()
	err = c.env.Lane(c.env.Abortable(), root.Key(), root.Label(), func(context.Context) error {
		for final == nil && err == nil {
			if final, err = c.round(ctx); err != nil {
				err = c.recoverFrom(err)
			}
		}
		return err
	})
	return final, err
}

// reached returns the merge of live if that one read shows both Succeeded and all that was asked for.
func (c *convergence) reached(live armapi.Doc) *merge.Result {
	if live.State() != armapi.Succeeded {
		return nil
	}
	merged, err := c.goal(live)
	if err != nil || len(merged.Changes) > 0 {
		return nil
	}
	return merged
}

// round reads, merges and writes once. It returns the final merge, or what stands in the way. No
// body outlives its round, so a new etag never goes with an old body.
func (c *convergence) round(ctx context.Context) (*merge.Result, error) {
	abortable := c.env.Abortable()
	c.env.Emit(&event.Phase{Phase: event.PhaseChecking, Detail: "reading " + c.id.Label()})
	live, err := c.get(abortable, c.env, c.id)
	if err != nil {
		return nil, err
	}
	state, readAt := live.State(), time.Now()
	if state != armapi.Succeeded || c.states.last[c.id.Key()] != "" {
		c.states.report(c.id, state)
	}
	switch {
	case state.Busy():
		return nil, &blocked{c.id, state}
	case live == nil && c.existed:
		return nil, fmt.Errorf("%s was deleted after the plan; plan again to see what creating it would do", c.id.Label())
	}
	merged, err := c.goal(live)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s has changed since the plan: %w", c.id.Label(), err)
	case state == armapi.Succeeded && len(merged.Changes) == 0:
		return merged, nil
	case c.idle && !c.memo.sent.possibly():
		return nil, c.unplanned(state, merged)
	case !c.memo.sent.possibly():
		c.repairing = state.Broken()
	}

	references := merge.References(c.id.Kind, merged.Body)
	releaseTarget, releaseReferences, err := c.cloud.claims.take(abortable, c.id, references, func(id armapi.ID) {
		c.env.Emit(&event.Phase{Phase: event.PhaseLane, Detail: id.Label() + " is busy, 1 ahead", Ahead: 1})
	})
	if err != nil {
		return nil, err
	}
	defer releaseTarget()
	defer releaseReferences()
	if err := c.checkSettled(abortable, state, references); err != nil {
		return nil, err
	}
	defer c.inFlight.Store(false)
	op, err := c.send(live, readAt, merged)
	releaseReferences()
	switch {
	case err == nil:
		return c.follow(ctx, op)
	case leavesDoubt(err):
		return c.lookAfterDoubt(ctx, err)
	}
	return nil, c.explain(err, merged)
}
