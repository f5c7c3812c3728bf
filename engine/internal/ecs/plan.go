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
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A change is what is to be done to one service. Every verb that writes, and every undo, is one.
type change struct {
	*service
	// planned is the service when the change was decided on. It is not active if it is to be created.
	planned *types.Service
	// running is the revision that planned points at, and want the one to go to. Both are nil in a
	// change that leaves the definition to others.
	running *taskdef.Revision
	want    *taskdef.Definition
	// revision is the ARN of want. It is empty if one must be found or registered.
	revision string
	// settings are the members to send, and extra those that go along with any deployment.
	settings, extra settings.Settings
	tags            tagChange
	// force says why a deployment must start even if nothing differs.
	force string
	// reverts marks a change that puts back another, and so yields to any other deployment.
	reverts bool
	// ends is the verdict that the step gives if such a change lands within its own try.
	ends event.Verdict

	changes  []event.Change
	warnings []string
	notes    []string
}

func (s *service) planCreate(ctx context.Context, r step.Reader, live *types.Service) (step.Plan, error) {
	c := &change{service: s, planned: withoutEvents(live)}
	var faults [2]error
	c.want, faults[0] = s.build(s.spec.Service.Definition, nil, s.spec.Name)
	c.settings, faults[1] = settings.Wanted(s.spec.Service, true)
	if err := errors.Join(faults[:]...); err != nil {
		return step.Plan{}, err
	}
	return c.plan(ctx, r)
}

func (c *change) planDeploy(ctx context.Context, r step.Reader) (step.Plan, error) {
	var buildErr error
	if c.want, buildErr = c.build(c.spec.Service.Definition, c.running, c.spec.Name); buildErr != nil {
		c.want = c.running.Definition // so that the settings are checked too
	}
	if c.job.Force {
		c.force = "--force"
	}
	settingsErr := c.aimSettings(ctx, r)
	plan, err := c.plan(ctx, r)
	return plan, errors.Join(buildErr, settingsErr, err)
}

func (c *change) aimSettings(ctx context.Context, r step.Reader) error {
	wanted, err := settings.Wanted(c.spec.Service, false)
	if err != nil || len(wanted) == 0 {
		return err
	}
	live, err := settings.Of(c.planned)
	if err != nil {
		return err
	}
	c.settings, c.extra = wanted.Unmet(live), wanted.Unreported()
	if len(c.extra) > 0 {
		c.notes = append(c.notes, fmt.Sprintf("ECS does not report %s, so a change there alone needs --force", strings.Join(c.extra.Members(), " or ")))
	}
	return errors.Join(wanted.CheckFixed(live), c.aimCount(ctx, r, c.spec.Service.CountYieldsToScaling), c.aimTags(ctx, r, wanted))
}

// aimCount warns of a count that autoscaling will move again or, if it yields, drops it.
func (c *change) aimCount(ctx context.Context, r step.Reader, yields bool) error {
	if c.settings[settings.Count] == nil {
		return nil
	}
	if yields && c.planned.SchedulingStrategy == types.SchedulingStrategyDaemon {
		c.settings = c.settings.Without(settings.Count)
		return nil
	}
	effort := awsapi.Check
	if yields {
		effort = awsapi.Insist
	}
	scaled, err := c.session.Autoscaling(ctx, r, effort, c.cluster(), c.spec.Name)
	switch {
	case ctx.Err() != nil:
		return err
	case scaled != nil && yields:
		c.settings = c.settings.Without(settings.Count)
		c.notes = append(c.notes, "the service is autoscaled, so its desiredCount is left alone")
	case scaled != nil:
		c.warnings = append(c.warnings, fmt.Sprintf("the count goes from %d to %v, but the service is autoscaled between %d and %d, which will move it again",
			c.planned.DesiredCount, c.settings[settings.Count], scaled.Min, scaled.Max))
	case err != nil && yields:
		c.warnings = append(c.warnings, "slipway cannot tell if the service is autoscaled, and will set its count")
	}
	return nil
}

func (s *service) planScale(ctx context.Context, r step.Reader, live *types.Service) (step.Plan, error) {
	count := s.job.Counts[s.spec.ID()]
	if live.SchedulingStrategy == types.SchedulingStrategyDaemon {
		return step.Plan{}, errDaemonCount
	}
	c := &change{service: s, planned: withoutEvents(live)}
	if count != live.DesiredCount {
		c.settings = settings.Scaled(count)
	}
	if err := c.aimCount(ctx, r, false); err != nil {
		return step.Plan{}, err
	}
	return c.plan(ctx, r)
}

// plan completes a change whose aims are set, checks it, and words it.
func (c *change) plan(ctx context.Context, r step.Reader) (step.Plan, error) {
	live, err := c.liveSettings()
	if err != nil {
		return step.Plan{}, err
	}
	c.settle()
	if c.want != nil && c.differs() {
		c.changes = taskdef.Diff(c.runningDefinition(), c.want)
		c.family(c.want)
	}
	c.changes = append(append(c.changes, c.settings.Changes(live)...), c.tags.changes()...)
	err = c.preflight(ctx, r, c.settings.Applied(live))
	plan := step.Plan{
		Action: event.ActionUpdate, Changes: c.changes, Warnings: c.warnings, Notes: c.notes, Summary: c.summary(), Apply: c.apply,
	}
	if c.creating() {
		plan.Action = event.ActionCreate
	} else if c.idle() {
		plan.Action, plan.Apply = event.ActionNone, c.applyIdle
	}
	return plan, err
}

// settle decides what follows from the aims: whether to force, and whether to register.
func (c *change) settle() {
	if c.want == nil || c.creating() || c.differs() {
		return
	}
	if count := c.settings[settings.Count]; c.force == "" && (count == nil || fmt.Sprint(count) != "0") {
		c.force = rollout.Broken(c.planned)
	}
	// A deregistered revision keeps running, but no deployment can start on it.
	if c.revision == "" && (c.running.Active || !c.rolls()) {
		c.revision = c.running.ARN
	}
}

func (c *change) liveSettings() (settings.Settings, error) {
	if c.creating() {
		return settings.Settings{}, nil
	}
	return settings.Of(c.planned)
}

func (c *change) creating() bool { return !rollout.Active(c.planned) }

func (c *change) runningDefinition() *taskdef.Definition {
	if c.running == nil {
		return nil
	}
	return c.running.Definition
}

// differs reports whether the service is to run another task definition.
func (c *change) differs() bool {
	return c.want != nil && (c.running == nil || !c.want.MetBy(c.running.Definition) || c.revision != "" && c.revision != c.running.ARN)
}

// rolls reports whether the change starts a deployment.
func (c *change) rolls() bool { return c.differs() || c.force != "" || c.settings.Rolls() }

// joins reports whether what the change wants is rolling out already.
func (c *change) joins() bool { return c.want != nil && !c.rolls() && !rollout.Settled(c.planned) }

func (c *change) idle() bool {
	return !c.rolls() && !c.joins() && len(c.settings) == 0 && c.tags.empty()
}

func (c *change) summary() string {
	if c.creating() {
		return "create the service, on a revision of " + c.want.Family()
	}
	now := taskdef.Name(aws.ToString(c.planned.TaskDefinition))
	switch {
	case c.differs() && c.job.Verb == event.VerbRollback:
		if c.revision == "" {
			return fmt.Sprintf("roll %s back from %s to a copy of a deregistered revision", c.spec.Name, now)
		}
		return fmt.Sprintf("roll %s back from %s to %s", c.spec.Name, now, taskdef.Name(c.revision))
	case c.differs():
		return fmt.Sprintf("new revision of %s, now on %s", c.want.Family(), now)
	case c.force != "":
		return fmt.Sprintf("replace the tasks of %s (%s)", now, c.force)
	case c.rolls():
		return "new settings, which replace the tasks of " + now
	case c.joins():
		return "join the rollout of " + now
	case len(c.settings) == 1 && c.settings[settings.Count] != nil:
		return fmt.Sprintf("scale from %d to %v", c.planned.DesiredCount, c.settings[settings.Count])
	case !c.idle():
		return "new settings, with no new tasks"
	}
	return "already on " + now
}
