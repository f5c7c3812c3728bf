package awsapi

import (
	"path"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
)

// Clamp returns the count in the range that is nearest to count.
func (r Range) Clamp(count int32) int32 { return min(max(count, r.Min), r.Max) }

// BoundsRequest returns the request that moves the bounds of a service's scalable target. A bound that
// is nil stays. Given both, it creates a target that does not exist.
func BoundsRequest(cluster, service string, lowest, highest *int32) *scaling.RegisterScalableTargetInput {
	return &scaling.RegisterScalableTargetInput{
		ServiceNamespace:  scalingtypes.ServiceNamespaceEcs,
		ScalableDimension: scalingtypes.ScalableDimensionECSServiceDesiredCount,
		ResourceId:        new(scalableID(cluster, service)),
		MinCapacity:       lowest,
		MaxCapacity:       highest,
	}
}

func scalableID(cluster, service string) string {
	return "service/" + path.Base(cluster) + "/" + service
}
