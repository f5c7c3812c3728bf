package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/verdict"
	"github.com/slipway/slipway/engine/internal/ecs/wayback"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// readBounds returns both bounds of a service's autoscaling, or neither if it has none.
func readBounds(ctx context.Context, r step.Reader, s *scope.Scope) (wayback.Bounds, error) {
	scaled, err := s.Session.Autoscaling(ctx, r, awsapi.Required, s.Cluster(), s.Spec.Name)
	if scaled == nil {
		return wayback.Bounds{}, err
	}
	return wayback.Bounds{Min: &scaled.Min, Max: &scaled.Max}, nil
}

func rangeOf(b wayback.Bounds) awsapi.Range {
	return awsapi.Range{Min: aws.ToInt32(b.Min), Max: aws.ToInt32(b.Max)}
}

// boundsChanges lists what sending some bounds changes in live.
func boundsChanges(live, sent wayback.Bounds) []event.Change {
	flatten := func(b wayback.Bounds) fields.Fields {
		return fields.Fields{"autoscaling.min": fmt.Sprint(rangeOf(b).Min), "autoscaling.max": fmt.Sprint(rangeOf(b).Max)}
	}
	return fields.Diff(flatten(live), flatten(sent.Over(live)))
}

// A boundsMover gives a service's autoscaling some bounds. Any call moves the count into the range,
// so it makes none that would change nothing.
type boundsMover struct {
	try    *try
	bounds wayback.Bounds
	// prepare runs before each call, given the live bounds and those to be sent, and returns its intent.
	prepare func(ctx context.Context, live, sent wayback.Bounds) (step.Memo, error)
	// mayHaveChanged says that a call has been carried out, or that its outcome is unknown.
	mayHaveChanged bool
}

func (m *boundsMover) write(ctx context.Context) error {
	s, env := m.try.scope, m.try.env
	action := &s.Session.RegisterScalableTarget
	var sent wayback.Bounds
	env.Emit(&event.Phase{Phase: event.PhaseDeploying, Detail: "moving the autoscaling bounds"})
	return env.Write(ctx, step.Write{
		Op: action.Op(),
		Prepare: func(ctx context.Context) (step.Memo, error) {
			live, err := readBounds(ctx, env, s)
			sent = m.bounds.Unmet(live)
			switch after := rangeOf(sent.Over(live)); {
			case err != nil:
				return nil, err
			case live.Empty():
				return nil, errors.New("the service is no longer autoscaled, so it has no bounds to move")
			case sent.Empty():
				return nil, step.ErrNotNeeded
			case after.Min > after.Max:
				return nil, fmt.Errorf("somebody has moved the autoscaling bounds meanwhile, and a minimum of %d would lie above the maximum of %d", after.Min, after.Max)
			}
			return m.prepare(ctx, live, sent)
		},
		Send: func(ctx context.Context) error {
			_, err := action.Send(ctx, awsapi.BoundsRequest(s.Cluster(), s.Spec.Name, sent.Min, sent.Max))
			m.mayHaveChanged = m.mayHaveChanged || err == nil || awsapi.Transient(err) || ctx.Err() != nil
			return err
		},
	})
}

// confirm reads the bounds back. A lost call can look like success, so it is sent once more if they
// do not show.
func (m *boundsMover) confirm(ctx context.Context) error {
	shown, err := m.try.lookForBounds(ctx, m.bounds, landingLimit)
	if shown || err != nil {
		return err
	}
	if err := m.write(ctx); err != nil {
		return err
	}
	if shown, err = m.try.lookForBounds(ctx, m.bounds, staleLimit); shown || err != nil {
		return err
	}
	return errors.New("the new autoscaling bounds were accepted, but are not reported: something may have set them back")
}

func (t *try) hasBounds(ctx context.Context, want wayback.Bounds) (bool, error) {
	live, err := readBounds(ctx, t.env, t.scope)
	return err == nil && want.Unmet(live).Empty(), scope.AfterWrite(ctx, err)
}

func (t *try) lookForBounds(ctx context.Context, want wayback.Bounds, patience time.Duration) (bool, error) {
	return awsapi.LookFor(ctx, patience, func() (bool, error) { return t.hasBounds(ctx, want) })
}

// A boundsCheck is an operation that has ended well only if a last read shows some bounds too.
type boundsCheck struct {
	operation
	try    *try
	bounds wayback.Bounds
}

func (t *try) checkingBounds(started operation, bounds wayback.Bounds) operation {
	if bounds.Empty() {
		return started
	}
	return boundsCheck{started, t, bounds}
}

func (c boundsCheck) await(ctx context.Context, by interrupts) outcome {
	result := c.operation.await(ctx, by)
	if !(ending{change: result}).completed() {
		return result
	}
	t := c.try
	var live wayback.Bounds
	look := func(ctx context.Context) (shown bool, err error) {
		live, err = readBounds(ctx, t.env, t.scope)
		return err == nil && c.bounds.Unmet(live).Empty(), scope.AfterWrite(ctx, err)
	}
	_, err := awsapi.LookFor(ctx, awsapi.Lag, func() (bool, error) { return look(ctx) })
	result.err = t.env.LastRead(err, func(ctx context.Context) bool {
		_, err := look(ctx)
		return err == nil
	})
	switch now := rangeOf(live); {
	case result.err != nil:
	case live.Empty():
		result.kind, result.cause = verdict.Failed, "something has removed the service's autoscaling meanwhile"
	case !c.bounds.Unmet(live).Empty():
		result.kind, result.cause = verdict.Failed, fmt.Sprintf("something has set the autoscaling bounds to %d and %d meanwhile", now.Min, now.Max)
	case result.detail == "":
		result.detail = fmt.Sprintf("autoscaled between %d and %d", now.Min, now.Max)
	default:
		result.detail += fmt.Sprintf(", autoscaled between %d and %d", now.Min, now.Max)
	}
	return result
}
