package awssim_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func describeStop(t types.Task) string {
	c, code := t.Containers[0], "never ran"
	if c.ExitCode != nil {
		code = fmt.Sprint("exit ", *c.ExitCode)
	}
	return fmt.Sprintf("%s, %s: %s / %s", t.StopCode, code, aws.ToString(t.StoppedReason), aws.ToString(c.Reason))
}

func TestTagChoosesHowTasksFail(t *testing.T) {
	for tag, want := range map[string]string{
		"v2-missing":  "TaskFailedToStart, never ran: CannotPullContainerError",
		"crashing":    "EssentialContainerExited, exit 1: Essential container in task exited",
		"needsdb":     "EssentialContainerExited, exit 1",
		"oom":         "exit 137: Essential container in task exited / OutOfMemoryError",
		"unhealthy":   "ServiceSchedulerInitiated, exit 143: Task failed container health checks",
		"unreachable": "Task failed ELB health checks in (target-group arn:",
		"nosecret":    "never ran: ResourceInitializationError: unable to pull secrets",
		"nologs":      "never ran: ResourceInitializationError: failed to validate logger args",
		"nonetwork":   "never ran: Timeout waiting for network interface",
	} {
		scenario(t, tag, awssim.Service{LoadBalancer: true}, func(r rig) {
			id := r.deploy(tag)
			after(3)
			if tag == "unreachable" {
				after(9)
			}
			task := r.tasks("STOPPED")[0]
			r.contains(describeStop(task), want)
			r.equal("startedBy", *task.StartedBy, id)
			after(60)
			r.equal("outcome", r.state().Last().Outcome, awssim.RolledBack)
			after(3600)
			r.equal("remembered after an hour", len(r.tasks("STOPPED")), 0)
		})
	}
}

func TestOtherFates(t *testing.T) {
	for tag, outcome := range map[string]awssim.Outcome{
		"changed": awssim.Succeeded, "spot": awssim.Succeeded, "dies": awssim.Succeeded, "hang": awssim.Rolling, "noroom": awssim.RolledBack,
	} {
		scenario(t, tag, awssim.Service{}, func(r rig) {
			r.deploy(tag)
			after(600)
			r.equal("outcome", r.state().Last().Outcome, outcome)
			r.equal("tasks failed", r.state().Last().FailedTasks > 0, tag == "dies")
		})
	}
	scenario(t, "placement passes", awssim.Service{}, func(r rig) {
		r.cloud.SetFate(":v2", awssim.Fate{Kind: awssim.NoPlacement, After: 20 * time.Second})
		r.deploy("v2")
		after(19)
		r.contains(r.events(), "was unable to place a task")
		r.equal("pending", r.describe().PendingCount, int32(0))
		after(11)
		r.equal("outcome", r.state().Last().Outcome, awssim.Succeeded)
	})
	scenario(t, "a variable mends it", awssim.Service{Environment: map[string]string{"DATABASE_URL": "db"}}, func(r rig) {
		r.cloud.DecideFate(awssim.CrashWithout("example/web", "DATABASE_URL"))
		r.cloud.DecideFate(awssim.CrashWithout(":v3", "QUEUE_URL"))
		for tag, outcome := range map[string]awssim.Outcome{"v2": awssim.Succeeded, "v3": awssim.RolledBack} {
			r.deploy(tag)
			after(60)
			r.equal(tag, r.state().Last().Outcome, outcome)
		}
	})
	scenario(t, "a new rule leaves the past alone", awssim.Service{}, func(r rig) {
		r.deploy("v2")
		after(60)
		r.cloud.SetFate(":v2", awssim.Fate{Kind: awssim.Crash})
		r.equal("outcome", r.state().Last().Outcome, awssim.Succeeded)
		r.cloud.CrashTasks("prod", "web", 1)
		after(60)
		r.equal("healthy", r.state().Healthy, map[string]int{"web:2": 1})
	})
}

func TestListTasks(t *testing.T) {
	scenario(t, "pages and filters", awssim.Service{Desired: 120}, func(r rig) {
		id := primary(r.describe()).Id
		var sizes []int
		for pages := ecs.NewListTasksPaginator(r.ecs, &ecs.ListTasksInput{Cluster: prod, StartedBy: id}); pages.HasMorePages(); {
			sizes = append(sizes, len(ok(pages.NextPage(r.Context())).TaskArns))
		}
		r.equal("pages", sizes, []int{100, 20})
		r.equal("PENDING matches nothing", len(r.tasks("PENDING")), 0)
		_, err := r.ecs.ListTasks(r.Context(), &ecs.ListTasksInput{Cluster: prod, StartedBy: id, DesiredStatus: "STOPPED"})
		r.refused(err, "InvalidParameterException", "cannot specify startedBy with other arguments")
	})
}

func (r rig) run(token string, command ...string) (*ecs.RunTaskOutput, error) {
	return r.ecs.RunTask(r.Context(), &ecs.RunTaskInput{
		Cluster: prod, TaskDefinition: web, ClientToken: &token, NetworkConfiguration: r.describe().NetworkConfiguration,
		Overrides: &types.TaskOverride{ContainerOverrides: []types.ContainerOverride{{Name: web, Command: command}}},
	})
}

func TestRunTask(t *testing.T) {
	describe := func(r rig, arn *string) *ecs.DescribeTasksOutput {
		return ok(r.ecs.DescribeTasks(r.Context(), &ecs.DescribeTasksInput{Cluster: prod, Tasks: []string{*arn}}))
	}
	scenario(t, "runs once for a token", awssim.Service{}, func(r rig) {
		arn := ok(r.run("a", "migrate")).Tasks[0].TaskArn
		r.equal("at first", *describe(r, arn).Failures[0].Reason, "MISSING")
		r.equal("repeat", ok(r.run("a", "migrate")).Tasks[0].TaskArn, arn)
		conflict, _ := errors.AsType[*types.ConflictException](errorOf(r.run("a", "other")))
		r.equal("conflict", conflict.ResourceIds, []string{*arn})
		after(6)
		r.equal("then", *describe(r, arn).Tasks[0].LastStatus, "RUNNING")
		after(5)
		r.contains(describeStop(describe(r, arn).Tasks[0]), "EssentialContainerExited, exit 0")
		r.equal("tasks run", len(r.cloud.OneOffs()), 1)
		listed := ok(r.ecs.ListTasks(r.Context(), &ecs.ListTasksInput{Cluster: prod, Family: web, DesiredStatus: "STOPPED"}))
		r.equal("listed", listed.TaskArns, []string{*arn})
	})
	scenario(t, "fails", awssim.Service{}, func(r rig) {
		r.equal("failures", *ok(r.run("a", "noroom")).Failures[0].Reason, "RESOURCE:MEMORY")
		ok(r.run("b", "migrate", "--crash"))
		after(3)
		r.equal("exit code", r.cloud.OneOffs()[0].ExitCode, new(1))
		_, err := r.ecs.RunTask(r.Context(), &ecs.RunTaskInput{Cluster: prod, TaskDefinition: web})
		r.refused(err, "InvalidParameterException", "Network Configuration must be provided")
	})
	scenario(t, "is stopped", awssim.Service{}, func(r rig) {
		arn := ok(r.run("a", "migrate")).Tasks[0].TaskArn
		after(6)
		ok(r.ecs.StopTask(r.Context(), &ecs.StopTaskInput{Cluster: prod, Task: arn, Reason: new("enough")}))
		after(2)
		r.contains(describeStop(describe(r, arn).Tasks[0]), "UserInitiated, exit 143: enough")
	})
}

func TestLogs(t *testing.T) {
	group := new("/ecs/web")
	client := func(r rig) *cloudwatchlogs.Client {
		return cloudwatchlogs.NewFromConfig(config(r.cloud, "test", awssim.DefaultRegion))
	}
	read := func(r rig, task types.Task, in cloudwatchlogs.GetLogEventsInput) (lines []string, next *string) {
		in.LogGroupName, in.LogStreamName = group, new("ecs/web/"+tail(task.TaskArn))
		out := ok(client(r).GetLogEvents(r.Context(), &in))
		for _, e := range out.Events {
			lines = append(lines, *e.Message)
		}
		return lines, out.NextForwardToken
	}
	scenario(t, "tail and tokens", awssim.Service{}, func(r rig) {
		r.cloud.SetFate(":v2", awssim.Fate{Kind: awssim.Crash, Logs: []string{"one", "two", "three"}})
		r.deploy("v2")
		after(3)
		task := r.tasks("STOPPED")[0]
		lines, _ := read(r, task, cloudwatchlogs.GetLogEventsInput{})
		r.equal("the last line is late", lines, []string{"one", "two"})
		after(1)
		lines, _ = read(r, task, cloudwatchlogs.GetLogEventsInput{Limit: new(int32(2))})
		r.equal("tail", lines, []string{"two", "three"})

		var pages [][]string
		for in := (cloudwatchlogs.GetLogEventsInput{StartFromHead: new(true), Limit: new(int32(2))}); ; {
			lines, next := read(r, task, in)
			pages = append(pages, lines)
			if *next == aws.ToString(in.NextToken) {
				break
			}
			in.NextToken = next
		}
		r.equal("pages", pages, [][]string{nil, {"one", "two"}, {"three"}, nil})
		found := ok(client(r).FilterLogEvents(r.Context(), &cloudwatchlogs.FilterLogEventsInput{LogGroupName: group, FilterPattern: new("three")}))
		r.equal("across tasks", len(found.Events), 2)
	})
	scenario(t, "follow", awssim.Service{}, func(r rig) {
		task := r.tasks("RUNNING")[0]
		_, next := read(r, task, cloudwatchlogs.GetLogEventsInput{Limit: new(int32(1))})
		after(30)
		lines, _ := read(r, task, cloudwatchlogs.GetLogEventsInput{StartFromHead: new(true), NextToken: next})
		r.equal("new lines", len(lines), 3)
	})
	scenario(t, "never started", awssim.Service{}, func(r rig) {
		r.deploy("missing")
		after(3)
		in := &cloudwatchlogs.GetLogEventsInput{LogGroupName: group, LogStreamName: new("ecs/web/" + tail(r.tasks("STOPPED")[0].TaskArn))}
		r.refused(errorOf(client(r).GetLogEvents(r.Context(), in)), "ResourceNotFoundException", "log stream does not exist")
	})
}
