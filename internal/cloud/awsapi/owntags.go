package awsapi

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/stamp"
)

// ClusterARN takes a cluster's name or its ARN.
func (s *Session) ClusterARN(cluster string) string {
	if arn.IsARN(cluster) {
		return cluster
	}
	caller, _ := arn.Parse(s.Identity)
	return arn.ARN{Partition: caller.Partition, Service: "ecs", Region: s.Region, AccountID: s.Account, Resource: "cluster/" + cluster}.String()
}

// A clusterTags is the latest read of one cluster's tags.
type clusterTags struct {
	// reading admits one step at a time.
	reading pace.Lane
	tags    []types.Tag
	at      time.Time
}

// ClusterTags returns a cluster's tags from a read that began at most maxAge ago, which all steps
// share. If they cannot be read there are none, and the operator is told once.
func (s *Session) ClusterTags(ctx context.Context, r cloud.Reader, cluster string, maxAge time.Duration) []types.Tag {
	oldest := time.Now().Add(-maxAge)
	latest, err := s.clusterTags.Get(ctx, cluster, func() (*clusterTags, error) { return &clusterTags{}, nil })
	if err != nil || latest.reading.Enter(ctx, 0, nil) != nil {
		return nil
	}
	defer latest.reading.Leave()
	if !latest.at.Before(oldest) {
		return latest.tags
	}
	began := time.Now()
	out, err := s.listClusterTags.try(ctx, r, Check, &ecs.ListTagsForResourceInput{ResourceArn: new(s.ClusterARN(cluster))})
	switch {
	case err == nil:
		latest.tags, latest.at = out.Tags, began
	case ctx.Err() != nil:
	default:
		// The steps that have queued meanwhile do not each wait for a failure of their own.
		latest.at = time.Now()
		// A cluster that does not exist has no lock, and the step has more to say about it.
		if code := Code(err); code != "ClusterNotFoundException" && code != "InvalidParameterException" {
			s.pool.options.Note(fmt.Sprintf("Warning: ecs:ListTagsForResource cannot read the tags of cluster %s, so a lock on it is not seen.", path.Base(cluster)))
		}
	}
	return latest.tags
}

// describeWithOwnTags leaves only slipway's own tags on the services. AWS documents no further
// permission for them; if a policy refuses them all the same, the services are read without.
func (s *Session) describeWithOwnTags(ctx context.Context, in *ecs.DescribeServicesInput) (*ecs.DescribeServicesOutput, error) {
	if denied := s.serviceTagsDenied.Load(); denied != nil && denied.holds() {
		return s.describeServices.Send(ctx, in)
	}
	withTags := *in
	withTags.Include = []types.ServiceField{types.ServiceFieldTags}
	out, err := s.describeServices.Send(ctx, &withTags)
	if Denied(err) && strings.Contains(err.Error(), s.listTagsForResource.name) {
		s.serviceTagsDenied.Store(&denial{err, s.denialEnd()})
		s.pool.options.Note("Warning: ecs:ListTagsForResource is denied, so a lock on a service is not seen.")
		return s.describeServices.Send(ctx, in)
	}
	if err != nil {
		return nil, err
	}
	for i := range out.Services {
		service := &out.Services[i]
		service.Tags = slices.DeleteFunc(service.Tags, func(tag types.Tag) bool { return !stamp.Is(aws.ToString(tag.Key)) })
	}
	return out, nil
}

// TagValues returns tags by their keys.
func TagValues(tags []types.Tag) map[string]string {
	values := make(map[string]string, len(tags))
	for _, tag := range tags {
		values[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return values
}
