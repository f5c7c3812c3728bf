package logs

import (
	"cmp"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// hostSkew is how far the clock that stamps a container's lines may be from ECS's.
const hostSkew = 5 * time.Minute

// StreamOf returns a container's log in CloudWatch or, failing that, says where it goes.
func StreamOf(task *types.Task, container *types.ContainerDefinition) (stream *awsapi.Stream, elsewhere string) {
	if container == nil {
		return nil, ""
	}
	name, config := aws.ToString(container.Name), container.LogConfiguration
	switch {
	case config == nil:
		return nil, fmt.Sprintf("Container %s has no logConfiguration, so its output is not kept", name)
	case config.LogDriver == types.LogDriverAwsfirelens:
		return nil, fmt.Sprintf("Container %s logs through FireLens to %s, which slipway does not read", name, fireLensOutput(config.Options))
	case config.LogDriver != types.LogDriverAwslogs:
		return nil, fmt.Sprintf("Container %s logs to %s, which slipway does not read", name, config.LogDriver)
	}
	stream = &awsapi.Stream{Task: diagnose.TaskID(task), Container: name, Region: config.Options["awslogs-region"], Group: config.Options["awslogs-group"]}
	if task.CreatedAt != nil {
		stream.Since = task.CreatedAt.Add(-hostSkew)
	}
	if task.StoppedAt != nil {
		stream.Until = task.StoppedAt.Add(hostSkew)
	}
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

// fireLensPlaces are the options that name a destination. Others can hold keys, and are never shown.
var fireLensPlaces = []struct{ option, noun string }{
	{"log_group_name", "log group"}, {"delivery_stream", "delivery stream"}, {"stream", "stream"}, {"bucket", "bucket"},
}

// fireLensOutput describes the output that a container's options give to Fluent Bit or Fluentd.
func fireLensOutput(options map[string]string) string {
	plugin := cmp.Or(options["Name"], options["name"], options["@type"])
	if plugin == "" {
		return "the outputs in its router's configuration"
	}
	for _, place := range fireLensPlaces {
		if value := options[place.option]; value != "" {
			return fmt.Sprintf("%s (%s %s)", plugin, place.noun, value)
		}
	}
	return plugin
}
