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
	length time.Duration
	due    time.Time
	left   time.Duration
	pauses int
}

// startClock returns nil, a clock that never expires, for a timeout of 0.
func startClock(timeout time.Duration, expire func(after time.Duration)) *clock {
	if timeout == 0 {
		return nil
	}
	c := &clock{length: timeout, due: time.Now().Add(timeout)}
	c.timer = time.AfterFunc(timeout, func() {
		c.mu.Lock()
		length := c.length
		c.mu.Unlock()
		expire(length)
	})
	return c
}

// extend adds to the time that is left.
func (c *clock) extend(by time.Duration) {
	if c == nil || by == 0 {
		return
	}
	defer c.pause()()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.length += by
	c.left += by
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
