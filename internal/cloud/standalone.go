package cloud

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud/pace"
)

const (
	// callDeadline bounds one attempt: neither SDK has a limit of its own.
	callDeadline = 30 * time.Second
	// A throttle always passes, so it is waited out for some five minutes. Other faults may not.
	maxThrottles = 30
	maxFaults    = 7
	// maxRetryAfter is the longest pause that is taken without a screen to show it.
	maxRetryAfter = 2 * time.Minute
)

// Standalone is the Reader for calls outside a run, such as those of init and look-ups. No screen
// shows its waits and no step's timeout ends them, so it gives up by itself.
type Standalone struct{}

// Read implements Reader.
func (Standalone) Read(ctx context.Context, op Op, call Call) error {
	throttles, faults := 0, 0
	for attempt := 1; ; attempt++ {
		if op.Budget != nil {
			if err := op.Budget.Wait(ctx, pace.Waiter{}); err != nil {
				return err
			}
		}
		retry, err := Attempt(ctx, op, call)
		if retry == nil || attempt == op.Attempts {
			return err
		}
		if retry.Reason == event.ReasonThrottled {
			throttles++
		} else {
			faults++
		}
		switch {
		case retry.After > maxRetryAfter:
			return fmt.Errorf("%w; try again in %s", err, retry.After.Round(time.Second))
		case throttles == maxThrottles, faults == maxFaults:
			return fmt.Errorf("gave up after %d attempts: %w", attempt, err)
		}
		if err := pace.Sleep(ctx, max(retry.After, pace.Delay(op.Name, attempt))); err != nil {
			return err
		}
	}
}

// Attempt makes a call once, under a deadline, and empties op's budget if it is throttled. retry is
// set, and err wraps it, if the fault will pass.
func Attempt(ctx context.Context, op Op, call Call) (retry *Retry, err error) {
	bounded, cancel := context.WithTimeout(ctx, callDeadline)
	defer cancel()
	switch err = call(bounded); {
	case err == nil:
		return nil, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.As(err, &retry):
		if retry.Reason == event.ReasonThrottled && op.Budget != nil {
			op.Budget.Throttled(retry.After)
		}
		return retry, err
	case bounded.Err() != nil:
		retry = &Retry{Reason: event.ReasonTransient, Detail: op.Name + " got no reply in " + callDeadline.String()}
		return retry, retry
	}
	return nil, err
}
