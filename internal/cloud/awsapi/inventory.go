package awsapi

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/cloud"
)

// AllServices reads a cluster's services with their tags, in the order of their names. One that
// went away after it was listed has only its name, its ARN, and ECS's reason as its status.
func (s *Session) AllServices(ctx context.Context, r cloud.Reader, cluster string) ([]types.Service, error) {
	names, err := s.ServiceNames(ctx, r, cluster)
	if err != nil {
		return nil, err
	}
	var services []types.Service
	for batch := range slices.Chunk(names, ServicesPerCall) {
		out, err := s.describeServices.Read(ctx, r, &ecs.DescribeServicesInput{
			Cluster: &cluster, Services: batch, Include: []types.ServiceField{types.ServiceFieldTags},
		})
		if err != nil {
			return nil, s.nameCluster(err, cluster)
		}
		services = append(services, out.Services...)
		for _, gone := range out.Failures {
			name := path.Base(aws.ToString(gone.Arn))
			services = append(services, types.Service{ServiceArn: gone.Arn, ServiceName: &name, Status: gone.Reason})
		}
	}
	slices.SortFunc(services, func(a, b types.Service) int {
		return strings.Compare(aws.ToString(a.ServiceName), aws.ToString(b.ServiceName))
	})
	return services, nil
}
