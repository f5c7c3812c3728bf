package azure

import (
	"encoding/json"
	"time"

	"github.com/slipway/slipway/engine/internal/azure/merge"
	"github.com/slipway/slipway/engine/internal/step"
)

// A progress is how far a step's write is known to have got. Empty means that none can have landed.
type progress string

const (
	maybe    progress = "maybe"    // about to be sent, or sent with no telling what of it holds
	accepted progress = "accepted" // its operation runs
	landed   progress = "landed"   // it was read back
)

func (p progress) possibly() bool { return p != "" }

// A memo is what the journal keeps of a step's write, for resume and for rollback. It holds no
// operation URL, since those are signed.
type memo struct {
	resource string
	// endpoint tells a rehearsal on the sandbox from a write to the real resource of the same id.
	endpoint string
	sent     progress
	// write names the write, by the time of its first attempt.
	write string
	// delta is what the write changes in a security group.
	delta merge.Delta
	// undoes is the name of the write that this one takes back.
	undoes string
	// damaged is set if delta could not be read.
	damaged bool
}

const (
	memoEndpoint = "endpoint"
	memoSent     = "sent"
	memoWrite    = "write"
	memoDelta    = "delta"
	memoUndoes   = "undoes"
)

func readMemo(m step.Memo) memo {
	read := memo{resource: m[step.MemoResource], endpoint: m[memoEndpoint], sent: progress(m[memoSent]), write: m[memoWrite], undoes: m[memoUndoes]}
	read.damaged = m[memoDelta] != "" && json.Unmarshal([]byte(m[memoDelta]), &read.delta) != nil
	return read
}

// encode sets every key, because the journal lays a memo over the step's last one.
func (m memo) encode() step.Memo {
	var delta []byte
	if !m.delta.Empty() && m.undoes == "" {
		delta, _ = json.Marshal(m.delta) // it came from JSON
	}
	return step.Memo{
		step.MemoResource: m.resource, memoEndpoint: m.endpoint,
		memoSent: string(m.sent), memoWrite: m.write, memoDelta: string(delta), memoUndoes: m.undoes,
	}
}

// intending returns the memo that holds if an attempt with this delta lands.
func (m memo) intending(delta merge.Delta) memo {
	if m.write == "" {
		m.write = time.Now().UTC().Format(time.RFC3339Nano)
	}
	m.sent, m.delta = maybe, m.delta.Then(delta)
	return m
}
