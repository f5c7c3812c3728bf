package ecsdoc

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/stamp"
)

// RegisterRequest returns the request that registers a copy of a described task definition. It
// shares memory with its arguments.
func RegisterRequest(d *types.TaskDefinition, tags []types.Tag) *ecs.RegisterTaskDefinitionInput {
	return &ecs.RegisterTaskDefinitionInput{
		ContainerDefinitions:          d.ContainerDefinitions,
		Cpu:                           d.Cpu,
		EnableFaultInjection:          d.EnableFaultInjection,
		EphemeralStorage:              d.EphemeralStorage,
		ExecutionRoleArn:              d.ExecutionRoleArn,
		Family:                        d.Family,
		InferenceAccelerators:         d.InferenceAccelerators, //nolint:staticcheck // old revisions have it, and a copy drops nothing
		IpcMode:                       d.IpcMode,
		Memory:                        d.Memory,
		NetworkMode:                   d.NetworkMode,
		PidMode:                       d.PidMode,
		PlacementConstraints:          d.PlacementConstraints,
		ProxyConfiguration:            d.ProxyConfiguration,
		RequiresCompatibilities:       d.RequiresCompatibilities,
		RuntimePlatform:               d.RuntimePlatform,
		Tags:                          OwnTags(tags),
		TaskRoleArn:                   d.TaskRoleArn,
		TrustedExecutionConfiguration: d.TrustedExecutionConfiguration,
		Volumes:                       d.Volumes,
	}
}

// CreateRequest returns the settings of a described service as a CreateService request, without
// its cluster, name, task definition and role. It shares memory with s.
func CreateRequest(s *types.Service) *ecs.CreateServiceInput {
	request := &ecs.CreateServiceInput{
		AvailabilityZoneRebalancing:   s.AvailabilityZoneRebalancing,
		CapacityProviderStrategy:      s.CapacityProviderStrategy,
		DeploymentConfiguration:       s.DeploymentConfiguration,
		DeploymentController:          s.DeploymentController,
		EnableECSManagedTags:          s.EnableECSManagedTags,
		EnableExecuteCommand:          s.EnableExecuteCommand,
		HealthCheckGracePeriodSeconds: s.HealthCheckGracePeriodSeconds,
		LaunchType:                    s.LaunchType,
		LoadBalancers:                 s.LoadBalancers,
		NetworkConfiguration:          s.NetworkConfiguration,
		PlacementConstraints:          s.PlacementConstraints,
		PlacementStrategy:             s.PlacementStrategy,
		PlatformVersion:               s.PlatformVersion,
		PropagateTags:                 s.PropagateTags,
		SchedulingStrategy:            s.SchedulingStrategy,
		ServiceRegistries:             s.ServiceRegistries,
		Tags:                          OwnTags(s.Tags),
	}
	if s.SchedulingStrategy != types.SchedulingStrategyDaemon {
		request.DesiredCount = aws.Int32(s.DesiredCount)
	}
	for _, d := range s.Deployments {
		// ECS reports these three on the deployment only.
		if aws.ToString(d.Status) == "PRIMARY" {
			request.ServiceConnectConfiguration = d.ServiceConnectConfiguration
			request.VolumeConfigurations = d.VolumeConfigurations
			request.VpcLatticeConfigurations = d.VpcLatticeConfigurations
		}
	}
	return request
}

// OwnTags returns the tags that are neither AWS's nor slipway's. It is nil if there are none,
// because ECS refuses an empty list.
func OwnTags(tags []types.Tag) []types.Tag {
	var own []types.Tag
	for _, tag := range tags {
		if key := aws.ToString(tag.Key); !strings.HasPrefix(strings.ToLower(key), "aws:") && !stamp.Is(key) {
			own = append(own, tag)
		}
	}
	return own
}
