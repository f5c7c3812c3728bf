package awsapi

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
)

// AwaitTaskShare holds routine looks at tasks to half of their bucket. hurry cuts the wait short.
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
	var arns []string
	for {
		page, err := s.listTasks.try(ctx, r, e, &in)
		if err != nil {
			return nil, s.nameCluster(err, aws.ToString(in.Cluster))
		}
		arns = append(arns, page.TaskArns...)
		if in.NextToken = page.NextToken; aws.ToString(in.NextToken) == "" {
			slices.Sort(arns)
			return slices.Compact(arns), nil
		}
	}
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

// A Stream is one container's log in CloudWatch, and a place in it.
type Stream struct {
	Task, Container string
	// Region is empty for the session's own.
	Region, Group, Name string
	// Since, if set, is where reading starts.
	Since time.Time
	token *string
}

// Tail returns the last lines of a stream, and leaves it at its end. A stream that does not exist
// is empty: its container may never have started.
func (s *Session) Tail(ctx context.Context, r cloud.Reader, e Effort, stream *Stream, count int32) ([]event.LogLine, error) {
	const emptyPages = 3
	in := &cloudwatchlogs.GetLogEventsInput{Limit: &count}
	for page := 0; ; page++ {
		lines, out, err := s.readLog(ctx, r, e, stream, in)
		if out == nil {
			return nil, err
		}
		if page == 0 {
			stream.token = out.NextForwardToken
		}
		// An empty page is not the end: only getting the same token back is.
		if len(lines) > 0 || page == emptyPages || aws.ToString(out.NextBackwardToken) == aws.ToString(in.NextToken) {
			return lines, nil
		}
		in.NextToken = out.NextBackwardToken
	}
}

// ReadOn returns the next page of a stream, and whether there may be more already.
func (s *Session) ReadOn(ctx context.Context, r cloud.Reader, e Effort, stream *Stream) (lines []event.LogLine, more bool, err error) {
	in := &cloudwatchlogs.GetLogEventsInput{StartFromHead: aws.Bool(true), NextToken: stream.token}
	lines, out, err := s.readLog(ctx, r, e, stream, in)
	if out == nil {
		return nil, false, err
	}
	stream.token = out.NextForwardToken
	return lines, aws.ToString(stream.token) != aws.ToString(in.NextToken), nil
}

func (s *Session) readLog(ctx context.Context, r cloud.Reader, e Effort, stream *Stream, in *cloudwatchlogs.GetLogEventsInput,
) ([]event.LogLine, *cloudwatchlogs.GetLogEventsOutput, error) {
	region, err := s.in(ctx, cmp.Or(stream.Region, s.Region))
	if err != nil {
		return nil, nil, err
	}
	in.LogGroupName, in.LogStreamName = &stream.Group, &stream.Name
	if !stream.Since.IsZero() {
		in.StartTime = aws.Int64(stream.Since.UnixMilli())
	}
	out, err := region.getLogEvents.try(ctx, r, e, in)
	if Code(err) == "ResourceNotFoundException" {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	lines := make([]event.LogLine, len(out.Events))
	for i, line := range out.Events {
		lines[i] = event.LogLine{
			At: time.UnixMilli(aws.ToInt64(line.Timestamp)), Task: stream.Task, Container: stream.Container, Text: aws.ToString(line.Message),
		}
	}
	return lines, out, nil
}

// TasksRefusal returns why tasks cannot be read, once a call has shown that they never can: it was
// denied, or the endpoint does not offer it. It is nil otherwise.
func (s *Session) TasksRefusal() error {
	return cmp.Or(s.listTasks.feature.refusal(), s.describeTasks.feature.refusal())
}
