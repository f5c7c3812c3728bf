package ecs

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
)

const baked = "done"

// bake keeps watching a deployment that ECS has called complete, if the manifest asks for that. It
// succeeds only if the new tasks stay up.
func (f *follower) bake(ctx context.Context, success step.Result) (step.Result, error) {
	length, earlier := f.spec.Service.Bake, f.env.Earlier()[memoBaking]
	if length <= 0 || f.reverts || earlier == baked || f.tracker.Drift() == rollout.Replaced ||
		f.job.Verb != event.VerbDeploy && f.job.Verb != event.VerbRestart {
		return success, nil
	}
	since := cmp.Or(earlier, stamp(f.tracker.Ended()))
	f.env.Remember(step.Memo{memoBaking: since})
	result, passed, err := f.stayUp(ctx, f.newInspector(f.env, f.tracker.ID, unstamp(since)))
	if passed {
		f.env.Remember(step.Memo{memoBaking: baked})
		result = f.success()
		result.Warnings = success.Warnings
	}
	return result, err
}

// applyIdle is apply for a change with nothing to write. A bake that failed or was cut short leaves
// the service on the revision that the files ask for, so running again must not count it as passed.
func (c *change) applyIdle(ctx context.Context, env step.Env) (step.Result, error) {
	unchanged, err := c.apply(ctx, env)
	length := c.spec.Service.Bake
	if err != nil || unchanged.Verdict != event.Unchanged || length <= 0 || c.job.Verb != event.VerbDeploy {
		return unchanged, err
	}
	live, err := c.read(env.Abortable(), env)
	if err != nil || !rollout.Active(live) || live.DesiredCount == 0 {
		return unchanged, err
	}
	f := c.newFollower(env, rollout.Joining(live), reversal{})
	inspector := c.newInspector(env, f.tracker.ID, time.Time{})
	seen := c.glance(ctx, inspector, func(finding) {})
	doubted := inspector.tally.Total > 0 || !seen && live.RunningCount < live.DesiredCount
	if !doubted && time.Since(rollout.MarkOf(live).At) >= length {
		return unchanged, nil
	}
	inspector.forgive()
	f.narrator.skipEvents(live)
	f.seeService(live)
	result, passed, err := f.stayUp(ctx, inspector)
	if passed {
		unchanged.Detail = "stayed up for " + length.String()
		return unchanged, nil
	}
	result.Lasting = ""
	return result, err
}

// stayUp watches the tasks for the length of a bake. Unless they pass, result is the step's.
func (f *follower) stayUp(ctx context.Context, inspector *inspector) (result step.Result, passed bool, err error) {
	length := f.spec.Service.Bake
	name, until := f.subjectName(), time.Now().Add(length)
	f.env.Emit(&event.Phase{Phase: event.PhaseBaking, Detail: fmt.Sprintf("%s must stay up for %s", name, length), Until: until})
	f.standing.Store(&standing{deployment: f.tracker.ID, consequence: f.bakeConsequence()})
	f.narrator.found = finding{}
	for peak := int32(0); ; {
		live, err := f.poll(f.env.Abortable(), f.env, pollPeriod)
		if step.Aborted(f.env) && ctx.Err() == nil {
			result, err = f.spoil(ctx, event.Aborted, name+" was aborted by the operator while it baked")
			return result, false, err
		}
		if err != nil {
			return f.result("", name+" had completed, and was still baking"), false, err
		}
		over := !time.Now().Before(until)
		f.seeService(live)
		switch f.tracker.Drift() {
		case rollout.Replaced, rollout.Restored:
			return f.result(event.Superseded, "somebody else deployed over "+name+" while it baked"), false, nil
		case rollout.Deleted:
			return f.result(event.Failed, "the service was deleted while "+name+" baked"), false, nil
		}
		seen := f.glance(ctx, inspector, f.narrator.seeFinding)
		if f.narrator.found.total > 0 || !seen && dipped(live, f.tracker.ID, &peak) {
			verdict := event.Failed
			if f.job.FailFast {
				verdict = event.RolledBack
			}
			result, err = f.spoil(ctx, verdict, sentences(name+" completed, but its tasks did not stay up while it baked", f.narrator.cause()))
			return result, false, err
		}
		if over {
			return result, true, nil
		}
	}
}

// glance is one look by an inspector on the caller's own goroutine, which it may not hold up for long.
func (s *service) glance(ctx context.Context, i *inspector, tell func(finding)) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*pollPeriod)
	defer cancel()
	s.session.AwaitTaskShare(ctx, nil)
	return i.look(ctx, tell)
}

// dipped stands in for a look at stopped tasks: it reports whether fewer of a deployment's tasks
// run than did, other than by scaling in.
func dipped(live *types.Service, deployment string, peak *int32) bool {
	if rollout.MarkOf(live).Primary != deployment || !rollout.Settled(live) {
		return false
	}
	running := rollout.Primary(live).RunningCount
	*peak = min(max(*peak, running), live.DesiredCount)
	return running < *peak
}

// spoil ends a bake badly. Any verdict but Failed puts the service back.
func (f *follower) spoil(ctx context.Context, verdict event.Verdict, cause string) (step.Result, error) {
	live := f.tracker.Service()
	if verdict != event.Failed && f.undo(f.back, live) != nil {
		return f.putBack(ctx, f.env, f.back, live, verdict, cause)
	}
	if verdict == event.RolledBack {
		verdict = event.Failed
	}
	return f.result(verdict, cause, "It was not rolled back"), nil
}

func (f *follower) bakeConsequence() string {
	if f.back.revision == "" || f.back.revision == f.tracker.Revision {
		return "The bake ends. There is no other revision to go back to, so " + f.subjectName() + " stays."
	}
	return fmt.Sprintf("The bake ends, and slipway deploys %s again in place of %s.", taskdef.Name(f.back.revision), f.subjectName())
}
