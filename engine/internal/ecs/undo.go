package ecs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A reversal is what puts a change back.
type reversal struct {
	// revision is the ARN of the last one that deployed successfully, if that is known and a
	// deployment was started or joined.
	revision string
	settings settings.Settings
	tags     tagChange
	// created means that there was no service before, and so no way back.
	created bool
}

// remaining returns the part of a reversal that a service still needs.
func (back reversal) remaining(live *types.Service) reversal {
	if back.revision == aws.ToString(live.TaskDefinition) {
		back.revision = ""
	}
	if current, err := settings.Of(live); err == nil {
		back.settings = back.settings.Unmet(current)
	}
	return back
}

func (back reversal) empty() bool {
	return back.revision == "" && len(back.settings) == 0 && back.tags.empty()
}

// undo returns the way back for a service that stands as live does, or nil if none is needed.
func (s *service) undo(back reversal, live *types.Service) *step.Undo {
	if !rollout.Active(live) {
		return nil
	}
	if back = back.remaining(live); back.empty() {
		return nil
	}
	var parts []string
	if back.revision != "" {
		parts = append(parts, fmt.Sprintf("roll %s back from %s to %s", s.spec.Name, taskdef.Name(aws.ToString(live.TaskDefinition)), taskdef.Name(back.revision)))
	}
	members := back.settings.Members()
	if !back.tags.empty() {
		members = append(members, "tags")
	}
	if len(members) > 0 {
		parts = append(parts, fmt.Sprintf("restore the %s of %s", strings.Join(members, ", "), s.spec.Name))
	}
	live = withoutEvents(live)
	return &step.Undo{
		Summary: strings.Join(parts, ", and "),
		Apply: func(ctx context.Context, env step.Env) (step.Result, error) {
			return s.revert(ctx, env, back, live, "")
		},
	}
}

// revert applies a reversal to a service, provided that nobody has deployed since it was as live.
func (s *service) revert(ctx context.Context, env step.Env, back reversal, live *types.Service, ends event.Verdict) (step.Result, error) {
	c := &change{service: s, planned: live, settings: back.settings, tags: back.tags, reverts: true, ends: ends}
	if foreignController(live) != "" {
		return c.apply(ctx, env)
	}
	var err error
	if c.running, err = s.store.Get(ctx, env, aws.ToString(live.TaskDefinition)); err != nil {
		return step.Result{Serving: serving(live)}, err
	}
	target := c.running
	if back.revision != "" {
		if target, err = s.store.LookUp(ctx, env, back.revision); err != nil {
			return step.Result{Serving: serving(live)}, err
		}
	}
	s.secrets.learn(target.Definition)
	if c.want = target.Definition; target.Active || target.ARN == c.running.ARN && !c.settings.Rolls() {
		c.revision = target.ARN
	}
	if back.revision != "" {
		env.Emit(&event.RollbackStarted{To: taskdef.Name(back.revision)})
	}
	return c.apply(ctx, env)
}

// putBack reverts the step's own change within its own try, which then ends with the verdict given.
func (s *service) putBack(ctx context.Context, env step.Env, back reversal, live *types.Service, verdict event.Verdict, cause string) (step.Result, error) {
	result, err := s.revert(ctx, unabortable{env, ctx}, back, withoutEvents(live), verdict)
	if err != nil {
		result.Cause = sentences(cause, "slipway was putting the service back", result.Cause)
		return result, err
	}
	if result.Verdict.OK() && back.revision != "" {
		cause = sentences(cause, "It was rolled back to "+taskdef.Name(back.revision))
	}
	return endAs(verdict, cause, result), nil
}

// endAs words the result of a change that put the step's own deployment back.
func endAs(verdict event.Verdict, cause string, result step.Result) step.Result {
	switch {
	case verdict == "" || result.Verdict == "":
	case result.Verdict.OK():
		result.Verdict, result.Cause, result.Detail = verdict, cause, ""
	default:
		if result.Verdict == event.RolledBack {
			result.Verdict = event.Failed // ECS rolled back to the revision that was to be left
		}
		result.Cause = sentences(cause, "Putting it back did not work: "+result.Cause)
	}
	return result
}

// unabortable lets the work that an abort causes go on in spite of that abort.
type unabortable struct {
	step.Env
	ctx context.Context
}

func (u unabortable) Abortable() context.Context { return u.ctx }

// lostSight marks an error that came after a write, when no verdict but Unknown is safe.
func lostSight(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, cloud.ErrNoAccess) {
		return err
	}
	return awsapi.NoAccess(err)
}

// sentences joins the parts that are not empty, each with a full stop.
func sentences(parts ...string) string {
	var whole []string
	for _, part := range parts {
		if part != "" {
			whole = append(whole, strings.TrimSuffix(part, ".")+".")
		}
	}
	return strings.Join(whole, " ")
}
