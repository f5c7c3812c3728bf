// Package diagnose says in plain words why ECS tasks fail, and what to check next. It does no I/O.
package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/internal/cloud/awsprose"
)

// A Failure is why one task stopped.
type Failure struct {
	// What happened, as a sentence without its full stop. Tasks that failed alike have the same.
	What string
	// Evidence is ECS's own text, if it adds something. It is not masked.
	Evidence string
	// Advice says what to check next. It is empty where only the container's log can tell.
	Advice string
	// Container is the one to blame, and Ran says that it may have written logs.
	Container string
	Ran       bool
	// Permanent means that trying again cannot help.
	Permanent bool
	// Fields are substrings of change paths. A change whose path contains one could explain the
	// failure.
	Fields []string
	At     time.Time

	// exited says that the container's process ended by itself.
	exited bool
}

const targetCheckFailed = "The load balancer's health check failed"

// Ready reports whether ECS has said enough about a stopping task to judge it.
func Ready(task *types.Task) bool {
	if status := aws.ToString(task.LastStatus); status == "STOPPED" || status == "DELETED" {
		return true
	}
	if task.StopCode == types.TaskStopCodeEssentialContainerExited {
		return !slices.ContainsFunc(task.Containers, func(c types.Container) bool {
			return c.ExitCode == nil && !awsprose.SecurityAgent.In(aws.ToString(c.Name))
		})
	}
	return aws.ToString(task.StoppedReason) != ""
}

// Task explains a stopped task of a definition, and reports false for a stop that is routine.
func Task(task *types.Task, definition *taskdef.Definition) (Failure, bool) {
	if isRoutine(task) {
		return Failure{Evidence: aws.ToString(task.StoppedReason)}, false
	}
	container := failedContainer(task, definition)
	f := Failure{Container: aws.ToString(container.Name), Evidence: evidence(task, container), Ran: container.ExitCode != nil}
	f.At = aws.ToTime(cmp.Or(task.StoppingAt, task.ExecutionStoppedAt, task.StoppedAt))
	mentions := func(phrase awsprose.Phrase) bool { return phrase.In(f.Evidence) }
	crashed := task.StopCode == types.TaskStopCodeEssentialContainerExited || mentions(awsprose.EssentialExited)
	switch {
	case blocksDependants(container, definition):
		f.exit(*container.ExitCode)
		f.What, f.Evidence = fmt.Sprintf("Container %s, which others wait for, exited with code %d", f.Container, *container.ExitCode), aws.ToString(container.Reason)
	case mentions(awsprose.CannotPull):
		f.pull(cmp.Or(imageOf(container, definition), "of container "+f.Container), mentions)
	case mentions(awsprose.CannotFetchSecret):
		f.What = "ECS could not fetch the task's secrets or registry credentials"
		f.Advice = "Check that each secret exists, that the execution role may read it, and that the subnets can reach its service."
		f.Permanent = mentions(awsprose.SecretUnusable)
		f.Fields = []string{".secrets[", "executionRoleArn", "repositoryCredentials"}
	case mentions(awsprose.CannotSetUpLogs):
		f.What = "ECS could not set up the task's logging"
		f.Advice = "Check that the log group exists and that the execution role may write to it."
		f.Permanent = mentions(awsprose.LogGroupUnusable)
		f.Fields = []string{".logConfiguration.", "executionRoleArn"}
	case mentions(awsprose.OutOfMemory):
		f.What = fmt.Sprintf("Container %s ran out of memory", f.Container)
		f.Advice, f.Evidence = "Raise its memory limit, or find what uses more in this revision.", ""
		f.Fields = []string{"memory"}
	case mentions(awsprose.CannotStart):
		f.What = fmt.Sprintf("Container %s could not be started", f.Container)
		f.Advice = "Check its command and entry point against the image, and its memory limit."
		f.Permanent = mentions(awsprose.CommandUnusable)
		f.Fields = []string{".command", ".entryPoint"}
	case mentions(awsprose.TargetCheckFailed):
		f.What, f.Ran = targetCheckFailed, true
		f.Advice = targetAdvice
		f.Fields = []string{".portMappings", "loadBalancers", "securityGroups"}
	case mentions(awsprose.HealthCheckFailed):
		f.healthCheck()
	case crashed && container.ExitCode != nil:
		f.exit(*container.ExitCode)
		f.Evidence = aws.ToString(container.Reason)
	case crashed, task.StopCode == types.TaskStopCodeTaskFailedToStart, task.StopCode == "" && mentions(awsprose.AnyError):
		f.What, f.Advice = "The task could not start", "Check the execution role, the subnets and the volumes."
	default:
		return f, false
	}
	return f.withOrigin(definition), true
}

// Unhealthy explains a task that still runs, and reports false unless its health check is failing.
// ECS starts the replacement of such a task before it stops it.
func Unhealthy(task *types.Task, definition *taskdef.Definition) (Failure, bool) {
	if task.HealthStatus != types.HealthStatusUnhealthy {
		return Failure{}, false
	}
	f := Failure{Container: aws.ToString(failedContainer(task, definition).Name)}
	f.healthCheck()
	return f.withOrigin(definition), true
}

// withOrigin replaces advice about the definition, if the container is not in it.
func (f Failure) withOrigin(definition *taskdef.Definition) Failure {
	if f.Container != "" && definition.Container(f.Container) == nil {
		f.Advice = fmt.Sprintf("ECS adds container %s to the task. If it is Service Connect's proxy, check serviceConnectConfiguration and the CPU and memory that the task leaves it.", f.Container)
		f.Fields, f.Permanent = []string{"serviceConnectConfiguration"}, false
	}
	return f
}

func (f *Failure) healthCheck() {
	f.What, f.Ran, f.Evidence = fmt.Sprintf("The health check of container %s failed", f.Container), true, ""
	f.Advice = "Check the healthCheck command, and its startPeriod if it starts slowly."
	f.Fields = []string{".healthCheck."}
}

func (f *Failure) pull(image string, mentions func(awsprose.Phrase) bool) {
	f.What, f.Fields = fmt.Sprintf("Image %s could not be pulled", image), []string{"[" + f.Container + "].image"}
	switch {
	case mentions(awsprose.WrongArchitecture):
		f.Advice, f.Permanent = "It was built for another architecture: rebuild it, or change runtimePlatform.", true
	case mentions(awsprose.NoSuchImage):
		f.Advice, f.Permanent = "Check the repository and the tag, and that the image was pushed.", true
	case mentions(awsprose.PullRateLimited):
		f.Advice = "The registry is limiting pulls: sign in to it with repositoryCredentials, or mirror the image."
	case mentions(awsprose.DiskFull):
		f.Advice = "The disk is full: raise ephemeralStorage, or clean the instance."
	case mentions(awsprose.PullDenied):
		f.Advice = "Check that the execution role, or repositoryCredentials, may pull it."
	default:
		f.Advice = "Check that the subnets can reach the registry: a NAT gateway, a VPC endpoint or a public IP."
	}
}

func (f *Failure) exit(code int32) {
	f.What, f.exited = fmt.Sprintf("Container %s exited with code %d", f.Container, code), true
	switch code {
	case 0:
		f.Advice = "A service's process must keep running: check its command."
	case 126, 127:
		f.Advice, f.Permanent = "Its command was not found or cannot be executed: check command and entryPoint against the image.", true
		f.Fields = []string{".command", ".entryPoint"}
	case killed:
		f.Advice = "It was killed, most often for using too much memory: check its limit."
	case 139:
		f.Advice = "It crashed with a segmentation fault: check native libraries and the image's architecture."
	}
}

// WithLog returns the failure as the end of its container's log explains it.
func (f Failure) WithLog(lines []string) Failure {
	// A command that the kernel cannot run writes nothing more. Anywhere else the words prove nothing.
	if f.exited && len(lines) > 0 && awsprose.ExecFormat.In(lines[len(lines)-1]) {
		f.Evidence, f.Permanent = "its log ends with an exec format error", true
		f.Advice = "The image was built for another architecture, or starts a script that has no #! line: rebuild it, or change runtimePlatform."
		f.Fields = []string{"runtimePlatform", "[" + f.Container + "].image"}
	}
	return f
}

// isRoutine reports whether a task was stopped from outside, and not for a fault. What its containers
// report then is no failure: one that the task does not need may have had its error all along.
func isRoutine(task *types.Task) bool {
	switch task.StopCode {
	case "", types.TaskStopCodeEssentialContainerExited, types.TaskStopCodeTaskFailedToStart:
		return false
	}
	faults := slices.Concat(awsprose.AnyError, awsprose.FailedToStart, awsprose.EssentialExited, awsprose.HealthCheckFailed)
	return !faults.In(aws.ToString(task.StoppedReason))
}

func evidence(task *types.Task, container *types.Container) string {
	ofTask, ofContainer := aws.ToString(task.StoppedReason), aws.ToString(container.Reason)
	if strings.Contains(ofTask, ofContainer) || ofTask == "" {
		return cmp.Or(ofTask, ofContainer)
	}
	if strings.Contains(ofContainer, ofTask) || awsprose.FailedToStart.Is(ofTask) {
		return ofContainer
	}
	return ofContainer + "; " + ofTask
}

// TaskID shortens a task's ARN.
func TaskID(task *types.Task) string { return path.Base(aws.ToString(task.TaskArn)) }
