package worker

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/pace"
)

// A backoff is a wait that the operator can see.
type backoff struct {
	until    time.Time
	mandated bool
	cut      context.CancelFunc
}

// Backoff implements step.Reader.
func (w *Worker) Backoff(ctx context.Context, attempt int, why *cloud.Retry) error {
	return w.sitOut(ctx, attempt, why, false)
}

func (w *Worker) sitOut(ctx context.Context, attempt int, why *cloud.Retry, quiet bool) error {
	delay := cmp.Or(why.After, why.Poll, pace.Delay(w.Step, attempt))
	if quiet {
		return pace.Sleep(ctx, delay)
	}
	wait, cut := context.WithCancel(ctx)
	defer cut()
	current := &backoff{until: time.Now().Add(delay), mandated: why.After > 0, cut: cut}
	w.mu.Lock()
	w.backoff = current
	w.mu.Unlock()
	w.Emit(&event.Backoff{
		Attempt: attempt, DelayMS: delay.Milliseconds(), Reason: why.Reason, Detail: why.Detail, Mandated: current.mandated,
	})
	_ = pace.Sleep(wait, delay)
	w.mu.Lock()
	if w.backoff == current {
		w.backoff = nil
	}
	w.mu.Unlock()
	if ctx.Err() == nil && wait.Err() != nil {
		w.restorePhase()
	}
	return context.Cause(ctx)
}

// TryNow cuts short the backoff that the step is in. It reports false if there is none.
func (w *Worker) TryNow() (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.backoff == nil:
		return false, nil
	case w.backoff.mandated:
		left := time.Until(w.backoff.until).Round(time.Second)
		return true, fmt.Errorf("the server asked for this wait, and would refuse an earlier try; %s to go", left)
	}
	w.backoff.cut()
	return true, nil
}
