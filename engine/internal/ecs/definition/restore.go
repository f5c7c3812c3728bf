package definition

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/revision"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// WayBack implements step.Restorer.
func (*Step) WayBack(memo step.Memo) step.Memo {
	if arn := memo[revision.MemoRegistered]; arn != "" {
		return step.Memo{revision.MemoRegistered: arn}
	}
	return nil
}

// CanRestore implements step.Restorer.
func (d *Step) CanRestore(memo step.Memo) bool { return d.WayBack(memo) != nil }

// PlanRestore implements step.Restorer. Whatever names a family without a number runs its newest
// active revision, so registering one is a deploy, and deregistering it is the way back.
func (d *Step) PlanRestore(ctx context.Context, r step.Reader, verdict event.Verdict) (step.Plan, error) {
	s, err := d.source.Connect(ctx, r)
	if err != nil {
		return step.Plan{}, err
	}
	arn := r.Memo()[revision.MemoRegistered]
	return step.Plan{
		Target: target(s), Action: event.ActionUpdate, Summary: "deregister " + taskdef.Name(arn),
		Apply: func(ctx context.Context, env step.Env) (step.Result, error) {
			if arn == "" {
				return step.Result{Verdict: verdict}, nil // an interrupted try had finished it
			}
			return deregister(ctx, env, s, arn, verdict)
		},
	}, nil
}

func deregister(ctx context.Context, env step.Env, s *scope.Scope, arn string, verdict event.Verdict) (step.Result, error) {
	name := taskdef.Name(arn)
	env.Emit(&event.Phase{Phase: event.PhaseRollingBack, Detail: "deregistering " + name})
	registered, err := s.Revision(ctx, env, &arn)
	if err != nil {
		return step.Result{}, err
	}
	if registered.Active {
		err = sendDeregister(ctx, env, s, arn)
	}
	switch {
	case awsaccess.Denied(err) && !errors.Is(err, cloud.ErrNoAccess):
		lasting := name + " is still the newest revision of its family, because ecs:DeregisterTaskDefinition is denied"
		return step.Result{Verdict: event.Unchanged, Lasting: lasting, Warnings: []string{lasting}}, nil
	case err != nil:
		return step.Result{}, err
	}
	env.RollbackSent()
	s.Revisions.Deregistered(ctx, registered)
	env.Remember(step.Memo{revision.MemoRegistered: ""})
	return step.Result{Verdict: verdict, Detail: "deregistered " + name}, nil
}

func sendDeregister(ctx context.Context, env step.Env, s *scope.Scope, arn string) error {
	action := &s.Session.DeregisterTaskDefinition
	return env.Write(ctx, step.Write{
		Op: action.Op(),
		Send: func(ctx context.Context) error {
			_, err := action.Send(ctx, &ecs.DeregisterTaskDefinitionInput{TaskDefinition: &arn})
			return err
		},
		Landed: func(ctx context.Context) (bool, error) {
			return awsapi.LookFor(ctx, awsapi.Lag, func() (bool, error) {
				current, err := s.Revisions.LookUp(ctx, env, arn)
				if errors.Is(err, awsapi.ErrNoRevision) {
					return false, nil // the read does not even show its registration yet
				}
				return err == nil && !current.Active, scope.AfterWrite(ctx, err)
			})
		},
	})
}
