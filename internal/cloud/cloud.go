// Package cloud is what the AWS and Azure clients below it have in common: how a call is described,
// and how a fault says that it will pass. The engine, init and look-ups all call through them.
package cloud

import (
	"context"
	"errors"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud/pace"
)

// A Reader makes calls that change nothing. It is safe for concurrent use.
type Reader interface {
	// Read paces the call, gives it a deadline, and repeats it while it returns a *Retry. When ctx
	// ends, it returns its context.Cause.
	Read(ctx context.Context, op Op, call Call) error
}

// A Call is one request to a cloud.
type Call func(ctx context.Context) error

// An Op describes a Call.
type Op struct {
	// Name is the API action, such as "RegisterTaskDefinition".
	Name string
	// Budget, if set, is charged for each attempt, and emptied by a throttle.
	Budget *pace.Budget
	// Attempts bounds the attempts, after which the last *Retry is returned. 0 means until the
	// step's timeout; while planning, transient faults are given up on much sooner.
	Attempts int
	// Quiet reports no wait. It suits optional calls, off the path to the verdict.
	Quiet bool
	// InOrder makes a read wait for its budget in manifest order, as writes do.
	InOrder bool
}

// A Retry is a fault that will pass.
type Retry struct {
	Reason event.Reason
	// Detail is for the operator: "throttled on RegisterTaskDefinition".
	Detail string
	// After is the wait that the server named, if any. It is never shortened. On a throttle it
	// holds every budget in the group of the Op's.
	After time.Duration
	// Poll, if set, replaces the jittered wait, for a step that is watching what blocks it.
	Poll time.Duration
	Err  error
}

func (r *Retry) Error() string {
	if r.Err == nil {
		return r.Detail
	}
	return r.Detail + ": " + r.Err.Error()
}

func (r *Retry) Unwrap() error { return r.Err }

// ErrNoAccess is wrapped to say that slipway can no longer read the cloud, so that a step's verdict
// is Unknown.
var ErrNoAccess = errors.New("the cloud can no longer be read")
