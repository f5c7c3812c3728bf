package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/internal/cloud/awsprose"
)

// Exit codes of a container that was killed, or that ended when it was asked to.
const killed, terminated = 137, 143

// FailedByItself reports whether a container has an exit code that being stopped does not explain.
func FailedByItself(c *types.Container) bool {
	code := aws.ToInt32(c.ExitCode)
	return code != 0 && code != killed && code != terminated
}

// A symptom is how strongly a container's state suggests that it ended its task.
type symptom int

const (
	noSymptom symptom = iota
	wasTerminated
	ended
	exitedBadly
	failsHealthCheck
	reportsError
)

func symptomOf(task *types.Task, c *types.Container) symptom {
	reason := aws.ToString(c.Reason)
	// A task that has run did so without any container that could not be pulled.
	harmless := awsprose.CannotPull.In(reason) && task.StartedAt != nil
	switch {
	case awsprose.AnyError.In(reason) && !harmless:
		return reportsError
	case c.HealthStatus == types.HealthStatusUnhealthy:
		return failsHealthCheck
	case FailedByItself(c):
		return exitedBadly
	case c.ExitCode != nil && *c.ExitCode != terminated:
		return ended
	case c.ExitCode != nil:
		return wasTerminated
	}
	return noSymptom
}

// failedContainer returns the container that ended the task, not one that was killed along with it.
// One that ECS added, such as Service Connect's proxy, is blamed only if no declared one is at fault.
func failedContainer(task *types.Task, definition *taskdef.Definition) *types.Container {
	blamed := failedDeclared(task, definition)
	if symptomOf(task, blamed) >= exitedBadly || namedByTask(task, blamed, definition) {
		return blamed
	}
	for i, c := range task.Containers {
		name := aws.ToString(c.Name)
		needed := definition.Container(name) == nil && !awsprose.SecurityAgent.In(name)
		if needed && symptomOf(task, &c) >= exitedBadly {
			return &task.Containers[i]
		}
	}
	return blamed
}

// failedDeclared goes by the definition's order in a tie, since ECS lists containers in no fixed one.
func failedDeclared(task *types.Task, definition *taskdef.Definition) *types.Container {
	place := func(c types.Container) int {
		return slices.IndexFunc(definition.Request.ContainerDefinitions, func(d types.ContainerDefinition) bool {
			return aws.ToString(d.Name) == aws.ToString(c.Name)
		})
	}
	declared := slices.DeleteFunc(slices.Clone(task.Containers), func(c types.Container) bool { return place(c) < 0 })
	if len(declared) == 0 {
		return &types.Container{}
	}
	return new(slices.MaxFunc(declared, func(a, b types.Container) int {
		return cmp.Or(cmp.Compare(blameScore(task, &a, definition), blameScore(task, &b, definition)), cmp.Compare(place(b), place(a)))
	}))
}

func blameScore(task *types.Task, c *types.Container, definition *taskdef.Definition) int {
	score := int(symptomOf(task, c))
	keptFromStarting := awsprose.CannotPull.In(aws.ToString(c.Reason)) && task.StopCode == types.TaskStopCodeTaskFailedToStart
	if blocksDependants(c, definition) || keptFromStarting || namedByTask(task, c, definition) {
		score += 16
	}
	if taskdef.Essential(definition.Container(aws.ToString(c.Name))) {
		score += 8
	}
	return score
}

func namedByTask(task *types.Task, c *types.Container, definition *taskdef.Definition) bool {
	image := imageOf(c, definition)
	return image != "" && strings.Contains(aws.ToString(task.StoppedReason), image)
}

// blocksDependants reports whether a container failed although another waits for it to succeed.
func blocksDependants(c *types.Container, definition *taskdef.Definition) bool {
	return FailedByItself(c) && slices.ContainsFunc(definition.Request.ContainerDefinitions, func(other types.ContainerDefinition) bool {
		return slices.ContainsFunc(other.DependsOn, func(d types.ContainerDependency) bool {
			return d.Condition == types.ContainerConditionSuccess && aws.ToString(d.ContainerName) == aws.ToString(c.Name)
		})
	})
}

// imageOf is empty for a container that ECS added, unless ECS names its image.
func imageOf(c *types.Container, definition *taskdef.Definition) string {
	if declared := definition.Container(aws.ToString(c.Name)); declared != nil {
		return aws.ToString(declared.Image)
	}
	return aws.ToString(c.Image)
}
