package azure

import (
	"cmp"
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

// send makes one attempt at the write, with its intent on disk first. live was read at readAt.
func (c *convergence) send(live armapi.Doc, readAt time.Time, merged *merge.Result) (op *armapi.Operation, err error) {
	abortable, name := c.env.Abortable(), c.putName()
	what := cmp.Or(summarize(merged), "repair")
	if live == nil {
		what = c.summarizeNew(merged)
	}
	c.env.Emit(&event.Phase{Phase: event.PhaseWriting, Detail: what})
	if err := c.env.Read(abortable, cloud.Op{Name: name, Budget: c.sub.NetworkWrites}, func(context.Context) error { return nil }); err != nil {
		return nil, err
	}
	intent, sent := c.memo.intending(merged.Delta), false
	err = c.env.Write(abortable, step.Write{
		Op:      cloud.Op{Name: name, Budget: c.sub.Writes, Attempts: 1},
		Prepare: func(ctx context.Context) (step.Memo, error) { return intent.encode(), c.checkFresh(ctx, live, readAt) },
		Send: func(ctx context.Context) (err error) {
			sent = true
			c.inFlight.Store(true)
			op, err = c.sub.Client.Put(ctx, c.id, live, merged.Body)
			return armapi.AsRetry(name, err)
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
	c.wrote = cmp.Or(c.wrote, what)
	c.warnOfSurprises(merged.Changes)
	return op, err
}

// checkFresh reads again if the write has had to wait. Azure does not document its preconditions for
// every kind, so they are left to guard a moment, and not the minutes of a throttle.
func (c *convergence) checkFresh(ctx context.Context, live armapi.Doc, readAt time.Time) error {
	const fresh = 2 * time.Second
	if time.Since(readAt) < fresh {
		return nil
	}
	now, err := c.get(ctx, c.env, c.id)
	if err == nil && now.Text("etag") != live.Text("etag") {
		return errAgain
	}
	return err
}

func (c *convergence) putName() string { return "PUT " + c.id.Label() }

func (c *convergence) remember(m memo) {
	c.memo = m
	c.env.Remember(m.encode())
}

// leavesDoubt reports whether a write that failed this way may have landed.
func leavesDoubt(err error) bool {
	retry, ok := errors.AsType[*cloud.Retry](err)
	return ok && retry.Reason == event.ReasonTransient
}

// explain adds to a refusal what the operator cannot see in it.
func (c *convergence) explain(err error, merged *merge.Result) error {
	fault, ok := errors.AsType[*armapi.Error](err)
	if !ok || errors.As(err, new(*cloud.Retry)) {
		return err
	}
	if objection := merged.Objection(fault.Message); objection != "" && fault.Meaning == armapi.Refused {
		err = fmt.Errorf("%w; %s", err, objection)
	}
	return fmt.Errorf("the write to %s was refused: %w", c.id.Label(), err)
}
