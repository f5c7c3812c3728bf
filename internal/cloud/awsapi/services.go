package awsapi

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"golang.org/x/time/rate"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/panics"
)

const (
	// ServicesPerCall is the most that one DescribeServices takes.
	ServicesPerCall = 10
	pageSize        = 100
	// gathering is how long a batch that is not full waits for more names.
	gathering = 5 * time.Millisecond
	// batchTimeout is the deadline of a call that no single step owns.
	batchTimeout = 15 * time.Second
)

// Service reads a service, in one call with others. It returns nil if there is none. The result is
// shared, and must not be changed. Of its tags it has slipway's own.
func (s *Session) Service(ctx context.Context, r cloud.Reader, cluster, name string) (service *types.Service, err error) {
	// The batch pays for the call and sets its deadline, so the attempt's context goes unused.
	err = r.Read(ctx, cloud.Op{Name: s.describeServices.name}, func(context.Context) (err error) {
		service, err = s.reads.describe(ctx, cluster, name)
		return err
	})
	return service, s.suggestClusters(ctx, r, s.nameCluster(err, cluster))
}

// PollService is one attempt at Service. All polls together use only a share of the bucket, so
// in a large fleet it takes longer.
func (s *Session) PollService(ctx context.Context, cluster, name string) (*types.Service, error) {
	service, err := s.polls.describe(ctx, cluster, name)
	return service, s.nameCluster(err, cluster)
}

// ServiceNames lists a cluster's services, sorted.
func (s *Session) ServiceNames(ctx context.Context, r cloud.Reader, cluster string) ([]string, error) {
	return s.serviceNames(ctx, r, Required, cluster)
}

// SuggestServices ends a refusal with the services that a cluster has, if they can be listed.
func (s *Session) SuggestServices(ctx context.Context, r cloud.Reader, cluster string) string {
	return s.suggest(ctx, "its services", cluster, func() ([]string, error) { return s.serviceNames(ctx, r, Check, cluster) })
}

func (s *Session) serviceNames(ctx context.Context, r cloud.Reader, e Effort, cluster string) ([]string, error) {
	var names []string
	in := &ecs.ListServicesInput{Cluster: &cluster, MaxResults: aws.Int32(pageSize)}
	for {
		page, err := s.listServices.try(ctx, r, e, in)
		if err != nil {
			return nil, s.suggestClusters(ctx, r, s.nameCluster(err, cluster))
		}
		for _, arn := range page.ServiceArns {
			names = append(names, path.Base(arn))
		}
		if in.NextToken = page.NextToken; aws.ToString(in.NextToken) == "" {
			slices.Sort(names)
			return slices.Compact(names), nil
		}
	}
}

// Tags reads the tags of a resource.
func (s *Session) Tags(ctx context.Context, r cloud.Reader, arn *string) ([]types.Tag, error) {
	out, err := s.listTagsForResource.Read(ctx, r, &ecs.ListTagsForResourceInput{ResourceArn: arn})
	if err != nil {
		return nil, err
	}
	return out.Tags, nil
}

// A batcher merges the DescribeServices calls of steps that ask at about the same time.
type batcher struct {
	session *Session
	share   *rate.Limiter
	// ownTags has it read slipway's own tags too.
	ownTags bool

	mu sync.Mutex
	// open holds, by cluster, the batch that still takes names.
	open map[string]*batch
}

type batch struct {
	cluster string
	names   map[string]bool
	full    chan struct{}
	done    chan struct{}
	found   map[string]*types.Service
	err     error
}

func (b *batcher) describe(ctx context.Context, cluster, name string) (*types.Service, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	joined := b.join(cluster, name)
	select {
	case <-joined.done:
		if retry, ok := errors.AsType[*cloud.Retry](joined.err); ok {
			return nil, new(*retry)
		}
		return joined.found[path.Base(name)], joined.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (b *batcher) join(cluster, name string) *batch {
	b.mu.Lock()
	defer b.mu.Unlock()
	joined := b.open[cluster]
	if joined == nil {
		joined = &batch{cluster: cluster, names: map[string]bool{}, full: make(chan struct{}), done: make(chan struct{})}
		sending := b.session.pool.spawn(func(ctx context.Context) {
			joined.err = panics.Catch(func() error { return b.send(ctx, joined) })
			close(joined.done)
		})
		if !sending {
			joined.err = context.Canceled
			close(joined.done)
			return joined
		}
		if b.open == nil {
			b.open = map[string]*batch{}
		}
		b.open[cluster] = joined
	}
	if joined.names[name] = true; len(joined.names) == ServicesPerCall {
		delete(b.open, cluster)
		close(joined.full)
	}
	return joined
}

func (b *batcher) seal(sealed *batch) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open[sealed.cluster] == sealed {
		delete(b.open, sealed.cluster)
	}
	return slices.Sorted(maps.Keys(sealed.names))
}

// send keeps the batch open for as long as it waits for its turn.
func (b *batcher) send(ctx context.Context, sent *batch) error {
	select {
	case <-sent.full:
	case <-time.After(gathering):
	}
	action := &b.session.describeServices
	budget, waiter := action.Op().Budget, pace.Waiter{}
	if b.share != nil {
		waiter.Rank = 1
		_ = pace.Sleep(ctx, b.share.Reserve().Delay()) // Wait sees the same context
	}
	err := budget.Wait(ctx, waiter)
	names := b.seal(sent)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	describe := action.Send
	if b.ownTags {
		describe = b.session.describeWithOwnTags
	}
	out, err := describe(ctx, &ecs.DescribeServicesInput{Cluster: &sent.cluster, Services: names})
	if retry, ok := errors.AsType[*cloud.Retry](err); ok && retry.Reason == event.ReasonThrottled {
		budget.Throttled(0)
	}
	if err != nil {
		return err
	}
	sent.found = servicesByName(out)
	return nil
}

func servicesByName(out *ecs.DescribeServicesOutput) map[string]*types.Service {
	found := make(map[string]*types.Service, len(out.Services))
	for _, service := range out.Services {
		// A deleted service can be listed beside a new one of its name.
		if name := aws.ToString(service.ServiceName); found[name] == nil || aws.ToString(service.Status) == "ACTIVE" {
			found[name] = &service
		}
	}
	return found
}
