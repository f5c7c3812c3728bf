package task

import (
	"fmt"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/internal/ecsdoc"
	"github.com/slipway/slipway/internal/spec"
)

// overridesLimit is the most characters that ECS accepts in a task's overrides.
const overridesLimit = 8192

// request builds the RunTask request, but for its revision and its identity. A task inherits nothing
// from a service by itself, so lent holds the service's settings, if there is one.
func request(s *scope.Scope, p plan, lent settings.Settings) (*ecs.RunTaskInput, error) {
	given, err := ecsdoc.Parse(s.Spec.Task.Network)
	if err != nil {
		return nil, err
	}
	members := ecsdoc.Object{}
	for _, member := range []string{"networkConfiguration", "platformVersion", "launchType", "capacityProviderStrategy", "placementConstraints", "volumeConfigurations"} {
		members[member] = lent[member]
	}
	maps.Copy(members, settings.Settings(given).Over(members))
	in, err := ecsdoc.DecodeObject[ecs.RunTaskInput](members)
	if err != nil {
		return nil, err
	}
	// ECS takes a launch type or a strategy, never both.
	if given["launchType"] != nil || len(in.CapacityProviderStrategy) == 0 {
		in.CapacityProviderStrategy = nil
	} else {
		in.LaunchType = ""
	}
	if given["platformVersion"] == nil && !scope.OnFargate(in.LaunchType, in.CapacityProviderStrategy) {
		in.PlatformVersion = nil
	}
	if len(in.PlacementConstraints) == 0 {
		in.PlacementConstraints = nil
	}
	if in.VolumeConfigurations, err = volumes(p.want, in.VolumeConfigurations); err != nil {
		return nil, err
	}
	in.Cluster = aws.String(s.Cluster())
	if in.Overrides, err = overrides(s.Spec.Task, p.container); err != nil {
		return nil, err
	}
	return in, scope.CheckNetwork(p.want, in.NetworkConfiguration)
}

func overrides(task *spec.Task, container string) (*types.TaskOverride, error) {
	if len(task.Command)+len(task.Environment) == 0 {
		return nil, nil
	}
	override := types.ContainerOverride{Name: &container, Environment: taskdef.Variables(task.Environment)}
	if len(task.Command) > 0 {
		override.Command = task.Command
	}
	all := &types.TaskOverride{ContainerOverrides: []types.ContainerOverride{override}}
	if encoded, err := ecsdoc.Encode(all); err == nil && len(encoded) > overridesLimit {
		return nil, fmt.Errorf("its command and environment take %d characters, and ECS allows %d: move some into the image or the task definition", len(encoded), overridesLimit)
	}
	return all, nil
}
