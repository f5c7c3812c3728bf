package step

import (
	"context"
	"errors"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
)

// A Reader lets a step read a cloud and report. Its methods are safe for concurrent use. When a
// context ends they return its context.Cause.
type Reader interface {
	// Emit fills in the header, sanitizes every text and sends e, which the step must not touch
	// again. It never blocks on a front end, except for the Log events of a logs run.
	Emit(e event.Event)
	// Read reports each wait as an event.
	cloud.Reader
	// Backoff reports a wait and sits it out, for a step that runs its own loop. The attempt that
	// failed counts from 1.
	Backoff(ctx context.Context, attempt int, why *cloud.Retry) error
	// Earlier is what this step noted before the run was interrupted, or in a try that ended
	// Unknown. It is nil otherwise. A step that finds its write there reports how that write really
	// ended, and does not make it again.
	Earlier() Memo
}

// An Env lets a running step write.
type Env interface {
	Reader
	// Lane runs held once no other step of the run holds the lane. The name is its key, and label
	// is for the operator: "family shop". Lanes are never nested.
	Lane(ctx context.Context, name, label string, held cloud.Call) error
	// Write journals the intent, sends the call, and looks before it sends again. Only its waits
	// obey ctx: a request in flight, and the look after a lost reply, outlive an abort.
	Write(ctx context.Context, w Write) error
	// Remember adds to the step's memo in the journal, without waiting for the disk.
	Remember(m Memo)
	// Abortable is a child of the Action's context that also ends, with ErrAborted, when the
	// operator aborts the step. Use it until the point of no return; after that, select on its Done
	// channel, check Aborted, and follow the rollback under the Action's own context.
	Abortable() context.Context
	// Approval is ready when the operator lets the step pass a pause hook: at once if the step was
	// approved in advance. It is nil when nobody can, as in a run without a console. Call it once a
	// hook, and emit PhaseHook while waiting.
	Approval() <-chan struct{}
}

// Aborted reports whether the operator has aborted the step.
func Aborted(env Env) bool { return errors.Is(context.Cause(env.Abortable()), ErrAborted) }

// A Write is a Call that changes a cloud.
type Write struct {
	Op cloud.Op
	// Intent is added to the step's memo, and on disk before anything is sent.
	Intent Memo
	Send   cloud.Call
	// Look, if set, runs after each backoff and before the next Send, and reports whether the write
	// is no longer needed. lost is set once any attempt has had an unknown outcome, which is any
	// transient fault. An error from Look ends the write.
	Look func(ctx context.Context, lost bool) (done bool, err error)
}

// A Memo is what a step keeps in the journal. It must hold no secret and no environment value.
type Memo map[string]string

// MemoResource is the memo key by which Setup.PastWrites finds a step.
const MemoResource = "resource"

// ErrAborted is the cause with which Env.Abortable ends.
var ErrAborted = errors.New("aborted by the operator")
