package ecs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// A task is the step that runs a one-off task, which must exit 0.
type task struct {
	*base
	standing atomic.Pointer[standing]

	want *taskdef.Definition
	// revision is the ARN of want, or empty if one must be found or registered.
	revision string
	// running is the revision of the service that lends want, if it has one.
	running *taskdef.Revision
	// proven says that the service had finished deploying want when the run was planned.
	proven    bool
	container string
	request   *ecs.RunTaskInput
}

// Plan implements step.Step.
func (t *task) Plan(ctx context.Context, r step.Reader) (step.Plan, error) {
	if err := t.signIn(ctx, r); err != nil {
		return step.Plan{}, err
	}
	network, likely, err := t.aim(ctx, r)
	if err != nil {
		return step.Plan{}, err
	}
	plan := step.Plan{Target: t.target(), Action: event.ActionNone}
	t.secrets.add(slices.Collect(maps.Values(t.spec.Task.Environment))...)
	var faults [3]error
	t.container, faults[0] = t.want.MainContainer(t.spec.Task.Container, likely...)
	if faults[1] = t.prepareRequest(network); faults[1] == nil && t.revision == "" {
		var running *taskdef.Definition
		if t.running != nil {
			running = t.running.Definition
		}
		t.family(t.want)
		plan.Warnings, faults[2] = t.checkDefinition(ctx, r, t.want, running, onFargate(t.request.LaunchType, t.request.CapacityProviderStrategy))
	}
	if err := errors.Join(faults[:]...); err != nil {
		return plan, err
	}
	if !t.due(r) {
		plan.Summary = "its service already runs " + taskdef.Name(t.running.ARN)
		if moving := t.want.MovingImages(); t.job.Force && len(moving) > 0 {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("--force may pull newer code as %s, but does not run this task on it: use a new tag for each release", moving[0]))
		}
		return plan, nil
	}
	if !taskdef.Essential(t.want.Container(t.container)) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("container %s is not essential, so the task, and this step, go on until one that is has exited", t.container))
	}
	plan.Action, plan.Changes, plan.Apply = event.ActionCreate, t.changes(), t.apply
	plan.Summary = fmt.Sprintf("run container %s once, on %s", t.container, cmp.Or(taskdef.Name(t.revision), "the new revision of "+t.want.Family()))
	return plan, nil
}

// aim sets the definition to run. It returns the network that is lent with it, and the names that
// its main container is likely to have.
func (t *task) aim(ctx context.Context, r step.Reader) (network settings.Settings, likely []string, err error) {
	if t.spec.Task.Definition != nil {
		if t.want, err = t.standalone(ctx, r, *t.spec.Task.Definition); err == nil {
			// Nothing else in the plan would find that the cluster is not there.
			if _, err = t.session.TaskARNs(ctx, r, awsapi.Check, ecs.ListTasksInput{Cluster: aws.String(t.cluster()), Family: t.want.Request.Family}); !errors.Is(err, awsapi.ErrNoCluster) {
				err = nil
			}
		}
		return settings.Settings{}, []string{t.spec.Name}, err
	}
	lender := &service{base: &base{cloud: t.cloud, job: t.job, spec: t.company.byID()[t.spec.Task.Service], company: t.company}}
	if err := lender.signIn(ctx, r); err != nil {
		return nil, nil, err
	}
	if lender.session.Account != t.session.Account || lender.session.Region != t.session.Region {
		return nil, nil, fmt.Errorf("the task and %s, whose revision it borrows, are in different accounts or regions: give both the same aws block", lender.spec.ID())
	}
	live, err := lender.read(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	if lender.creates(live) {
		live = nil
	} else if err := lender.mustExist(live); err != nil {
		return nil, nil, err
	} else if t.running, err = t.store.Get(ctx, r, aws.ToString(live.TaskDefinition)); err != nil {
		return nil, nil, err
	}
	if t.want, err = t.build(lender.spec.Service.Definition, t.running, lender.spec.Name); err != nil {
		return nil, nil, err
	}
	if t.running != nil && t.want.MetBy(t.running.Definition) {
		if t.proven = rollout.Settled(live); t.running.Active {
			t.revision = t.running.ARN
		}
	}
	current, err := settings.Of(live)
	wanted, wantedErr := settings.Wanted(lender.spec.Service, live == nil)
	return wanted.Applied(current), []string{lender.spec.Name, t.spec.Name}, errors.Join(err, wantedErr)
}

// prepareRequest builds the RunTask request, but for its revision and its identity. A task
// inherits nothing from a service by itself.
func (t *task) prepareRequest(lent settings.Settings) error {
	given, err := ecsdoc.Parse(t.spec.Task.Network)
	if err != nil {
		return err
	}
	members := ecsdoc.Object{}
	for _, member := range []string{"networkConfiguration", "platformVersion", "launchType", "capacityProviderStrategy", "placementConstraints"} {
		members[member] = lent[member]
	}
	maps.Copy(members, settings.Settings(given).Over(members))
	if t.request, err = ecsdoc.DecodeObject[ecs.RunTaskInput](members); err != nil {
		return err
	}
	// ECS takes a launch type or a strategy, never both.
	in := t.request
	if given["launchType"] != nil || len(in.CapacityProviderStrategy) == 0 {
		in.CapacityProviderStrategy = nil
	} else {
		in.LaunchType = ""
	}
	if given["platformVersion"] == nil && !onFargate(in.LaunchType, in.CapacityProviderStrategy) {
		in.PlatformVersion = nil
	}
	if len(in.PlacementConstraints) == 0 {
		in.PlacementConstraints = nil
	}
	in.Cluster = aws.String(t.cluster())
	if spec := t.spec.Task; len(spec.Command)+len(spec.Environment) > 0 {
		override := types.ContainerOverride{Name: &t.container, Environment: taskdef.Variables(spec.Environment)}
		if len(spec.Command) > 0 {
			override.Command = spec.Command
		}
		in.Overrides = &types.TaskOverride{ContainerOverrides: []types.ContainerOverride{override}}
		const limit = 8192
		if encoded, err := ecsdoc.Encode(in.Overrides); err == nil && len(encoded) > limit {
			return fmt.Errorf("its command and environment take %d characters, and ECS allows %d: move some into the image or the task definition", len(encoded), limit)
		}
	}
	return checkNetwork(t.want, in.NetworkConfiguration)
}

func (t *task) due(r step.Reader) bool {
	c, id := t.cloud, t.spec.ID()
	started := r.Earlier()[memoToken] != "" || r.Earlier()[memoTask] != ""
	c.mu.Lock()
	defer c.mu.Unlock()
	c.due[id] = c.due[id] || started || t.spec.Task.Always || !t.proven
	return c.due[id]
}

func (t *task) changes() []event.Change {
	given := fields.Fields{}
	if command := t.spec.Task.Command; len(command) > 0 {
		given["command"] = fields.JSON(command)
	}
	for name, value := range t.spec.Task.Environment {
		given["environment["+name+"]"] = value
	}
	changes := fields.Diff(nil, given)
	for i := range changes {
		changes[i].Masked = changes[i].Path != "command"
	}
	return changes
}

// Ask implements step.Step.
func (t *task) Ask(ctx context.Context, r step.Reader, q event.Query) (event.Answer, error) {
	now := cmp.Or(t.standing.Load(), &standing{consequence: "The task has not started, and will not. If it is starting already, it is stopped."})
	return t.answer(ctx, r, q, now, func() ([]types.Task, error) {
		if now.task == "" {
			return nil, nil
		}
		return t.session.Tasks(ctx, r, awsapi.Check, t.cluster(), []string{now.task})
	})
}
