package awsapi

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/cloud/pace"
)

// Lag is how far a read is allowed to be behind a write. ECS names no bound.
const Lag = 4 * time.Second

// LookFor repeats a look every second until it finds something or fails. It believes that there is
// nothing to find only from a look that began once patience had run out.
func LookFor(ctx context.Context, patience time.Duration, look func() (bool, error)) (bool, error) {
	for deadline := time.Now().Add(patience); ; {
		last := !time.Now().Before(deadline)
		if found, err := look(); found || err != nil || last {
			return found, err
		}
		if err := pace.Sleep(ctx, time.Second); err != nil {
			return false, err
		}
	}
}
