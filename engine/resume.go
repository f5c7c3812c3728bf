package engine

import (
	"fmt"
	"maps"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/internal/spec"
)

// inherit sets each slot to where the interrupted run left it.
func (r *Run) inherit(past *journal.Run) error {
	var differing []string
	r.job.WasPending = map[string]bool{}
	for _, s := range r.slots {
		p := past.Progress[s.id]
		if p == nil {
			p = &journal.Progress{}
		}
		if p.Digest != "" && p.Digest != s.spec.Digest(r.id) {
			differing = append(differing, s.id)
		}
		s.past, s.try = p, p.Try
		r.job.WasPending[s.id] = p.Planned != nil && p.Planned.Action != event.ActionNone
		if p.InFlight || r.mayNeedUndo(s) {
			s.unaccounted = step.Memo{}
			maps.Copy(s.unaccounted, p.Memo.Values)
			if p.Memo.Undo {
				s.undoing = &undoing{to: p.Memo.To, verdict: event.RolledBack, cause: "it was being rolled back when the run was interrupted"}
			}
		}
	}
	if len(differing) > 0 {
		return fmt.Errorf("the files now render differently for %s; give the same variables as before, "+
			"or start a new run, which is safe", someOf(differing))
	}
	r.recordDigests(r.slots)
	return nil
}

// mayNeedUndo reports whether a rollback of the run could still reach a service that has a verdict.
// Such a step is followed again, which writes nothing and yields its Undo.
func (r *Run) mayNeedUndo(s *slot) bool {
	p := s.past
	return r.req.OnFailure == Rollback && s.spec.Kind == spec.KindService && p.Memo != nil && !p.Memo.Undo &&
		p.Verdict != nil && (p.Verdict.Verdict == event.Succeeded || p.Verdict.Verdict == event.Failed)
}

// carried reports whether the interrupted run's verdict for this step stands.
func (s *slot) carried() bool { return s.past != nil && s.past.Verdict != nil && s.unaccounted == nil }

// replayPlan tells front ends where a carried step acted.
func (r *Run) replayPlan(s *slot) {
	ended := s.past.Verdict
	s.try = ended.Try
	s.plan = step.Plan{
		Action: event.ActionNone, Serving: ended.Serving,
		Summary: fmt.Sprintf("ended %s before the interruption", ended.Verdict),
	}
	if s.past.Planned != nil {
		s.plan.Target = s.past.Planned.Target
	}
	if ended.Verdict == event.Succeeded && s.spec.Kind != spec.KindDefinition {
		s.result.Lasting = "it was done before the interruption"
	}
	r.announce(s)
}
