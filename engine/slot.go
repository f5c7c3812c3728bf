package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/engine/internal/worker"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/internal/spec"
)

// A slot is one step of a run, through all its tries.
type slot struct {
	id    string
	index int
	spec  *spec.Step
	step  step.Step

	try    int
	worker *worker.Worker
	// stopIdling ends the try's work outside an action: planning, or waiting for a watch's news.
	stopIdling context.CancelFunc
	// unaccounted is the memo of a try whose writes have no verdict yet.
	unaccounted step.Memo
	// undoing is set while the try puts the step's change back.
	undoing *undoing

	plan    step.Plan
	planErr error
	// planned is the step that made plan, and can be asked about it.
	planned step.Step
	// accepted is the plan that the operator last agreed to.
	accepted   *step.Plan
	confirming bool

	// verdict is the latest, and result that of the latest action.
	verdict *event.StepFinished
	result  step.Result
	// reversal is the rollback that the operator was last shown.
	reversal *step.Undo
	// past is what an interrupted run had reached.
	past *journal.Progress
	// abortSent says that a write has followed the operator's abort.
	abortSent bool
}

// An undoing is a try that puts a change back.
type undoing struct {
	// to is the revision that served before the change, if the run knows it.
	to string
	// verdict and cause are how the step ends if that works.
	verdict event.Verdict
	cause   string
}

func (r *Run) addSlot(s *spec.Step) *slot {
	added := &slot{id: s.ID(), index: len(r.slots), spec: s, stopIdling: func() {}}
	r.slots = append(r.slots, added)
	r.byID[added.id] = added
	return added
}

func (r *Run) specs() []*spec.Step {
	specs := make([]*spec.Step, len(r.slots))
	for i, s := range r.slots {
		specs[i] = s.spec
	}
	return specs
}

// beginTry gives the slot a new worker, and silences the old one.
func (r *Run) beginTry(s *slot) {
	s.stopIdling()
	if s.worker != nil {
		s.worker.Retire()
	}
	s.try++
	s.confirming, s.abortSent, s.reversal = false, false, nil
	entry := journal.Memo{Step: s.id, Try: s.try}
	if s.undoing != nil {
		entry.Undo, entry.To = true, s.undoing.to
	}
	record := func(op string, memo step.Memo) error {
		noted := entry
		noted.Op, noted.Values = op, memo
		return r.journal.note(noted)
	}
	if s.unaccounted != nil {
		_ = record("", s.unaccounted)
	}
	s.worker = worker.New(worker.Config{
		Step: s.id, Try: s.try, Rank: s.index, Lanes: &r.lanes, Inherited: s.unaccounted,
		Send: r.sendFromStep, Record: record,
		Approved: r.approved[s.id], Attended: r.req.Interactive && !r.req.ReadOnly,
		AbortSent: func() { r.post(func() { r.abortWasSent(s) }) },
	})
}

// idle returns a context for work outside an action, which the slot's next try ends.
func (r *Run) idle(s *slot) context.Context {
	s.stopIdling()
	ctx, cancel := context.WithCancel(r.ctx)
	s.stopIdling = cancel
	return ctx
}

func (r *Run) sendFromStep(e event.Event) {
	if r.req.Verb == event.VerbLogs {
		r.stream.AwaitRoom(r.ctx)
	}
	r.stream.Send(e)
}

// timeout returns 0, for none, when logs are followed.
func (r *Run) timeout(s *spec.Step) time.Duration {
	if r.req.Follow {
		return 0
	}
	return cmp.Or(s.Timeout, r.req.Timeout)
}

func (s *slot) pending() bool { return s.plan.Action != event.ActionNone }

// abort leaves a rollback alone: aborting that would bring the unwanted revision back.
func (s *slot) abort() {
	if s.undoing == nil {
		s.worker.Abort()
	}
}
