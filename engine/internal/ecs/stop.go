package ecs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// stopState is slipway's wish to end a deployment early, and how far that has got.
type stopState struct {
	asked   bool
	askedAt time.Time
	// triedAt spaces out the searches for the record, which a stop must name.
	triedAt time.Time
	// answered means that there is nothing more to send.
	answered bool
	// verdict is the step's if the deployment ends by this stop: Aborted, or RolledBack when it
	// fails fast. It is empty again if the stop came too late.
	verdict event.Verdict
}

func (s *stopState) ask(verdict event.Verdict) {
	*s = stopState{asked: true, askedAt: time.Now(), verdict: verdict}
}

func (s *stopState) pending() bool {
	return s.asked && !s.answered && time.Since(s.triedAt) >= pollPeriod/2
}

func (f *follower) abortSignal() <-chan struct{} {
	if f.stop.asked {
		return nil
	}
	return f.env.Abortable().Done()
}

func (f *follower) considerFailingFast() {
	if f.job.FailFast && f.job.Verb != event.VerbWatch && !f.reverts && !f.stop.asked && !f.tracker.Lost() && f.narrator.found.failure.Permanent {
		f.stop.ask(event.RolledBack)
	}
}

func (f *follower) canGoBack() bool { return f.back.revision != "" || f.goodBefore }

// requestStop asks ECS to roll the deployment back. unaided means that ECS cannot be asked.
func (f *follower) requestStop(ctx context.Context) (unaided bool, err error) {
	// recordLag is how long a record may take to show before slipway does without it.
	const recordLag = 3 * time.Second
	t := f.tracker
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	if t.Lost() || t.Restoration {
		f.stop.answered, f.stop.verdict = true, ""
		return false, nil
	}
	if f.stop.verdict == event.RolledBack && !f.canGoBack() {
		return true, nil
	}
	f.stop.triedAt = time.Now()
	f.show()
	if t.Record() == nil {
		records, err := f.session.Records(ctx, f.env, awsapi.Check, f.cluster(), f.spec.Name, historyDepth)
		if t.SeeRecord(recordOf(records, t.ID), time.Now()); t.Record() == nil {
			return errors.Is(err, awsapi.ErrUnavailable) || time.Since(f.stop.askedAt) >= recordLag, nil
		}
	}
	lost, err := f.sendStop(ctx)
	f.stop.answered = true
	switch {
	case err == nil:
		t.Stopping()
	case awsapi.Code(err) == "ConflictException":
		// It had ended or was stopping already: perhaps by an attempt whose reply was lost.
		if !lost {
			f.stop.verdict = ""
			f.env.Remember(step.Memo{memoStopped: ""})
		}
	case ctx.Err() != nil || errors.Is(err, cloud.ErrNoAccess):
		return false, err
	default:
		f.cloud.note(fmt.Sprintf("%v. Deployments are stopped by deploying the last good revision instead.", err))
		return true, nil
	}
	return false, nil
}

func (f *follower) sendStop(ctx context.Context) (lost bool, err error) {
	arn, hook := f.tracker.Record().ServiceDeploymentArn, f.tracker.Hook()
	intent := step.Memo{memoStopped: string(f.stop.verdict)}
	if hook != nil {
		_, err := writeAction(ctx, f.env, &f.session.ContinueServiceDeployment, intent, &ecs.ContinueServiceDeploymentInput{
			ServiceDeploymentArn: arn, HookId: hook.HookId, Action: types.DeploymentLifecycleHookActionRollback,
		})
		if err == nil {
			return false, nil
		}
		lost = true
	}
	action := &f.session.StopServiceDeployment
	op := action.Op()
	op.Attempts = 6 // after which there is another way
	err = f.env.Write(ctx, step.Write{Op: op, Intent: intent, Send: func(ctx context.Context) error {
		_, err := action.Send(ctx, &ecs.StopServiceDeploymentInput{ServiceDeploymentArn: arn, StopType: types.StopServiceDeploymentStopTypeRollback})
		lost = lost || awsapi.Transient(err)
		return err
	}})
	return lost, err
}

// giveUp ends a deployment that ECS could not be asked to stop, by deploying the last good revision.
func (f *follower) giveUp(ctx context.Context) (step.Result, error) {
	// What really happened wins over the wish to stop it.
	live, err := f.read(ctx, f.env)
	if err != nil {
		return f.unfinished(), lostSight(ctx, err)
	}
	f.seeService(live)
	if ending := f.tracker.Ending(time.Now()); f.tracker.Lost() || ending != rollout.Open && ending != rollout.Hopeless {
		f.stop.answered, f.stop.verdict = true, ""
		return f.follow(ctx, live)
	}
	back := reversal{revision: f.back.revision, settings: f.back.settings.Without(f.back.settings.Lasting().Members()...)}
	if live = f.tracker.Service(); f.tracker.Drift() != rollout.Same || back.revision == "" || back.remaining(live).empty() {
		result := f.result(event.Failed, f.stopCause(), "There is no other revision to go back to, so ECS keeps rolling it out", f.narrator.cause())
		if f.stop.verdict == event.Aborted {
			result.Verdict = event.Aborted
		}
		return result, nil
	}
	result, err := f.putBack(ctx, f.env, back, live, f.stop.verdict, sentences(f.stopCause(), f.narrator.cause()))
	return f.withLastingSettings(ctx, result), err
}

// withLastingSettings gives a deployment that was put back the Undo of the settings that stay.
func (f *follower) withLastingSettings(ctx context.Context, result step.Result) step.Result {
	rest := reversal{settings: f.back.settings.Lasting(), tags: f.back.tags}
	if !rest.empty() && result.Verdict == f.stop.verdict {
		if live, err := f.read(ctx, f.env); err == nil {
			result.Undo = f.undo(rest, live)
		}
	}
	return result
}

func (f *follower) stopCause() string {
	if f.stop.verdict == event.Aborted {
		return f.subjectName() + " was aborted by the operator"
	}
	return f.subjectName() + " was stopped by --fail-fast"
}

// consequence says exactly what an abort would do now.
func (f *follower) consequence() string {
	name := f.subjectName()
	switch {
	case f.tracker.Lost() || f.tracker.Restoration || f.stop.asked:
		return "ECS is ending this deployment already. An abort changes nothing, and slipway follows it to the end."
	case f.back.revision != "":
		return fmt.Sprintf("ECS stops the rollout of %s and rolls back to %s. slipway follows that to the end.", name, taskdef.Name(f.back.revision))
	case f.goodBefore:
		return fmt.Sprintf("ECS stops the rollout of %s and rolls back to the last deployment that completed.", name)
	}
	return fmt.Sprintf("ECS stops the rollout of %s. No deployment of this service has completed, so there is nothing to roll back to.", name)
}

// hookState is the pause hook that the operator is being asked about.
type hookState struct {
	id       string
	approval <-chan struct{}
	answered map[string]bool
}

func (h *hookState) passed(hook *types.DeploymentLifecycleHookDetail) bool {
	return h.answered[aws.ToString(hook.HookId)]
}

func (f *follower) awaitHook() {
	switch hook := f.tracker.Hook(); {
	case hook == nil || f.stop.asked || f.hook.passed(hook):
		f.hook.id, f.hook.approval = "", nil
	case aws.ToString(hook.HookId) != f.hook.id:
		f.hook.id, f.hook.approval = aws.ToString(hook.HookId), f.env.Approval()
	}
}

func (f *follower) passHook(ctx context.Context) error {
	f.hook.approval = nil
	_, err := writeAction(ctx, f.env, &f.session.ContinueServiceDeployment, nil, &ecs.ContinueServiceDeploymentInput{
		ServiceDeploymentArn: f.tracker.Record().ServiceDeploymentArn, HookId: &f.hook.id, Action: types.DeploymentLifecycleHookActionContinue,
	})
	switch {
	case ctx.Err() != nil || errors.Is(err, cloud.ErrNoAccess):
		return err
	case err == nil || awsapi.Code(err) == "ConflictException":
		if f.hook.answered == nil {
			f.hook.answered = map[string]bool{}
		}
		f.hook.answered[f.hook.id] = true
	default:
		f.env.Emit(&event.Note{Text: fmt.Sprintf("the pause hook could not be continued: %v", err)})
	}
	return nil
}
