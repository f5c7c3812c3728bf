package ecsexec

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/awsprose"
)

const channelActions = "ssmmessages:CreateControlChannel, CreateDataChannel, OpenControlChannel and OpenDataChannel"

// A target is one container of a running task.
type target struct {
	// step is the service's name on a command line.
	step       string
	service    *types.Service
	task       types.Task
	definition *types.TaskDefinition
	settings   *types.ContainerDefinition
}

func (t *target) id() string       { return path.Base(aws.ToString(t.task.TaskArn)) }
func (t *target) name() string     { return aws.ToString(t.settings.Name) }
func (t *target) revision() string { return path.Base(aws.ToString(t.task.TaskDefinitionArn)) }

func (t *target) container() types.Container { return containerOf(&t.task, t.name()) }

// containerOf returns the zero value if the task has no such container.
func containerOf(task *types.Task, name string) types.Container {
	if i := slices.IndexFunc(task.Containers, func(c types.Container) bool { return aws.ToString(c.Name) == name }); i >= 0 {
		return task.Containers[i]
	}
	return types.Container{}
}

func (t *target) onFargate() bool {
	return t.task.LaunchType == types.LaunchTypeFargate || aws.ToString(t.task.PlatformVersion) != ""
}

func (t *target) onWindows() bool {
	platform := t.definition.RuntimePlatform
	return platform != nil && strings.HasPrefix(string(platform.OperatingSystemFamily), "WINDOWS")
}

func (t *target) role() string {
	var override string
	if t.task.Overrides != nil {
		override = aws.ToString(t.task.Overrides.TaskRoleArn)
	}
	return cmp.Or(override, aws.ToString(t.definition.TaskRoleArn))
}

// check returns every fault of the settings, so that one deployment can mend them all. Only if there
// is none does the agent's state tell anything new.
func (t *target) check() error {
	if err := errors.Join(t.checkEnabled(), t.checkRole(), t.checkPlatform(), t.checkFileSystem(), t.checkKeys()); err != nil {
		return err
	}
	return t.checkAgent()
}

func (t *target) checkEnabled() error {
	switch {
	case t.task.EnableExecuteCommand:
		return nil
	case t.service.EnableExecuteCommand:
		return fmt.Errorf("task %s started before execute command was turned on, and only new tasks get it: replace them with `slipway restart %s`",
			shortID(t.id()), t.step)
	}
	return fmt.Errorf("execute command is off for service %s: set enableExecuteCommand to true in its service definition, "+
		"and replace its tasks with `slipway deploy --force %s`", aws.ToString(t.service.ServiceName), t.step)
}

// checkRole lets a task on an instance pass, where the agent can use the instance's role.
func (t *target) checkRole() error {
	if t.role() != "" || !t.onFargate() {
		return nil
	}
	return fmt.Errorf("%s has no task role: deploy it with a taskRoleArn that allows %s", t.revision(), channelActions)
}

func (t *target) checkPlatform() error {
	// Windows counts its platforms separately, and all of them will do.
	version := aws.ToString(t.task.PlatformVersion)
	if t.onWindows() || !slices.Contains([]string{"1.0.0", "1.1.0", "1.2.0", "1.3.0"}, version) {
		return nil
	}
	return fmt.Errorf("task %s is on Fargate platform version %s, and ECS Exec needs 1.4.0: deploy the service with platformVersion LATEST", shortID(t.id()), version)
}

func (t *target) checkFileSystem() error {
	// Some definitions mount volumes wherever the agent writes, and it then runs.
	mayHaveRoom := len(t.settings.MountPoints) > 0 && t.agentStatus() == "RUNNING"
	if !aws.ToBool(t.settings.ReadonlyRootFilesystem) || mayHaveRoom {
		return nil
	}
	return fmt.Errorf("container %s has a read-only root file system, which the exec agent must write to: deploy it with readonlyRootFilesystem false", t.name())
}

func (t *target) checkKeys() error {
	var names []string
	for _, variable := range t.settings.Environment {
		if aws.ToString(variable.Value) != "" {
			names = append(names, aws.ToString(variable.Name))
		}
	}
	for _, secret := range t.settings.Secrets {
		names = append(names, aws.ToString(secret.Name))
	}
	keys := []string{"AWS_ACCESS_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
	if keys = slices.DeleteFunc(keys, func(key string) bool { return !slices.Contains(names, key) }); len(keys) == 0 {
		return nil
	}
	return fmt.Errorf("container %s sets %s, which the exec agent would use in place of the task role: deploy it without AWS keys in its environment",
		t.name(), strings.Join(keys, " and "))
}

// agentStatus is empty if the container has no agent.
func (t *target) agentStatus() string {
	for _, agent := range t.container().ManagedAgents {
		if agent.Name == types.ManagedAgentNameExecuteCommandAgent {
			return aws.ToString(agent.LastStatus)
		}
	}
	return ""
}

func (t *target) checkAgent() error {
	where := fmt.Sprintf("container %s of task %s", t.name(), shortID(t.id()))
	switch status := t.agentStatus(); {
	case aws.ToString(t.container().LastStatus) == "STOPPED":
		return fmt.Errorf("%s has exited: name another with --container", where)
	case status == "RUNNING":
		return nil
	case status == "PENDING":
		return fmt.Errorf("the exec agent in %s is not running yet: try again in a few seconds", where)
	case status == "" && !t.onFargate():
		return fmt.Errorf("there is no exec agent in %s: its instance needs version 1.50.2 or later of the ECS agent", where)
	}
	return fmt.Errorf("the exec agent in %s is not running: replace the tasks with `slipway restart %s`", where, t.step)
}

// explain adds the likely causes to AWS's refusal of a session.
func (t *target) explain(err error) error {
	switch {
	case strings.HasPrefix(awsapi.Code(err), "TargetNotConnected"):
		return fmt.Errorf("the exec agent of task %s runs, but is not connected to Session Manager (TargetNotConnected). Check that:\n"+
			"- %s allows %s\n"+
			"- the task has a route to ssmmessages on port 443: a NAT gateway, a public address or a VPC endpoint\n"+
			"then replace the tasks with `slipway restart %s`",
			shortID(t.id()), cmp.Or(t.role(), "the instance's role"), channelActions, t.step)
	case awsapi.Says(err, awsprose.ExecNotReady):
		return fmt.Errorf("the exec agent of task %s has just stopped, or is not ready: try again, or name another task with --task", shortID(t.id()))
	}
	return err
}
