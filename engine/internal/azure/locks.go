package azure

import (
	"context"
	"sync"

	"github.com/slipway/slipway/internal/cloud/armapi"
)

// resourceLocks keeps the run's own writes from colliding where `needs` does not order them: a NIC
// refers to its subnet whether or not the manifest says so. It holds a read-write lock for each
// resource. A write takes all its locks at once, so there can be no deadlock. The zero value is
// ready.
type resourceLocks struct {
	mu   sync.Mutex
	held map[string]*resourceLock
}

type resourceLock struct {
	holders   int
	exclusive bool
	released  chan struct{}
}

// acquire locks target exclusively, and the resources that it refers to in shared mode. It calls
// waiting with each referenced resource that it has to wait for. Both release functions may be called
// more than once.
func (c *resourceLocks) acquire(ctx context.Context, target armapi.ID, references []armapi.ID, waiting func(armapi.ID)) (releaseTarget, releaseReferences func(), err error) {
	var shared []armapi.ID
	for _, id := range references {
		shared = append(shared, id, id.Root()) // a write to a virtual network updates its subnets
	}
	for {
		blocker, released := c.tryAcquire(target, shared)
		if released == nil {
			return sync.OnceFunc(func() { c.release(target) }), sync.OnceFunc(func() { c.release(shared...) }), nil
		}
		if blocker != target {
			waiting(blocker)
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
	}
}

// tryAcquire takes every lock, or takes none and returns one to wait for.
func (c *resourceLocks) tryAcquire(target armapi.ID, shared []armapi.ID) (blocker armapi.ID, released <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if other := c.held[target.Key()]; other != nil {
		return target, other.released
	}
	for _, id := range shared {
		if other := c.held[id.Key()]; other != nil && other.exclusive {
			return id, other.released
		}
	}
	if c.held == nil {
		c.held = map[string]*resourceLock{}
	}
	for _, id := range append(shared, target) {
		if c.held[id.Key()] == nil {
			c.held[id.Key()] = &resourceLock{exclusive: id == target, released: make(chan struct{})}
		}
		c.held[id.Key()].holders++
	}
	return armapi.ID{}, nil
}

func (c *resourceLocks) release(ids ...armapi.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range ids {
		held := c.held[id.Key()]
		if held.holders--; held.holders == 0 {
			close(held.released)
			delete(c.held, id.Key())
		}
	}
}
