package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/schedule"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/engine/internal/worker"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/spec"
)

// start applies a step's plan.
func (r *Run) start(s *slot) {
	action := s.plan.Apply
	if action == nil {
		unchanged := step.Result{Verdict: event.Unchanged, Serving: s.plan.Serving}
		action = func(context.Context, step.Env) (step.Result, error) { return unchanged, nil }
	}
	r.work(s, action)
}

// undo begins the try that puts a step's change back.
func (r *Run) undo(s *slot) {
	undo, why := s.reversal, "the operator rolled it back"
	if undo == nil {
		undo, why = s.result.Undo, "rolled back because "+r.schedule.HaltCause()
	}
	s.undoing = &undoing{verdict: event.RolledBack, cause: joinCauses(s.verdict.Cause, why)}
	if undo == s.result.Undo {
		s.undoing.to = s.plan.Serving
	}
	if s.verdict.Verdict == event.Aborted {
		s.undoing.verdict = event.Aborted
	}
	s.unaccounted = nil
	r.beginTry(s)
	r.work(s, undo.Apply)
}

func (r *Run) work(s *slot, action step.Action) {
	r.emit(s, &event.StepStarted{})
	w, timeout := s.worker, r.timeout(s.spec)
	go func() {
		result, err := w.Run(r.ctx, timeout, func(ctx context.Context, env step.Env) (result step.Result, err error) {
			defer recoverInto(&err)
			return action(ctx, env)
		})
		r.post(func() { r.worked(s, result, err) })
	}()
}

// worked turns the end of an action into the step's verdict.
func (r *Run) worked(s *slot, result step.Result, err error) {
	verdict := event.StepFinished{
		Verdict: result.Verdict, Serving: result.Serving, Cause: result.Cause,
		Warnings: result.Warnings, Detail: result.Detail,
	}
	if err != nil {
		verdict.Verdict, verdict.Cause = verdictOf(err), joinCauses(explain(err), result.Cause)
	}
	if u := s.undoing; u != nil {
		if verdict.Verdict.OK() {
			verdict.Verdict, verdict.Cause = u.verdict, u.cause
		} else {
			verdict.Cause = joinCauses(u.cause, "but that did not land: "+verdict.Cause)
			// A rollback that ECS rolled back leaves the unwanted revision serving.
			if verdict.Verdict == event.RolledBack {
				verdict.Verdict = event.Failed
			}
		}
		result.Undo, result.Next = nil, s.result.Next
	}
	s.unaccounted = nil
	if verdict.Verdict == event.Unknown {
		s.unaccounted = s.worker.Memo()
	}
	if s.unaccounted == nil {
		s.undoing = nil
	}
	result.Lasting = cmp.Or(result.Lasting, s.result.Lasting)
	s.result = result
	r.conclude(s, verdict)
	r.apply(r.schedule.Finished(s.index, r.outcome(s, errors.Is(err, cloud.ErrNoAccess))))
	r.awaitNews(s)
	r.detachOnceAbortsAreSent()
}

func (r *Run) outcome(s *slot, blind bool) schedule.Outcome {
	return schedule.Outcome{Verdict: s.verdict.Verdict, Undoable: s.result.Undo != nil && !s.keeps() && !blind, Blind: blind}
}

func (s *slot) keeps() bool { return s.spec.Kind == spec.KindService && s.spec.Service.KeepOnFailure }

// endUnstarted ends a try that applied nothing. If an earlier try's writes are still unaccounted
// for, the only true verdict is Unknown.
func (r *Run) endUnstarted(s *slot, verdict event.Verdict, cause string) {
	s.stopIdling()
	s.confirming = false
	if s.unaccounted != nil {
		verdict, cause = event.Unknown, "an earlier try was not followed to its end, and this one did not start: "+cause
	}
	r.conclude(s, event.StepFinished{Verdict: verdict, Cause: cause, Serving: s.plan.Serving})
}

func (r *Run) conclude(s *slot, verdict event.StepFinished) {
	if s.worker != nil && s.result.Next == nil {
		s.worker.Retire()
	}
	s.verdict = &verdict
	r.emit(s, new(verdict))
}

func verdictOf(err error) event.Verdict {
	_, timedOut := errors.AsType[worker.Timeout](err)
	switch {
	case errors.Is(err, step.ErrAborted):
		return event.Aborted
	case timedOut || errors.Is(err, errDetached) || errors.Is(err, cloud.ErrNoAccess) || errors.Is(err, errBug):
		return event.Unknown
	}
	return event.Failed
}

func explain(err error) string {
	if _, timedOut := errors.AsType[worker.Timeout](err); timedOut || errors.Is(err, errDetached) {
		return err.Error() + "; whatever had been started goes on in the cloud"
	}
	return oneLine(err)
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }

func joinCauses(causes ...string) string {
	causes = slices.DeleteFunc(causes, func(cause string) bool { return cause == "" })
	for i := range len(causes) - 1 {
		causes[i] = strings.TrimSuffix(causes[i], ".")
	}
	return strings.Join(causes, "; ")
}

var errBug = errors.New("a bug in slipway stopped this step; please report it")

// recoverInto keeps a panic in one step from killing the others and leaving the terminal raw.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errBug, cause)
	}
}
