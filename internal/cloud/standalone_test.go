package cloud

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/engine/event"
)

func TestStandaloneGivesUpByItself(t *testing.T) {
	for name, c := range map[string]struct {
		fault    error
		op       Op
		attempts int
		atLeast  time.Duration
	}{
		"refusal":          {fault: errors.New("denied"), attempts: 1},
		"transient":        {fault: &Retry{Reason: event.ReasonTransient}, attempts: 7},
		"throttle":         {fault: &Retry{Reason: event.ReasonThrottled}, attempts: 30, atLeast: 2 * time.Minute},
		"named wait":       {fault: &Retry{Reason: event.ReasonTransient, After: time.Minute}, attempts: 7, atLeast: 6 * time.Minute},
		"very long wait":   {fault: &Retry{Reason: event.ReasonThrottled, After: time.Hour}, attempts: 1},
		"the op's own cap": {fault: &Retry{Reason: event.ReasonTransient}, op: Op{Attempts: 2}, attempts: 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts, start := 0, time.Now()
			err := Standalone{}.Read(t.Context(), c.op, func(context.Context) error {
				attempts++
				return c.fault
			})
			if !errors.Is(err, c.fault) || attempts != c.attempts || time.Since(start) < c.atLeast {
				t.Errorf("%s: got %v after %d attempts and %s", name, err, attempts, time.Since(start))
			}
		})
	}
}
