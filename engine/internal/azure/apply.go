package azure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/azure/armapi"
	"github.com/slipway/slipway/engine/internal/azure/merge"
	"github.com/slipway/slipway/engine/internal/step"
)

// mostSetbacks is how often a write may go wrong in a way that more writes are unlikely to mend.
const mostSetbacks = 5

// An agreement is what the operator confirmed.
type agreement struct {
	goal    merge.Goal
	changes []event.Change
	existed bool
	// idle means that the plan found nothing to do.
	idle bool
	// undoes names the write that a rollback takes back.
	undoes string
}

// A convergence is one try at making a resource what its goal says.
type convergence struct {
	*resource
	agreement
	env    step.Env
	sub    *subscription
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
	c.memo.resource, c.memo.undoes = r.id.Key(), agreed.undoes
	r.cloud.converging.Store(r.id.Key(), c)
	defer r.cloud.converging.CompareAndDelete(r.id.Key(), c)
	final, err := c.run(ctx)
	if armapi.MeaningOf(err) == armapi.SignedOut && !errors.Is(err, step.ErrLostSight) {
		err = fmt.Errorf("%w: %w", step.ErrLostSight, err)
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
	state := live.State()
	if state != armapi.Succeeded || len(c.states.last) > 0 {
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
	op, err := c.send(live, merged)
	releaseReferences()
	switch {
	case err == nil:
		return c.follow(ctx, op)
	case leavesDoubt(err):
		return c.lookAfterDoubt(ctx, err)
	}
	return nil, c.explain(err, merged)
}

// send makes one attempt at the write, with its intent on disk first.
func (c *convergence) send(live armapi.Doc, merged *merge.Result) (op *armapi.Operation, err error) {
	abortable, name := c.env.Abortable(), c.putName()
	what := summarize(merged)
	c.env.Emit(&event.Phase{Phase: event.PhaseWriting, Detail: strings.TrimSuffix(c.id.Label()+": "+what, ": ")})
	if err := c.env.Read(abortable, step.Op{Name: name, Budget: c.sub.networkWrites}, func(context.Context) error { return nil }); err != nil {
		return nil, err
	}
	intent, sent := c.memo.intending(merged.Delta), false
	err = c.env.Write(abortable, step.Write{
		Op:     step.Op{Name: name, Budget: c.sub.writes, Attempts: 1},
		Intent: intent.encode(),
		Send: func(ctx context.Context) (err error) {
			sent = true
			c.inFlight.Store(true)
			op, err = c.sub.client.Put(ctx, c.id, live, merged.Body)
			return asRetry(name, err)
		},
	})
	switch {
	case !sent:
		return nil, err
	case err == nil:
		intent.sent = accepted
		c.writes++
	case !leavesDoubt(err) && armapi.MeaningOf(err) != armapi.None:
		c.env.Remember(c.memo.encode()) // refused, so there is nothing of it to resume or to undo
		return nil, err
	}
	c.remember(intent)
	if c.wrote == "" {
		c.wrote = what
	}
	c.warnOfSurprises(merged.Changes)
	return op, err
}

func (c *convergence) putName() string { return "PUT " + c.id.Label() }

func (c *convergence) remember(m memo) {
	c.memo = m
	c.env.Remember(m.encode())
}

// leavesDoubt reports whether a write that failed this way may have landed.
func leavesDoubt(err error) bool {
	retry, ok := errors.AsType[*step.Retry](err)
	return ok && retry.Reason == event.ReasonTransient
}

// explain adds to a refusal what the operator cannot see in it.
func (c *convergence) explain(err error, merged *merge.Result) error {
	fault, ok := errors.AsType[*armapi.Error](err)
	if !ok || errors.As(err, new(*step.Retry)) {
		return err
	}
	if objection := merged.Objection(fault.Message); objection != "" && fault.Meaning == armapi.Refused {
		err = fmt.Errorf("%w; %s", err, objection)
	}
	return fmt.Errorf("the write to %s was refused: %w", c.id.Label(), err)
}

// warnOfSurprises names what a write replaced that the plan did not show.
func (c *convergence) warnOfSurprises(changes []event.Change) {
	warn := func(warning string) {
		if !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
	if c.idle {
		warn(c.id.Label() + " had nothing to do in the plan, but has changed since and was written")
	}
	shown := map[string]*string{}
	for _, change := range c.changes {
		shown[change.Path] = change.From
	}
	for _, change := range changes {
		if from := shown[change.Path]; change.From != nil && (from == nil || *from != *change.From) {
			warn(fmt.Sprintf("%s had become %s since the plan, and was overwritten", change.Path, *change.From))
		}
	}
}

// result reports the try. final is nil unless the goal was reached.
func (c *convergence) result(final *merge.Result) step.Result {
	result := step.Result{Warnings: c.warnings}
	wrote := c.memo.sent.possibly()
	if final == nil {
		if wrote {
			result.Lasting = c.id.Label() + " may hold the write that was sent"
		}
		return result
	}
	result.Verdict, result.Warnings = event.Unchanged, append(result.Warnings, final.Left...)
	if wrote || c.undoes != "" {
		done := c.memo
		done.sent = landed
		c.remember(done)
	}
	if !wrote {
		return result
	}
	result.Verdict, result.Lasting = event.Succeeded, c.id.Label()+" was changed"
	what := c.wrote
	if !c.existed {
		result.Lasting, what = c.id.Label()+" was created", strings.TrimSuffix("created with "+what, " with ")
	}
	switch {
	case c.rounds == 0 && c.writes == 0:
		result.Detail = "the interrupted write had landed"
	case what == "":
		result.Detail = "repaired in " + merge.Count(max(c.writes, 1), "write")
	default:
		result.Detail = what + " in " + merge.Count(max(c.writes, 1), "write")
	}
	if step.Aborted(c.env) {
		result.Warnings = append(result.Warnings, "the abort came too late: Azure cannot cancel a write, and this one landed")
	}
	return result
}
