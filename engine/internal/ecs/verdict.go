package ecs

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
)

// verdictOf is what an ending means when slipway had no hand in it.
func verdictOf(ending rollout.Ending) event.Verdict {
	switch ending {
	case rollout.Open:
		return ""
	case rollout.Succeeded:
		return event.Succeeded
	case rollout.RolledBack:
		return event.RolledBack
	case rollout.Superseded:
		return event.Superseded
	}
	return event.Failed
}

// conclude words an ending.
func (f *follower) conclude(ctx context.Context, ending rollout.Ending) (step.Result, error) {
	if ending == rollout.Succeeded {
		return f.bake(ctx, f.success())
	}
	verdict, name := verdictOf(ending), f.subjectName()
	var current string
	if live := f.tracker.Service(); live != nil {
		current = taskdef.Name(aws.ToString(live.TaskDefinition))
	}
	story, reason, aftermath := "", f.secrets.hide(f.tracker.Reason()), f.stillRunning()
	switch ending {
	case rollout.RolledBack:
		story, aftermath = fmt.Sprintf("%s was rolled back to %s", name, cmp.Or(taskdef.Name(f.tracker.Back()), taskdef.Name(f.back.revision), current)), ""
	case rollout.RollbackFailed:
		story = name + " failed, and so did its rollback"
		if f.tracker.Back() == "" {
			story = name + " failed, and ECS had nothing to roll back to"
		}
	case rollout.Failed:
		story = name + " failed and was not rolled back"
	case rollout.Hopeless:
		story = fmt.Sprintf("%s has lost %d tasks and has none running", name, f.tracker.Failures())
		aftermath = sentences("The circuit breaker is off, so ECS keeps trying", aftermath)
	case rollout.FailedReplaced:
		story = fmt.Sprintf("%s failed, and then somebody else deployed %s", name, current)
	case rollout.Superseded:
		story, reason, aftermath = fmt.Sprintf("somebody else deployed over %s, and the service now points at %s", name, current), "", ""
	case rollout.Gone:
		story, reason, aftermath = "the service was deleted while "+name+" rolled out", "", ""
	}
	if f.stop.verdict != "" && f.tracker.Lost() && ending != rollout.Gone && ending != rollout.Superseded {
		story, reason = sentences(f.stopCause(), story), ""
		// An abort is what ended it, unless the revision that was to return has failed too.
		if f.stop.verdict == event.Aborted && (ending != rollout.RollbackFailed || f.tracker.Back() == "") {
			verdict = event.Aborted
		}
	}
	if reason != "" {
		story += ": " + reason
	}
	result := f.result(verdict, story, f.narrator.cause(), aftermath)
	if ending == rollout.RolledBack && f.tracker.Drift() == rollout.Same {
		result.Serving = taskdef.Name(f.back.revision) // the reads never caught up with the record
	}
	return result, nil
}

func (f *follower) success() step.Result {
	live := f.tracker.Service()
	result := f.result(event.Succeeded)
	if f.tracker.Drift() == rollout.Stale || f.tracker.Drift() == rollout.Same && !rollout.Settled(live) && !f.tracker.Staged() {
		result.Serving = f.subjectName() // the reads never caught up with the record
	}
	if from := taskdef.Name(f.from()); from != "" && from != f.subjectName() {
		result.Detail = from + " → " + f.subjectName()
	}
	switch {
	case f.tracker.Drift() == rollout.Replaced:
		result.Warnings = append(result.Warnings, "it completed, and somebody else has deployed since")
	case live != nil && live.DesiredCount == 0:
		result.Serving = ""
		result.Warnings = append(result.Warnings, "the desired count is 0, so no task ran to prove "+f.subjectName())
	case f.job.Verb == event.VerbWatch && live != nil:
		result.Warnings = append(result.Warnings, shortfall(live)...)
	}
	if f.narrator.found.total > 0 {
		result.Warnings = append(result.Warnings, "tasks failed on the way: "+f.narrator.cause())
	}
	if f.stop.asked {
		result.Warnings = append(result.Warnings, "it completed before it could be stopped")
	}
	return result
}

// unfinished is the result for a deployment that slipway stopped looking at.
func (f *follower) unfinished() step.Result {
	t, name := f.tracker, f.subjectName()
	var state string
	switch progress, seen := t.Progress(""); {
	case t.Back() != "":
		state = fmt.Sprintf("%s had failed and was being rolled back to %s", name, taskdef.Name(t.Back()))
	case t.Hook() != nil:
		state = name + " was waiting at a pause hook"
	case seen:
		state = fmt.Sprintf("%s was still rolling out, with %d of %d tasks running", name, progress.Running, progress.Desired)
	default:
		state = "ECS had not shown the deployment of " + name
	}
	return f.result("", state, f.narrator.cause())
}

// result fills in what every verdict has: what serves, and the way back.
func (f *follower) result(verdict event.Verdict, cause ...string) step.Result {
	live := f.tracker.Service()
	result := step.Result{Verdict: verdict, Serving: serving(live), Cause: sentences(cause...), Warnings: f.warnings}
	if f.reverts || f.job.Verb == event.VerbWatch {
		return result
	}
	back := f.back
	switch f.tracker.Drift() {
	case rollout.Same:
		result.Undo = f.undo(back, live)
	case rollout.Restored:
		if back.revision, back.settings = "", back.settings.Lasting(); verdict != event.Superseded {
			result.Undo = f.undo(back, live)
		}
	}
	switch {
	case back.created:
		result.Lasting = "the service was created"
	case result.Undo != nil && (back.revision != "" || f.tracker.Drift() != rollout.Same):
	case f.tracker.Drift() == rollout.Restored, verdict == event.RolledBack:
		if members := back.settings.Lasting().Members(); verdict == event.Superseded && len(members) > 0 {
			result.Lasting = "its " + strings.Join(members, ", ") + " changed"
		}
	case f.tracker.Drift() == rollout.Replaced:
		result.Lasting = "somebody else has deployed over it"
	case back.revision == "":
		result.Lasting = "it has no earlier revision to go back to"
	case back.revision != f.tracker.Revision:
		result.Lasting = "slipway could not see where its deployment stands"
	}
	return result
}

func (f *follower) stillRunning() string {
	revision, tasks := rollout.Serving(f.tracker.Service())
	if tasks == 0 {
		return "No task is running"
	}
	return fmt.Sprintf("%s is serving, with %d of %d tasks", taskdef.Name(revision), tasks, f.tracker.Service().DesiredCount)
}
