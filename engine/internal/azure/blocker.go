package azure

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/armapi"
	"github.com/slipway/slipway/internal/panics"
	"github.com/slipway/slipway/internal/spec"
)

const (
	// replicationTime is how long a resource that was just created may still read as missing.
	replicationTime = time.Minute
	// repairTime bounds the wait for another step to repair a blocker, since it may be waiting for this one.
	repairTime = 5 * time.Minute
)

// blocked says that a write must wait for a resource: its own, its parent, or one that it refers to.
type blocked struct {
	id    armapi.ID
	state armapi.State
}

func (b *blocked) Error() string {
	if b.state == armapi.Missing {
		return b.id.Label() + " is not visible yet"
	}
	return b.id.Label() + " is " + string(b.state)
}

func brokenBlocker(fact string) error {
	return fmt.Errorf("%s, and Azure refuses writes that depend on it; repair it by deploying it as a step, or with `az resource update`, then retry", fact)
}

// checkSettled returns what Azure would refuse the write for. It also keeps slipway from writing
// into a virtual network that is busy, which could cancel a colleague's operation.
func (c *convergence) checkSettled(ctx context.Context, own armapi.State, references []armapi.ID) error {
	root := c.id.Root()
	if root != c.id {
		references = append(references, root)
	}
	for _, id := range references {
		doc, err := c.get(ctx, c.env, id)
		state := doc.State()
		switch {
		case armapi.MeaningOf(err) == armapi.Forbidden:
			// A role may allow joining what it cannot read. Azure will say if it is busy.
		case err != nil:
			return err
		case state.Broken() && id == root && own.Broken():
			// A subnet's failure shows on its network too, and this write is the repair of both.
		case state != armapi.Succeeded:
			c.states.report(id, state)
			return &blocked{id, state}
		}
	}
	return nil
}

// recoverFrom waits for what ended a round to pass, or returns the error that ends the step.
func (c *convergence) recoverFrom(err error) error {
	ctx := c.env.Abortable()
	if errors.Is(err, errAgain) {
		return context.Cause(ctx)
	}
	if b, ok := errors.AsType[*blocked](err); ok {
		return c.await(ctx, b)
	}
	fault, _ := errors.AsType[*armapi.Error](err)
	meaning := armapi.MeaningOf(err)
	retry, passes := errors.AsType[*cloud.Retry](err)
	switch {
	case meaning == armapi.DependencyFailed:
		id, _ := armapi.ParseID(fault.Blocker)
		if c.batch.byID[id.Key()] == nil || id.Is(c.id) || c.setback() {
			return brokenBlocker(fault.DescribeBlocker())
		}
		retry = &cloud.Retry{Reason: event.ReasonDependencyBusy, Detail: fault.DescribeBlocker()}
	case !passes || errors.Is(err, cloud.ErrNoAccess):
		return err
	case meaning == armapi.MissingReference && c.setback():
		return fmt.Errorf("the write to %s was refused: %w", c.id.Label(), fault)
	}
	if err := c.backoff(ctx, retry); err != nil || fault == nil {
		return err
	}
	// The blocker may be something that the manifest never named. Watching it spares the writes.
	id, known := armapi.ParseID(fault.Blocker)
	if !known {
		return nil
	}
	doc, err := c.get(ctx, c.env, id)
	if err != nil || doc == nil || doc.State() == armapi.Succeeded {
		return context.Cause(ctx)
	}
	c.states.report(id, doc.State())
	return c.await(ctx, &blocked{id, doc.State()})
}

func (c *convergence) backoff(ctx context.Context, why *cloud.Retry) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.rounds++
	return c.env.Backoff(ctx, c.rounds, why)
}

// setback counts one, and reports whether it is the last.
func (c *convergence) setback() bool {
	c.setbacks++
	return c.setbacks >= mostSetbacks
}

// await watches a blocker until it is out of the way, or never will be.
func (c *convergence) await(ctx context.Context, b *blocked) error {
	since := time.Now()
	// Our own resource and its network hold a lock. Anything else is a dependency.
	own, root, reason := b.id.Is(c.id), b.id.Is(c.id.Root()), event.ReasonDependencyBusy
	if own || b.id.Kind == spec.KindVNet && b.state.Busy() {
		reason = event.ReasonConflict
	}
	for attempt := 1; ; attempt++ {
		waited := time.Since(since)
		_, inHand := c.cloud.converging.Load(b.id.Key())
		inHand = inHand || c.batch.byID[b.id.Key()] != nil && waited < time.Second // its step may be just starting
		switch {
		case b.state == armapi.Succeeded, own && !b.state.Busy():
			return nil
		case b.state.Broken() && inHand && !root:
			if waited > repairTime {
				return brokenBlocker(b.Error())
			}
		case b.state.Broken() && root && attempt > 1:
			return nil // the next round judges it, with the subnet's own state in view
		case b.state.Broken():
			return brokenBlocker(b.Error())
		case b.state == armapi.Missing && (c.batch.byID[b.id.Key()] == nil || waited > replicationTime):
			return fmt.Errorf("%s does not exist in resource group %s; create it, then retry", b.id.Label(), b.id.Group)
		}
		delay := min(time.Second<<min(attempt, 5), 30*time.Second)
		if err := c.lookDuring(ctx, attempt, &cloud.Retry{Reason: reason, Detail: b.Error(), Poll: delay}, b, since); err != nil {
			return err
		}
	}
}

// lookDuring sits out one backoff, and cuts it short when the blocker's state changes. Looking
// often within a long backoff keeps both the delay and the log short.
func (c *convergence) lookDuring(ctx context.Context, attempt int, why *cloud.Retry, b *blocked, since time.Time) error {
	waiting, stop := context.WithCancel(ctx)
	var backoff panics.Group
	defer backoff.Wait()
	defer stop()
	backoff.Go(func() {
		defer stop()
		_ = c.env.Backoff(waiting, attempt, why) // the read below reports an ended context
	})
	for was, over := b.state, false; b.state == was && !over; {
		over = c.sub.AwaitPoll(waiting, time.Since(since)) != nil
		doc, err := c.get(ctx, c.env, b.id)
		if err != nil {
			return err
		}
		b.state = doc.State()
		c.states.report(b.id, b.state)
	}
	return nil
}
