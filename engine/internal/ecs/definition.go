package ecs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/spec"
)

// A definition is the step that registers a task definition and deploys nothing.
type definition struct{ *base }

// Plan implements step.Step.
func (d *definition) Plan(ctx context.Context, r step.Reader) (step.Plan, error) {
	if err := d.signIn(ctx, r); err != nil {
		return step.Plan{}, err
	}
	want, err := d.standalone(ctx, r, *d.spec.Definition)
	if err != nil {
		return step.Plan{}, err
	}
	plan := step.Plan{Target: d.target(), Action: event.ActionNone}
	listedSince := time.Now().Add(-listingLife)
	existing, err := d.identical(ctx, r, want, "", listedSince)
	if err != nil {
		return plan, err
	}
	if existing != "" {
		plan.Summary = "already registered as " + taskdef.Name(existing)
		plan.Apply = func(_ context.Context, env step.Env) (step.Result, error) {
			return registered(existing, env.Earlier()[memoFamily] != ""), nil
		}
		return plan, nil
	}
	newest, err := d.newest(ctx, r, want, listedSince)
	if err != nil {
		return plan, err
	}
	plan.Action, plan.Summary = event.ActionCreate, "first revision of "+want.Family()
	var from *taskdef.Definition
	if newest != nil {
		from, plan.Action = newest.Definition, event.ActionUpdate
		plan.Summary = fmt.Sprintf("new revision of %s, after %s", want.Family(), taskdef.Name(newest.ARN))
	}
	plan.Changes = taskdef.Diff(from, want)
	plan.Warnings, err = d.checkDefinition(ctx, r, want, from, false)
	plan.Apply = func(_ context.Context, env step.Env) (step.Result, error) {
		arn, made, err := d.register(env.Abortable(), env, want, "")
		if err != nil {
			return step.Result{}, err
		}
		return registered(arn, made), nil
	}
	return plan, err
}

func registered(arn string, made bool) step.Result {
	if made {
		return step.Result{Verdict: event.Succeeded, Detail: "registered " + taskdef.Name(arn)}
	}
	return step.Result{Verdict: event.Unchanged, Detail: "already registered as " + taskdef.Name(arn)}
}

// newest returns the newest revision of want's family, or nil.
func (d *definition) newest(ctx context.Context, r step.Reader, want *taskdef.Definition, listedSince time.Time) (*taskdef.Revision, error) {
	arns, err := d.recent(ctx, r, d.family(want), listedSince)
	if err != nil || len(arns) == 0 {
		return nil, err
	}
	revisions, err := d.store.GetAll(ctx, r, arns[:1])
	return revisions[0], err
}

// Ask implements step.Step.
func (d *definition) Ask(_ context.Context, _ step.Reader, q event.Query) (event.Answer, error) {
	if _, ok := q.(event.ConsequenceQuery); ok {
		return event.Answer{Consequence: "Nothing more is registered. A revision that ECS has already accepted stays, unused."}, nil
	}
	return event.Answer{}, errors.New("a task definition has no tasks and no logs")
}

// standalone builds a definition that belongs to no service. Unless the files give a whole one, it
// starts from the family's newest.
func (b *base) standalone(ctx context.Context, r step.Reader, want spec.Definition) (*taskdef.Definition, error) {
	if want.Request != nil {
		return b.build(want, nil, b.spec.Name)
	}
	newest, err := b.store.LookUp(ctx, r, cmp.Or(want.Family, b.spec.Name))
	if errors.Is(err, awsapi.ErrNoRevision) {
		return nil, fmt.Errorf("%w to start from: check the family, or give a whole task definition under task_definition", err)
	}
	if err != nil {
		return nil, err
	}
	return b.build(want, newest, b.spec.Name)
}

// build is taskdef.Build, after which the step knows the values to hide. from may be nil.
func (b *base) build(want spec.Definition, from *taskdef.Revision, name string) (*taskdef.Definition, error) {
	var start *taskdef.Definition
	if from != nil {
		start = from.Definition
		b.secrets.learn(start)
	}
	built, err := taskdef.Build(want, start, name, b.session.Account)
	if err == nil {
		b.secrets.learn(built)
	}
	return built, err
}
