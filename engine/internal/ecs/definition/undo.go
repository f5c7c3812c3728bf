package definition

import (
	"context"
	"errors"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/revision"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
)

// PlanUndo implements step.Undoer.
func (d *Step) PlanUndo(ctx context.Context, r step.Reader, past step.Past) (step.Plan, error) {
	arn, family := past.Memos[0][revision.MemoRegistered], past.Memos[0][revision.MemoFamily]
	switch {
	case arn == "" && family != "" && past.Verdict == "":
		return step.Staying("the run may have registered a revision of " + family + ", and was interrupted before it learnt which"), nil
	case arn == "":
		return step.Untouched(), nil
	}
	s, err := d.source.Connect(ctx, r)
	if err == nil {
		err = past.CheckTarget(target(s))
	}
	if err != nil {
		return step.Plan{}, err
	}
	settled := func(ctx context.Context, r step.Reader) (step.Result, error) {
		if resumed := len(r.Earlier()) > 0; resumed {
			return step.Result{}, nil
		}
		return reasonToLeave(ctx, r, s, past, arn)
	}
	planned, err := settled(ctx, r)
	plan := step.Plan{Target: target(s), Summary: planned.Detail}
	switch planned.Verdict {
	case event.Superseded:
		plan.Summary, plan.Warnings = "superseded: left alone", []string{planned.Cause}
	case "":
		plan.Action, plan.Summary = event.ActionUpdate, "deregister "+taskdef.Name(arn)
		plan.Changes = []event.Change{{Path: taskdef.Name(arn) + ".status", From: new("ACTIVE"), To: new("INACTIVE")}}
	}
	plan.Apply = func(ctx context.Context, env step.Env) (step.Result, error) {
		if planned.Verdict != "" {
			return planned, nil
		}
		if result, err := settled(ctx, env); result.Verdict != "" || err != nil {
			return result, err
		}
		env.Remember(step.Memo{revision.MemoRegistered: arn})
		result, err := deregister(ctx, env, s, arn, event.Succeeded)
		if denied := result.Verdict == event.Unchanged; denied {
			return step.Result{}, errors.New(result.Lasting)
		}
		return result, err
	}
	return plan, err
}

// reasonToLeave returns how the undoing of a registration ends without a write. It has no verdict if
// the revision is to be deregistered.
func reasonToLeave(ctx context.Context, r step.Reader, s *scope.Scope, past step.Past, arn string) (step.Result, error) {
	name := taskdef.Name(arn)
	if _, err := s.Revision(ctx, r, &arn); err != nil { // waits for a read that lags, and learns what to hide
		return step.Result{}, err
	}
	registered, err := s.Revisions.LookUp(ctx, r, arn)
	if err != nil {
		return step.Result{}, err
	}
	if !registered.Active {
		return step.Result{Verdict: event.Unchanged, Detail: name + " is deregistered already"}, nil
	}
	newest, err := s.Revisions.LookUp(ctx, r, registered.Family())
	if err != nil || past.Noted(revision.MemoRegistered, newest.ARN) || newest.Origin.At.Before(registered.Origin.At) {
		return step.Result{}, err
	}
	cause := "somebody has registered " + taskdef.Name(newest.ARN) + " since, so " + name + " is left alone"
	return step.Result{Verdict: event.Superseded, Cause: cause}, nil
}
