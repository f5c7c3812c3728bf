package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

const (
	// recordLag is how long a record, which a stop must name, may take to show.
	recordLag = 3 * time.Second
	// stopAttempts is few, because there is another way to end a deployment.
	stopAttempts = 6
)

func (n native) Stop(ctx context.Context, env step.Env, t *rollout.Tracker, intent step.Memo) (StopResult, error) {
	if err := n.awaitRecord(ctx, env, t); err != nil || t.Record() == nil {
		return StopUnavailable, err
	}
	inDoubt, err := n.sendStop(ctx, env, t, intent)
	switch {
	case err == nil:
		return StopAccepted, nil
	case ctx.Err() != nil || errors.Is(err, cloud.ErrNoAccess):
		return StopUnavailable, err
	case inDoubt && n.isStopping(ctx, env, t):
		return StopAccepted, nil // an attempt whose reply was lost has landed
	case awsapi.Code(err) == "ConflictException":
		return StopTooLate, context.Cause(ctx)
	}
	n.scope.Note(fmt.Sprintf("%v. Deployments are stopped by deploying the last good revision instead.", err))
	return StopUnavailable, nil
}

func (n native) isStopping(ctx context.Context, r step.Reader, t *rollout.Tracker) bool {
	stopping, _ := awsapi.LookFor(ctx, awsapi.Lag, func() (bool, error) {
		t.SeeRecord(n.Observe(ctx, r, awsapi.Check, t.Deployment.ID, t.Record()).Record, time.Now())
		return t.CannotSucceed(), nil
	})
	return stopping
}

func (n native) awaitRecord(ctx context.Context, r step.Reader, t *rollout.Tracker) error {
	if t.Record() != nil || t.Deployment.ID == "" {
		return nil
	}
	_, err := awsapi.LookFor(ctx, recordLag, func() (bool, error) {
		records, err := n.scope.Records(ctx, r, awsapi.Check, scope.HistoryDepth)
		for _, record := range records {
			t.SeeRecord(record, time.Now())
		}
		return t.Record() != nil || errors.Is(err, awsapi.ErrUnavailable), nil
	})
	return err
}

// sendStop says, in inDoubt, whether an attempt before the last may have landed.
func (n native) sendStop(ctx context.Context, env step.Env, t *rollout.Tracker, intent step.Memo) (inDoubt bool, err error) {
	if t.Hook() != nil {
		if n.answerHook(ctx, env, t, intent, types.DeploymentLifecycleHookActionRollback) == nil {
			return false, nil
		}
		inDoubt = true
	}
	action := &n.scope.Session.StopServiceDeployment
	op := action.Op()
	op.Attempts = stopAttempts
	err = env.Write(ctx, step.Write{Op: op, Prepare: step.Intent(intent), Send: func(ctx context.Context) error {
		_, err := action.Send(ctx, &ecs.StopServiceDeploymentInput{
			ServiceDeploymentArn: t.Record().ServiceDeploymentArn, StopType: types.StopServiceDeploymentStopTypeRollback,
		})
		inDoubt = inDoubt || awsapi.Transient(err)
		return err
	}})
	return inDoubt, err
}

func (n native) Continue(ctx context.Context, env step.Env, t *rollout.Tracker) error {
	err := n.answerHook(ctx, env, t, nil, types.DeploymentLifecycleHookActionContinue)
	if awsapi.Code(err) == "ConflictException" {
		return nil // it has been answered already
	}
	return err
}

func (n native) answerHook(ctx context.Context, env step.Env, t *rollout.Tracker, intent step.Memo, action types.DeploymentLifecycleHookAction) error {
	return scope.Write(ctx, env, &n.scope.Session.ContinueServiceDeployment, intent, &ecs.ContinueServiceDeploymentInput{
		ServiceDeploymentArn: t.Record().ServiceDeploymentArn, HookId: t.Hook().HookId, Action: action,
	})
}
