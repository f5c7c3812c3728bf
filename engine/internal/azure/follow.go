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
	"github.com/slipway/slipway/internal/cloud/pace"
)

// errAgain starts the next round at once.
var errAgain = errors.New("read and merge again")

// follow watches an accepted write to its end, abort or not. The resource shows success long
// before the operation may be asked; the operation is what explains anything else.
func (c *convergence) follow(ctx context.Context, op *armapi.Operation) (*merge.Result, error) {
	c.states.report(c.id, op.State)
	watch, since := c.startWatch(), time.Now()
	// Once op is nil it has nothing more to tell, and the resource alone decides.
	for hurry := !op.State.Busy(); ; hurry = false {
		live, err := watch(ctx, hurry)
		if final := c.reached(live); final != nil || err != nil {
			return final, err
		}
		if op == nil {
			if state := live.State(); !state.Busy() && (live != nil || c.existed || time.Since(since) > replicationTime) {
				return nil, c.didNotHold(live)
			}
			continue
		}
		if time.Now().Before(op.Due) {
			continue
		}
		over, failure := c.ask(ctx, op)
		if failure != nil {
			return nil, c.operationFailed(failure)
		}
		if over {
			op = nil
		}
	}
}

// startWatch announces that the step follows a write, and returns what takes each look at it: at
// once if hurried, else when the next is due.
func (c *convergence) startWatch() func(ctx context.Context, hurry bool) (armapi.Doc, error) {
	c.env.Emit(&event.Phase{Phase: event.PhaseProvisioning, Detail: "waiting for " + c.id.Label() + " to reach Succeeded"})
	since, told := time.Now(), false
	return func(ctx context.Context, hurry bool) (armapi.Doc, error) {
		if !hurry {
			if err := c.sub.AwaitPoll(ctx, time.Since(since)); err != nil {
				return nil, err
			}
		}
		if !told && step.Aborted(c.env) {
			told = true
			c.env.Emit(&event.Phase{Phase: event.PhaseAborting, Detail: "Azure cannot cancel the write to " + c.id.Label() + "; following it to its end"})
		}
		live, err := c.get(ctx, c.env, c.id)
		if err != nil && ctx.Err() == nil {
			return nil, fmt.Errorf("%w, and Azure carries on with the write: %w", cloud.ErrNoAccess, err)
		}
		c.states.report(c.id, live.State())
		return live, err
	}
}

// ask polls the operation once. It is over when it has ended, and also when it cannot be asked: its
// record expires, a role on one resource may not read it, and its URL may name another host.
func (c *convergence) ask(ctx context.Context, op *armapi.Operation) (over bool, failure *armapi.Error) {
	const name = "GET operation"
	if c.sub.Polls.Wait(ctx, pace.Waiter{}) != nil {
		return false, nil
	}
	err := c.env.Read(ctx, cloud.Op{Name: name, Budget: c.sub.Reads, Attempts: 3}, func(ctx context.Context) (err error) {
		over, failure, err = c.sub.Client.Poll(ctx, op)
		return armapi.AsRetry(name, err)
	})
	return over || err != nil && armapi.MeaningOf(err) != armapi.Throttled, failure
}

// operationFailed treats an operation's error like a refusal's, except that a fault inside Azure
// is not tried without end, nor twice in a repair.
func (c *convergence) operationFailed(failure *armapi.Error) error {
	c.writeIsOver()
	err := armapi.AsRetry(c.putName(), failure)
	if failure.Meaning == armapi.Throttled {
		c.sub.Writes.Throttled(failure.After)
	}
	switch {
	case failure.Meaning == armapi.DependencyFailed, errors.As(err, new(*cloud.Retry)) && (failure.Meaning != armapi.Transient || !c.repairing && !c.setback()):
		return err
	case c.repairing:
		return fmt.Errorf("%s was Failed, and writing it again did not repair it: %w", c.id.Label(), failure)
	}
	return fmt.Errorf("the write to %s ended Failed: %w", c.id.Label(), failure)
}

// writeIsOver notes that a resumed run has no operation of this one's to report.
func (c *convergence) writeIsOver() {
	over := c.memo
	over.sent = maybe
	c.remember(over)
}

// didNotHold explains a resource that has settled, after a write, as other than was asked.
func (c *convergence) didNotHold(live armapi.Doc) error {
	c.writeIsOver()
	if state := live.State(); state != armapi.Succeeded {
		// With no error to go by, the one write that repairs is all that is worth trying.
		if c.repairing || live == nil {
			return fmt.Errorf("%s is %s after slipway's write, and Azure gave no reason; see its activity log", c.id.Label(), state)
		}
		c.repairing = true
		return &cloud.Retry{Reason: event.ReasonTransient, Detail: fmt.Sprintf("%s is %s; writing it once more", c.id.Label(), state)}
	}
	if merged, err := c.goal(live); err == nil && c.setback() {
		return fmt.Errorf("%s did not keep %s, and %s still differs; something else keeps changing it, see its activity log",
			c.id.Label(), merge.Count(c.writes, "write"), merged.Changes[0].Path)
	}
	return &cloud.Retry{Reason: event.ReasonConflict, Detail: c.id.Label() + " was overwritten by somebody else; merging again"}
}

// settle watches a write of which there is no operation to ask, until the resource is at rest.
func (c *convergence) settle(ctx context.Context) (armapi.Doc, error) {
	c.inFlight.Store(true)
	defer c.inFlight.Store(false)
	// A creation that landed can read as missing at first. Unlike follow, this cannot know that it did.
	const mayBeHidden = 5 * time.Second
	watch, since := c.startWatch(), time.Now()
	for hurry := true; ; hurry = false {
		live, err := watch(ctx, hurry)
		if hidden := live == nil && !c.existed && time.Since(since) < mayBeHidden; err != nil || !live.State().Busy() && !hidden {
			return live, err
		}
	}
}

// lookAfterDoubt finds out what became of a write that got no clear answer. An abort does not cut
// that short, or the verdict would be a guess.
func (c *convergence) lookAfterDoubt(ctx context.Context, doubt error) (*merge.Result, error) {
	retry, _ := errors.AsType[*cloud.Retry](doubt)
	if err := c.backoff(ctx, retry); err != nil {
		return nil, err
	}
	live, err := c.settle(ctx)
	if final := c.reached(live); final != nil || err != nil {
		return final, err
	}
	return nil, errAgain
}

// rejoin finds out how the write of an interrupted try ended. With no result and no error, the
// write did not hold and is still to be made.
func (c *convergence) rejoin(ctx context.Context) (*merge.Result, error) {
	live, err := c.settle(ctx)
	if final := c.reached(live); final != nil || err != nil {
		return final, err
	}
	if merged, _ := c.goal(live); c.memo.sent == accepted && live.State() == armapi.Failed && merged != nil && len(merged.Changes) == 0 {
		c.writeIsOver()
		return nil, fmt.Errorf("the interrupted write left %s Failed; its activity log says why, and another deploy writes it once to repair it", c.id.Label())
	}
	return nil, nil
}
