package worker

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/pace"
)

func run(t *testing.T, w *Worker, timeout time.Duration, call func(context.Context) error) error {
	_, err := w.Run(t.Context(), timeout, func(ctx context.Context, _ step.Env) (step.Result, error) {
		return step.Result{}, call(ctx)
	})
	return err
}

var lostReply = &cloud.Retry{Reason: event.ReasonTransient, Detail: "connection reset"}

func TestAWriteIsJournaledThenLookedForBeforeItIsResent(t *testing.T) {
	for name, c := range map[string]struct {
		landed, abort bool
		want          []string
		err           error
	}{
		"it landed":               {landed: true, want: []string{"intent", "send", "look"}},
		"it did not":              {want: []string{"intent", "send", "look", "intent", "send"}},
		"it landed, and aborted":  {landed: true, abort: true, want: []string{"intent", "send", "look"}},
		"it did not, and aborted": {abort: true, want: []string{"intent", "send", "look", "look"}, err: step.ErrAborted},
	} {
		synctest.Test(t, func(t *testing.T) {
			var did []string
			w := New(Config{Record: func(string, step.Memo) error { did = append(did, "intent"); return nil }})
			err := run(t, w, time.Minute, func(context.Context) error {
				return w.Write(w.Abortable(), step.Write{
					Op: cloud.Op{Name: "Update"},
					Send: func(ctx context.Context) error {
						if did = append(did, "send"); len(did) > 2 {
							return nil
						}
						if c.abort {
							w.Abort()
						}
						return errors.Join(ctx.Err(), lostReply)
					},
					Landed: func(ctx context.Context) (bool, error) {
						did = append(did, "look")
						return c.landed, ctx.Err()
					},
				})
			})
			if !slices.Equal(did, c.want) || !errors.Is(err, c.err) {
				t.Errorf("%s: did %v and ended with %v", name, did, err)
			}
		})
	}
}

func TestAWriteThatCannotBeJournaledIsNotSent(t *testing.T) {
	full := errors.New("disk full")
	w := New(Config{Record: func(string, step.Memo) error { return full }})
	err := run(t, w, 0, func(ctx context.Context) error {
		return w.Write(ctx, step.Write{Send: func(context.Context) error { t.Error("sent"); return nil }})
	})
	if !errors.Is(err, full) {
		t.Error(err)
	}
}

func TestTheTimeoutLeavesOutQueuing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lanes pace.Lanes
		_ = lanes.Get("family").Enter(t.Context(), 0, nil)
		time.AfterFunc(time.Hour, lanes.Get("family").Leave)
		w, start := New(Config{Lanes: &lanes}), time.Now()
		err := run(t, w, time.Minute, func(ctx context.Context) error {
			return w.Lane(ctx, "family", "family", func(ctx context.Context) error { return pace.Sleep(ctx, 2*time.Hour) })
		})
		if _, ok := errors.AsType[Timeout](err); !ok || time.Since(start) != time.Hour+time.Minute {
			t.Errorf("%v after %s", err, time.Since(start))
		}
	})
}

func TestTryNowCutsOnlyOurOwnBackoff(t *testing.T) {
	for after, want := range map[time.Duration]time.Duration{0: time.Millisecond, 90 * time.Second: 90 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			w, start := New(Config{}), time.Now()
			time.AfterFunc(time.Millisecond, func() {
				if waiting, err := w.TryNow(); !waiting || (err != nil) != (after > 0) {
					t.Errorf("TryNow = %v, %v", waiting, err)
				}
			})
			if err := w.Backoff(t.Context(), 5, &cloud.Retry{After: after}); err != nil || time.Since(start) != want {
				t.Errorf("%v after %s, want %s", err, time.Since(start), want)
			}
		})
	}
}

func TestPlanningGivesUpOnACloudThatNeverAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backoffs := 0
		w := New(Config{Send: func(event.Event) { backoffs++ }})
		err := w.Read(t.Context(), cloud.Op{Name: "Describe"}, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		if err == nil || err.Error() != "gave up after 7 attempts: Describe got no reply in 30s" || backoffs != 6 {
			t.Errorf("%v, after %d backoffs", err, backoffs)
		}
	})
}

func TestTheGuardOfAWriteComesAfterEveryWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var budgets pace.Budgets
		budget := budgets.Get(pace.Limit{Name: "writes", Burst: 1, PerSecond: 0.1})
		budget.Throttled(0)
		var guarded time.Time
		attempts, w := 0, New(Config{})
		err := run(t, w, 0, func(ctx context.Context) error {
			return w.Write(ctx, step.Write{
				Op: cloud.Op{Name: "Update", Budget: budget},
				Prepare: func(context.Context) (step.Memo, error) {
					guarded = time.Now()
					return nil, nil
				},
				Send: func(context.Context) error {
					if waited := time.Since(guarded); waited > 0 {
						t.Errorf("sent %s after the guard", waited)
					}
					if attempts++; attempts < 3 {
						return &cloud.Retry{Reason: event.ReasonThrottled}
					}
					return nil
				},
			})
		})
		if err != nil || attempts != 3 {
			t.Errorf("%v after %d attempts", err, attempts)
		}
	})
}
