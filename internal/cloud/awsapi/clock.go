package awsapi

import (
	"context"
	"sync"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"
)

// A serverClock tells AWS's time, from the Date headers of its replies. The zero value tells ours.
type serverClock struct {
	mu sync.Mutex
	// date was AWS's time, or a little before it, when ours was at.
	date, at time.Time
}

func (c *serverClock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.at.IsZero() {
		return time.Now()
	}
	return c.date.Add(time.Since(c.at))
}

// set takes the Date of a reply that has just arrived. A Date has whole seconds, so one that is
// slightly behind the estimate is less exact than the estimate.
func (c *serverClock) set(date time.Time) {
	const precision = 2 * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	behind := c.date.Add(time.Since(c.at)).Sub(date)
	if c.at.IsZero() || behind < 0 || behind > precision {
		c.date, c.at = date, time.Now()
	}
}

// readDates is an SDK option that sets the clock from each reply.
func (c *serverClock) readDates(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("slipway:ServerClock",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleInitialize(ctx, in)
			if date, dated := awsmiddleware.GetServerTime(metadata); dated {
				c.set(date)
			}
			return out, metadata, err
		}), middleware.Before)
}

// Now returns the time by ECS's clock: the only one that ECS's timestamps may be compared with. It
// can be a second slow.
func (s *Session) Now() time.Time { return s.clock.now() }
