// Package logs reads what the containers of ECS tasks have written to CloudWatch.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

const (
	// CauseLines is how much of a failed container's log goes with a cause.
	CauseLines = 15
	// tailLines is how much of each container's log is shown when no time to start from is given.
	tailLines = 100
)

// StreamOf returns a container's log in CloudWatch or, failing that, says where it goes.
func StreamOf(task *types.Task, container *types.ContainerDefinition) (stream *awsapi.Stream, elsewhere string) {
	if container == nil {
		return nil, ""
	}
	name, config := aws.ToString(container.Name), container.LogConfiguration
	switch {
	case config == nil:
		return nil, fmt.Sprintf("Container %s has no logConfiguration, so its output is not kept", name)
	case config.LogDriver != types.LogDriverAwslogs:
		return nil, fmt.Sprintf("Container %s logs to %s, which slipway does not read", name, config.LogDriver)
	}
	stream = &awsapi.Stream{Task: diagnose.TaskID(task), Container: name, Region: config.Options["awslogs-region"], Group: config.Options["awslogs-group"]}
	if prefix := config.Options["awslogs-stream-prefix"]; prefix != "" {
		stream.Name = prefix + "/" + name + "/" + stream.Task
		return stream, ""
	}
	for _, running := range task.Containers {
		if aws.ToString(running.Name) == name && aws.ToString(running.RuntimeId) != "" {
			stream.Name = *running.RuntimeId
			return stream, ""
		}
	}
	return nil, ""
}

// streamsOf returns the logs of all containers of some tasks. If there is none because they go
// elsewhere, the error says so.
func streamsOf(ctx context.Context, r step.Reader, s *scope.Scope, tasks []types.Task) (streams []*awsapi.Stream, err error) {
	var why string
	for _, task := range tasks {
		revision, err := s.Revision(ctx, r, task.TaskDefinitionArn)
		if err != nil {
			return nil, err
		}
		for _, container := range revision.Request.ContainerDefinitions {
			stream, elsewhere := StreamOf(&task, &container)
			if why = cmp.Or(why, elsewhere); stream != nil {
				streams = append(streams, stream)
			}
		}
	}
	if len(streams) == 0 && why != "" {
		return nil, errors.New(why)
	}
	return streams, nil
}

// Merged masks lines of several streams and sorts them by time.
func Merged(s *scope.Scope, lines []event.LogLine) []event.LogLine {
	for i := range lines {
		lines[i].Text = s.Secrets.Hide(lines[i].Text)
	}
	slices.SortStableFunc(lines, func(a, b event.LogLine) int { return a.At.Compare(b.At) })
	return lines
}

// Latest returns the end of the logs of the newest of some tasks.
func Latest(ctx context.Context, r step.Reader, s *scope.Scope, tasks []types.Task) (lines []event.LogLine, err error) {
	const newest = 3
	streams, err := streamsOf(ctx, r, s, tasks[max(0, len(tasks)-newest):])
	for _, stream := range streams {
		tail, err := s.Session.Tail(ctx, r, awsapi.Check, stream, tailLines)
		if err != nil {
			return nil, err
		}
		lines = append(lines, tail...)
	}
	return Merged(s, lines), err
}
