// Package awsretry repeats the AWS reads that are made outside a run, where no screen shows a wait.
package awsretry

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

const (
	deadline     = 30 * time.Second
	firstDelay   = 200 * time.Millisecond
	longestDelay = 5 * time.Second
	// A throttle always passes, so it is waited out for some two minutes. Other faults may not.
	throttledTries = 30
	faultyTries    = 4
)

// Read calls read until it succeeds, fails for good, or has failed too often. Each try has a deadline.
func Read[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	throttles, faults := 0, 0
	for delay := firstDelay; ; delay = min(2*delay, longestDelay) {
		try, cancel := context.WithTimeout(ctx, deadline)
		value, err := read(try)
		cancel()
		switch {
		case err == nil || ctx.Err() != nil:
			return value, err
		case retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool():
			throttles++
		case errors.Is(err, context.DeadlineExceeded), passing(err):
			faults++
		default:
			return value, err
		}
		if throttles == throttledTries || faults == faultyTries {
			return value, err
		}
		select {
		case <-ctx.Done():
			return value, ctx.Err()
		case <-time.After(delay/2 + rand.N(delay/2)):
		}
	}
}

func passing(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) || retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool()
}
