package scope

import (
	"context"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/stamp"
)

// sharedLockRead is how long steps share a read of their cluster's lock that guards no write.
const sharedLockRead = 5 * time.Second

// ServiceLock returns the lock on a service that ReadService has read, or nil.
func (s *Scope) ServiceLock(live *types.Service) *stamp.Lock {
	if !rollout.Active(live) {
		return nil
	}
	return stamp.LockIn(awsapi.TagValues(live.Tags), s.Session.Now())
}

// ClusterLock returns the lock on the step's cluster, as it was at most maxAge ago. It is nil if
// there is none, or if it cannot be read.
func (s *Scope) ClusterLock(ctx context.Context, r step.Reader, maxAge time.Duration) *stamp.Lock {
	tags := s.Session.ClusterTags(ctx, r, s.Cluster(), maxAge)
	lock := stamp.LockIn(awsapi.TagValues(tags), s.Session.Now())
	if lock != nil {
		lock.Cluster = path.Base(s.Cluster())
	}
	return lock
}

// Locks returns those that hold for a service, its own first. live may be nil.
func (s *Scope) Locks(ctx context.Context, r step.Reader, live *types.Service) (locks []stamp.Lock) {
	for _, lock := range []*stamp.Lock{s.ServiceLock(live), s.ClusterLock(ctx, r, sharedLockRead)} {
		if lock != nil {
			locks = append(locks, *lock)
		}
	}
	return locks
}
