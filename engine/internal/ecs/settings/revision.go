package settings

import (
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/ecsdoc"
)

// OfRevision returns the settings that a service revision tells: those that belong to a deployment.
func OfRevision(r *types.ServiceRevision) (Settings, error) {
	return ecsdoc.EncodeObject(&ecs.CreateServiceInput{
		CapacityProviderStrategy: r.CapacityProviderStrategy, LaunchType: r.LaunchType, LoadBalancers: r.LoadBalancers,
		NetworkConfiguration: r.NetworkConfiguration, PlatformVersion: r.PlatformVersion,
		ServiceConnectConfiguration: r.ServiceConnectConfiguration, ServiceRegistries: r.ServiceRegistries,
		VolumeConfigurations: r.VolumeConfigurations, VpcLatticeConfigurations: r.VpcLatticeConfigurations,
	})
}
