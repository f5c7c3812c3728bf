package task

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsprose"
)

// An outcome is a task that has stopped.
type outcome struct {
	scope *scope.Scope
	plan  plan
	task  *types.Task
	// adopted says that another run started it, and stoppedByUs that this one asked ECS to stop it.
	adopted, stoppedByUs bool
}

func (o outcome) result(r step.Reader, out *output) step.Result {
	id, revision := diagnose.TaskID(o.task), taskdef.Name(aws.ToString(o.task.TaskDefinitionArn))
	result := step.Result{Revision: revision}
	if code := containerOf(o.task, o.plan.container).ExitCode; code != nil {
		result.ContainerExitCode = new(int(*code))
	}
	if result.ContainerExitCode != nil || o.task.StartedAt != nil {
		result.Lasting = "the task ran"
	}
	switch {
	case exitedCleanly(o.task, o.plan.container):
		result.Verdict, result.Warnings = event.Succeeded, o.doubts()
		result.Detail = fmt.Sprintf("task %s of %s exited 0", id, revision)
		if o.adopted {
			result.Detail = fmt.Sprintf("task %s of %s, from an earlier run, exited 0", id, revision)
		}
	case o.stoppedByUs && o.task.StopCode == types.TaskStopCodeUserInitiated:
		result.Verdict, result.Cause = event.Aborted, fmt.Sprintf("the operator stopped task %s", id)
	default:
		cause := o.cause(out)
		result.Verdict, result.Cause = event.Failed, cause.Summary
		r.Emit(cause)
	}
	if o.plan.adHoc && out.cutShort {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the output could not be read to its end: it is in the stream %s of log group %s", out.stream.Name, out.stream.Group))
	}
	return result
}

// containerOf returns an empty container if the task has none of that name.
func containerOf(task *types.Task, name string) types.Container {
	if i := slices.IndexFunc(task.Containers, func(c types.Container) bool { return aws.ToString(c.Name) == name }); i >= 0 {
		return task.Containers[i]
	}
	return types.Container{}
}

// exitedCleanly reports whether a container ended by itself with code 0. One that is stopped or runs
// out of memory can exit 0 too, with its work half done.
func exitedCleanly(task *types.Task, name string) bool {
	container := containerOf(task, name)
	exitedZero := container.ExitCode != nil && *container.ExitCode == 0
	byItself := task.StopCode == types.TaskStopCodeEssentialContainerExited || task.StopCode == ""
	return exitedZero && byItself && !awsprose.OutOfMemory.In(aws.ToString(container.Reason))
}

// doubts returns what could make a clean exit mean less than it seems to.
func (o outcome) doubts() (warnings []string) {
	for _, c := range o.task.Containers {
		declared := o.plan.want.Container(aws.ToString(c.Name))
		if declared != nil && taskdef.Essential(declared) && diagnose.FailedByItself(&c) {
			warnings = append(warnings, fmt.Sprintf("container %s exited with code %d, and ECS does not say if that cut %s short",
				aws.ToString(c.Name), *c.ExitCode, o.plan.container))
		}
	}
	if moving := o.plan.want.MovingImages(); o.adopted && len(moving) > 0 {
		warnings = append(warnings, fmt.Sprintf("an earlier run started the task, and %s may point at newer code by now", moving[0]))
	}
	return warnings
}

func (o outcome) cause(out *output) *event.Cause {
	failure, failed := diagnose.Task(o.task, o.plan.want)
	switch {
	case !failed:
		failure.What = "The task was stopped before it finished"
	case failure.Container == o.plan.container:
		failure = failure.WithLog(out.last)
	case failure.Ran:
		failure.Advice = fmt.Sprintf("The lines shown are of container %s: read the log of %s.", o.plan.container, failure.Container)
	}
	summary := fmt.Sprintf("%s (task %s)", failure.What, diagnose.TaskID(o.task))
	if failure.Evidence != "" {
		summary += ": " + o.scope.Secrets.Hide(failure.Evidence)
	}
	return &event.Cause{
		Summary: diagnose.Sentences(summary), Logs: slices.Clone(out.last), Advice: diagnose.Sentences(failure.Advice, o.scope.Secrets.Hide(out.elsewhere)),
	}
}
