package pace

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"time"
)

const (
	firstDelay   = 400 * time.Millisecond
	longestDelay = 15 * time.Second
)

// Delay returns the wait after a failed attempt, counted from 1: between half and all of a ceiling
// that doubles each time. The jitter derives from who waits and from the clock, so processes that
// collided drift apart, while a run in simulated time gets the same delays again.
func Delay(who string, attempt int) time.Duration {
	ceiling := min(firstDelay<<min(max(attempt, 1)-1, 10), longestDelay)
	name := fnv.New64a()
	name.Write([]byte(who))
	jitter := rand.New(rand.NewPCG(name.Sum64(), uint64(time.Now().UnixNano())))
	return (ceiling/2 + time.Duration(jitter.Int64N(int64(ceiling/2)))).Round(time.Millisecond)
}

// Sleep waits for d, or returns the cause with which ctx ended.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
