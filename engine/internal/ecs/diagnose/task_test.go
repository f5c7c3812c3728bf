package diagnose

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
)

func exited(name string, code int32) types.Container {
	return types.Container{Name: &name, ExitCode: &code}
}

func TestTheContainerThatEndedTheTaskIsBlamed(t *testing.T) {
	definition, err := taskdef.New(&ecs.RegisterTaskDefinitionInput{Family: aws.String("shop"), ContainerDefinitions: []types.ContainerDefinition{
		{Name: aws.String("app"), DependsOn: []types.ContainerDependency{{ContainerName: aws.String("setup"), Condition: types.ContainerConditionSuccess}}},
		{Name: aws.String("proxy")},
		{Name: aws.String("setup"), Essential: aws.Bool(false)},
		{Name: aws.String("agent"), Essential: aws.Bool(false)},
	}}, "123456789012")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		stop       types.TaskStopCode
		containers []types.Container
		want       string
	}{
		"not one that was killed with it": {
			types.TaskStopCodeEssentialContainerExited, []types.Container{exited("app", killed), exited("proxy", 2)}, "Container proxy exited with code 2",
		},
		"not one that was asked to stop": {
			types.TaskStopCodeEssentialContainerExited, []types.Container{exited("app", terminated), exited("proxy", 0)}, "Container proxy exited with code 0",
		},
		"not one that nothing needs": {
			types.TaskStopCodeEssentialContainerExited, []types.Container{exited("agent", 1), exited("app", killed)}, "Container app exited with code 137",
		},
		"the first of equals": {
			types.TaskStopCodeEssentialContainerExited, []types.Container{exited("app", 1), exited("proxy", 1)}, "Container app exited with code 1",
		},
		"one that others wait for": {
			types.TaskStopCodeTaskFailedToStart, []types.Container{{Name: aws.String("app")}, exited("setup", 3)}, "Container setup, which others wait for, exited with code 3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 { // ECS lists containers in any order
				slices.Reverse(c.containers)
				if got, failed := Task(&types.Task{StopCode: c.stop, Containers: c.containers}, definition); !failed || got.What != c.want {
					t.Errorf("got %q (failed: %t), want %q", got.What, failed, c.want)
				}
			}
		})
	}

	scaledIn := &types.Task{StopCode: types.TaskStopCodeServiceSchedulerInitiated, Containers: []types.Container{exited("app", terminated), exited("setup", 0)}}
	if got, failed := Task(scaledIn, definition); failed {
		t.Errorf("a routine stop counts as %q", got.What)
	}
}
