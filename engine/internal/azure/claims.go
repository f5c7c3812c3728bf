package azure

import (
	"context"
	"sync"

	"github.com/slipway/slipway/internal/cloud/armapi"
)

// claims keeps the run from causing its own refusals where needs do not: a NIC refers to the
// subnet that it is in, whether or not the manifest says so. It is a read-write lock for each
// resource, all taken at once so that none can deadlock. The zero value is ready.
type claims struct {
	mu   sync.Mutex
	held map[string]*claim
}

type claim struct {
	holders   int
	exclusive bool
	released  chan struct{}
}

// take claims target for a write, and shares what that write refers to. waiting is told of each
// resource that stands in the way. Both releases may be called more than once.
func (c *claims) take(ctx context.Context, target armapi.ID, references []armapi.ID, waiting func(armapi.ID)) (releaseTarget, releaseReferences func(), err error) {
	var shared []armapi.ID
	for _, id := range references {
		shared = append(shared, id, id.Root()) // a write to a virtual network updates its subnets
	}
	for {
		blocker, released := c.try(target, shared)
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

// try takes every claim, or none and returns one to wait for.
func (c *claims) try(target armapi.ID, shared []armapi.ID) (blocker armapi.ID, released <-chan struct{}) {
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
		c.held = map[string]*claim{}
	}
	for _, id := range append(shared, target) {
		if c.held[id.Key()] == nil {
			c.held[id.Key()] = &claim{exclusive: id == target, released: make(chan struct{})}
		}
		c.held[id.Key()].holders++
	}
	return armapi.ID{}, nil
}

func (c *claims) release(ids ...armapi.ID) {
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
