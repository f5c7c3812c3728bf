package awsapi

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/text"
)

// ErrNoCluster matches the error for a cluster that does not exist.
var ErrNoCluster = errors.New("no such cluster")

// ClusterNames lists the clusters of the session's account and region, sorted.
func (s *Session) ClusterNames(ctx context.Context, r cloud.Reader, e Effort) ([]string, error) {
	var names []string
	in := &ecs.ListClustersInput{MaxResults: aws.Int32(pageSize)}
	for {
		page, err := s.listClusters.try(ctx, r, e, in)
		if err != nil {
			return nil, err
		}
		for _, arn := range page.ClusterArns {
			names = append(names, path.Base(arn))
		}
		if in.NextToken = page.NextToken; aws.ToString(in.NextToken) == "" {
			slices.Sort(names)
			return names, nil
		}
	}
}

func (s *Session) nameCluster(err error, cluster string) error {
	if Code(err) == "ClusterNotFoundException" {
		return &marked{fmt.Errorf("there is no %s: check the cluster's name, the region and the profile", s.Place(cluster)), ErrNoCluster}
	}
	return err
}

// suggestClusters adds those that exist to the error for one that does not.
func (s *Session) suggestClusters(ctx context.Context, r cloud.Reader, err error) error {
	if !errors.Is(err, ErrNoCluster) {
		return err
	}
	return fmt.Errorf("%w%s", err, s.suggest(ctx, "the region's clusters", "", func() ([]string, error) { return s.ClusterNames(ctx, r, Check) }))
}

// suggest words a listing of something within a cluster, or within none, as the end of a refusal.
// Many steps can be refused for one mistake, so they share it. It is empty if the listing fails.
func (s *Session) suggest(ctx context.Context, what, within string, list func() ([]string, error)) string {
	key := what + " " + within
	defer s.suggestions.Forget(key) // a later refusal lists what there is then
	names, err := s.suggestions.Get(ctx, key, list)
	switch {
	case err != nil:
		return ""
	case len(names) == 0:
		return "; " + what + ": none"
	}
	return "; " + what + ": " + text.Some(names, text.ManyNames)
}
