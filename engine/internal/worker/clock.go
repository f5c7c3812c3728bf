package worker

import (
	"sync"
	"time"
)

// A clock counts a step's timeout. It stands still while the step queues behind the run's other
// steps: the last of 5,000 registrations waits longer than any sensible timeout.
type clock struct {
	mu     sync.Mutex
	timer  *time.Timer
	due    time.Time
	left   time.Duration
	pauses int
}

// startClock returns nil, a clock that never expires, for a timeout of 0.
func startClock(timeout time.Duration, expire func()) *clock {
	if timeout == 0 {
		return nil
	}
	return &clock{timer: time.AfterFunc(timeout, expire), due: time.Now().Add(timeout)}
}

// pause stops the clock until resume is called, once or more.
func (c *clock) pause() (resume func()) {
	if c == nil {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left = time.Until(c.due)
	}
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.due = time.Now().Add(c.left)
			c.timer.Reset(c.left)
		}
	})
}

func (c *clock) stop() { c.pause() }
