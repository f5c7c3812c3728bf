package awsapi

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/cloud"
)

// AwaitTaskShare holds routine looks at tasks to their share of the bucket. hurry cuts the wait short.
func (s *Session) AwaitTaskShare(ctx context.Context, hurry <-chan struct{}) {
	turn := s.taskShare.Reserve()
	select {
	case <-time.After(turn.Delay()):
		return
	case <-hurry:
	case <-ctx.Done():
	}
	turn.Cancel()
}

// TaskARNs follows every page of a ListTasks request.
func (s *Session) TaskARNs(ctx context.Context, r cloud.Reader, e Effort, in ecs.ListTasksInput) ([]string, error) {
	arns, _, err := s.SomeTaskARNs(ctx, r, e, in, math.MaxInt)
	return arns, err
}

// SomeTaskARNs is TaskARNs for at most so many pages. whole is false if there are more.
func (s *Session) SomeTaskARNs(ctx context.Context, r cloud.Reader, e Effort, in ecs.ListTasksInput, pages int) (arns []string, whole bool, err error) {
	for range pages {
		page, err := s.listTasks.try(ctx, r, e, &in)
		if err != nil {
			return nil, false, s.nameCluster(err, aws.ToString(in.Cluster))
		}
		arns = append(arns, page.TaskArns...)
		if in.NextToken = page.NextToken; aws.ToString(in.NextToken) == "" {
			whole = true
			break
		}
	}
	slices.Sort(arns)
	return slices.Compact(arns), whole, nil
}

// Tasks describes tasks, oldest first. It leaves out those that ECS does not know.
func (s *Session) Tasks(ctx context.Context, r cloud.Reader, e Effort, cluster string, arns []string) ([]types.Task, error) {
	var tasks []types.Task
	for chunk := range slices.Chunk(arns, pageSize) {
		out, err := s.describeTasks.try(ctx, r, e, &ecs.DescribeTasksInput{Cluster: &cluster, Tasks: chunk})
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, out.Tasks...)
	}
	slices.SortStableFunc(tasks, func(a, b types.Task) int { return aws.ToTime(a.CreatedAt).Compare(aws.ToTime(b.CreatedAt)) })
	return tasks, nil
}

// TasksRefusal returns why a cluster's tasks cannot be read, once a call has shown that they never
// can: it was denied, or the endpoint does not offer it. It is nil otherwise.
func (s *Session) TasksRefusal(cluster string) error {
	resource := clusterResource(cluster)
	return cmp.Or(s.listTasks.feature.refusal(resource), s.describeTasks.feature.refusal(resource))
}
