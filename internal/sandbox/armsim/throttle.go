package armsim

import (
	"net/http"
	"time"

	"golang.org/x/time/rate"
)

type subscription struct {
	groups map[string]bool
	// arm holds a bucket for reads, writes and deletes, and network the provider's for the first two.
	arm, network map[string]*rate.Limiter
	// A call between throttledAt and throttledUntil is refused, whatever the buckets hold.
	throttledAt, throttledUntil time.Time
}

func (c *Cloud) subscription(id string) *subscription {
	if c.subscriptions[key(id)] == nil {
		const window = 5 * 60
		networkWrites := rate.NewLimiter(1000.0/window, 1000)
		c.subscriptions[key(id)] = &subscription{
			groups:  map[string]bool{},
			arm:     map[string]*rate.Limiter{"reads": rate.NewLimiter(25, 250), "writes": rate.NewLimiter(10, 200), "deletes": rate.NewLimiter(10, 200)},
			network: map[string]*rate.Limiter{"reads": rate.NewLimiter(10000.0/window, 10000), "writes": networkWrites, "deletes": networkWrites},
		}
	}
	return c.subscriptions[key(id)]
}

func bucketFor(method string) string {
	switch method {
	case http.MethodGet:
		return "reads"
	case http.MethodDelete:
		return "deletes"
	}
	return "writes"
}

// spend takes a call's tokens, or returns the throttle that refuses it.
func (c *Cloud) spend(s *subscription, method string) *Error {
	now, bucket := time.Now(), bucketFor(method)
	switch {
	case now.Before(s.throttledUntil):
		if now.After(s.throttledAt) {
			c.record.EarlyCalls++
		}
		return Throttled(s.throttledUntil.Sub(now))
	case !s.arm[bucket].AllowN(now, 1):
		return Throttled(time.Second)
	case !s.network[bucket].AllowN(now, 1):
		return ProviderThrottled(10 * time.Second)
	}
	return nil
}

func (s *subscription) throttle(wait time.Duration) {
	if now := time.Now(); !now.Before(s.throttledUntil) {
		s.throttledAt, s.throttledUntil = now, now.Add(wait)
	}
}

// Drain empties a subscription's read and write buckets, as another client of the same principal would.
func (c *Cloud) Drain(subscription string) {
	defer c.lock()()
	now := time.Now()
	for _, bucket := range c.subscription(subscription).arm {
		bucket.AllowN(now, int(bucket.TokensAt(now)))
	}
}
