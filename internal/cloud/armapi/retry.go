package armapi

import (
	"errors"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
)

// AsRetry turns a temporary failure into a *cloud.Retry, and returns any other error as it is.
func AsRetry(call string, err error) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	retry := &cloud.Retry{Reason: event.ReasonConflict, After: fault.After, Err: err}
	switch fault.Meaning {
	case Throttled:
		retry.Reason, retry.Detail = event.ReasonThrottled, "throttled on "+call
	case Transient:
		retry.Reason, retry.Detail = event.ReasonTransient, fault.Code+" on "+call
		if fault.Code == "" {
			retry.Detail = call + " failed: " + fault.Message
		}
	case Stale:
		retry.Detail = call + " met somebody else's change; merging again"
	case Locked:
		retry.Detail = call + " met another operation's lock"
	case Superseded:
		retry.Detail = call + " was cancelled by a later write; merging again"
	case Reserved:
		retry.Reason, retry.Detail = event.ReasonDependencyBusy, call+" must wait: the NIC is still reserved for its last virtual machine"
	case MissingReference:
		retry.Reason, retry.Detail = event.ReasonDependencyBusy, call+" refers to something that Azure does not see yet"
	case DependencyBusy:
		retry.Reason, retry.Detail = event.ReasonDependencyBusy, fault.DescribeBlocker()
	default:
		return err
	}
	return retry
}

// DescribeBlocker says what a refusal says of its blocker: "nsg edge is Updating".
func (e *Error) DescribeBlocker() string {
	name, state := e.Blocker, string(e.BlockerState)
	if id, ok := ParseID(name); ok {
		name = id.Label()
	} else if name == "" {
		name = "a resource that it refers to"
	}
	if state == "" {
		state = "not ready"
	}
	return name + " is " + state
}
