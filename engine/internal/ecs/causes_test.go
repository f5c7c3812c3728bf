package ecs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const (
	borrowedJob  = "task/job"
	borrowingJob = "tasks: {job: {service: web, command: [work]}}\nservices: {web: {image: 'example/web:v2', needs: [job]}}"
)

func TestAScaleInPassesABakeWhateverAnAddedContainerReports(t *testing.T) {
	scene(t, one(awssim.Service{Desired: 3}), func(t *testing.T, r rig) {
		r.AWS.SetFate("v2", awssim.Fate{GuardDuty: true})
		r.image("v2", "bake: 1m")
		out := r.Start(engine.Request{Yes: true, FailFast: true})
		out.AwaitPhase(web, event.PhaseBaking)
		r.AWS.Scale("prod", "web", 2)
		r.want(out.Wait(), event.Succeeded, "web:2")
		equal(t, "causes", len(enginetest.All[*event.Cause](out, web)), 0)
	})
}

func TestAnAddedContainerIsBlamedOnlyIfNothingDeclaredIsAtFault(t *testing.T) {
	connected := awssim.Service{Settings: `{"serviceConnectConfiguration": {"enabled": true, "namespace": "shop"}}`}
	for want, fate := range map[string]awssim.Fate{
		"Container web exited with code 1":           {Kind: awssim.Crash},
		"Container web exited with code 137":         {Kind: awssim.Crash, ExitCode: 137},
		"Container web ran out of memory":            {Kind: awssim.OutOfMemory},
		"health check of container web":              {Kind: awssim.Unhealthy},
		"load balancer's health check":               {Kind: awssim.UnhealthyTarget},
		"The task could not start":                   {Kind: awssim.TaskReasonOnly},
		"Image example/web:v2 could not be pulled":   {Kind: awssim.MissingImage},
		awssim.ServiceConnectProxy + " exited with":  {Kind: awssim.Crash, Container: awssim.ServiceConnectProxy},
		"of container " + awssim.ServiceConnectProxy: {Kind: awssim.Unhealthy, Container: awssim.ServiceConnectProxy},
	} {
		t.Run(want, func(t *testing.T) {
			scene(t, one(connected), func(t *testing.T, r rig) {
				fate.GuardDuty = true
				r.AWS.SetFate("v2", fate)
				r.image("v2")
				lacks(t, r.want(r.Deploy(), event.RolledBack, "web:1", want).Cause, "guardduty")
			})
		})
	}
}

func TestAOneOffTaskIsJudgedByItsOwnContainers(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Manifest(borrowingJob)
		r.AWS.SetFate("v2", awssim.Fate{GuardDuty: true, ExitCode: 3})
		contains(t, r.Deploy().Want(borrowedJob, event.Failed).Cause, "Container web exited with code 3")
		r.AWS.SetFate("v2", awssim.Fate{GuardDuty: true})
		r.Deploy().Want(borrowedJob, event.Succeeded)
	})
}

func TestFailuresToPlaceAreNoLostTasks(t *testing.T) {
	for _, denied := range [][]string{nil, {"ListTasks"}} {
		scene(t, one(awssim.Service{Breaker: awssim.BreakerOff}), func(t *testing.T, r rig) {
			r.deny(denied...)
			// ECS does not repeat the event for the second deployment.
			for _, tag := range []string{"v2", "v3"} {
				r.AWS.SetFate(tag, awssim.Fate{Kind: awssim.NoPlacement})
				r.image(tag)
				out := r.Run(engine.Request{Timeout: 5 * time.Minute, FailFast: true})
				r.want(out, event.Unknown, "web:1", "waiting for room")
				contains(t, enginetest.Last[*event.Phase](out, web).Detail, "waiting for room")
				equal(t, "failed tasks", enginetest.Last[*event.Rollout](out, web).Failed, 0)
				status := r.Run(engine.Request{Verb: event.VerbStatus}).String()
				contains(t, status, "waiting for room")
				lacks(t, status, `"failed"`)
			}
			r.AWS.SetFate("v4", awssim.Fate{Kind: awssim.NoPlacement, After: 3 * time.Minute})
			r.image("v4")
			r.want(r.Deploy(), event.Succeeded, "web:4")
		})
	}
}

func TestAShortageThatTripsTheBreakerIsTheCause(t *testing.T) {
	scene(t, plain, func(_ *testing.T, r rig) {
		r.image("noroom")
		r.want(r.Deploy(), event.RolledBack, "web:1", "cannot place a task")
	})
}

func TestCrashesAreCountedWithoutListTasks(t *testing.T) {
	scene(t, one(awssim.Service{Breaker: awssim.BreakerOff}), func(_ *testing.T, r rig) {
		r.deny("ListTasks")
		r.image("crash")
		r.want(r.Deploy(), event.Failed, "web:1", "has lost 4 tasks")
	})
}

func TestFailFastCatchesAWrongArchitecture(t *testing.T) {
	scene(t, one(awssim.Service{Breaker: awssim.BreakerOff}), func(t *testing.T, r rig) {
		r.image("wrongarch")
		out := r.Run(engine.Request{FailFast: true})
		r.want(out, event.RolledBack, "web:1", "--fail-fast", "exec format error")
		contains(t, enginetest.Last[*event.Cause](out, web).Advice, "another architecture", "runtimePlatform")

		r.AWS.SetFate("v3", awssim.Fate{Kind: awssim.Crash, Logs: []string{"plugin skipped: exec format error", "the database is down"}})
		r.image("v3")
		r.want(r.Run(engine.Request{FailFast: true}), event.Failed, "web:1")

		r.AWS.SetFate("v2", awssim.Fate{Kind: awssim.WrongArchitecture})
		r.Manifest(borrowingJob)
		contains(t, enginetest.Last[*event.Cause](r.Deploy(), borrowedJob).Advice, "another architecture")
	})
}

func TestATaskGetsTheVolumeOfItsService(t *testing.T) {
	const definition = `{"family": "web", "volumes": [{"name": "scratch", "configuredAtLaunch": true}],
		"containerDefinitions": [{"name": "web", "image": "example/web:v1", "memory": 64}]}`
	seed := awssim.Service{Definition: definition, Settings: `{"volumeConfigurations": [{"name": "scratch", "managedEBSVolume": {"sizeInGiB": 20,
		"roleArn": "arn:aws:iam::123456789012:role/volumes", "tagSpecifications": [{"resourceType": "volume", "propagateTags": "SERVICE"}]}}]}`}
	scene(t, one(seed), func(t *testing.T, r rig) {
		r.File("job.json", definition)
		r.Manifest("tasks: {job: {task_definition: job.json, network: {launch_type: EC2}}}")
		r.Deploy().WantRefusal("volume scratch", "configuredAtLaunch")
		r.wantWrites(0)

		r.Manifest(borrowingJob)
		r.Deploy().Want(borrowedJob, event.Succeeded)
		contains(t, string(r.AWS.Calls("RunTask")[0].Request), `"sizeInGiB":20`, "role/volumes")
	})
}

func TestACauseSaysWhyATargetIsUnhealthy(t *testing.T) {
	const bridged = `{"family": "web", "containerDefinitions": [{"name": "web", "image": "example/web:v1", "memory": 64, "portMappings": [{"containerPort": 80}]}]}`
	for reason, want := range map[string][2]string{
		"Target.ResponseCodeMismatch": {"these codes: [503]", "success codes"},
		"Target.Timeout":              {"Request timed out", "security group"},
		"Target.FailedHealthChecks":   {"Health checks failed", "listens"},
		"Target.NotInUse":             {"Availability Zone", "listener rule"},
		"Target.OfTheFuture":          {"Health checks failed", "path and port"},
	} {
		for _, definition := range []string{"", bridged} {
			scene(t, one(awssim.Service{LoadBalancer: true, Definition: definition}), func(t *testing.T, r rig) {
				r.AWS.SetFate("v2", awssim.Fate{Kind: awssim.UnhealthyTarget, TargetReason: reason})
				r.image("v2")
				out := r.Deploy()
				r.want(out, event.RolledBack, "web:1", reason, want[0])
				for _, cause := range enginetest.All[*event.Cause](out, web) {
					contains(t, cause.Advice, want[1])
				}
			})
		}
	}
}

func TestAnUnhealthyTargetIsExplainedBeforeItsTaskIsStopped(t *testing.T) {
	scene(t, one(awssim.Service{LoadBalancer: true}), func(t *testing.T, r rig) {
		r.AWS.SetFate("v2", awssim.Fate{Kind: awssim.UnhealthyTarget, TargetReason: "Target.Timeout", After: time.Hour})
		r.image("v2")
		out := r.Run(engine.Request{Timeout: 2 * time.Minute})
		contains(t, out.Want(web, event.Unknown).Cause, "finds a running task unhealthy", "Target.Timeout")
		contains(t, enginetest.Last[*event.Cause](out, web).Advice, "security group")
	})
}

func TestTargetHealthIsOptionalAndReadOnlyWhileItCanMatter(t *testing.T) {
	reads := func(r rig) int { return len(r.AWS.Calls("DescribeTargetHealth")) }
	for tag, seed := range map[string]awssim.Service{"v2": {}, "v3": {ClassicLoadBalancer: true}, "missing": {LoadBalancer: true}} {
		scene(t, one(seed), func(t *testing.T, r rig) {
			r.image(tag)
			r.Deploy()
			equal(t, "reads for "+tag, reads(r), 0)
		})
	}
	for _, effect := range []awssim.Effect{awssim.Deny, awssim.Hang} {
		scene(t, one(awssim.Service{LoadBalancer: true}), func(t *testing.T, r rig) {
			r.AWS.Inject(awssim.Fault{Action: "DescribeTargetHealth", Effect: effect})
			r.image("unreachable")
			r.want(r.Deploy(), event.RolledBack, "web:1", "load balancer's health check failed")
			equal(t, "reads", reads(r), 1)
		})
	}
}

func TestQuietStreamsStillGiveTheirLines(t *testing.T) {
	const pages = 250
	scene(t, plain, func(t *testing.T, r rig) {
		r.AWS.SetFate("v3", awssim.Fate{Kind: awssim.Crash, Logs: []string{"last words"}, EmptyPages: pages})
		r.image("v3")
		out := r.console(engine.Request{})
		enginetest.Await[*event.RunSettled](out, "")
		contains(t, fmt.Sprint(enginetest.Last[*event.Cause](out, web).Logs), "last words")
		contains(t, fmt.Sprint(out.Ask(event.LogsQuery{Step: web}).Logs), "last words")
		out.Detach()
		contains(t, r.Run(engine.Request{Verb: event.VerbLogs, Steps: []string{"web"}}).String(), "last words")

		r.AWS.SetFate("v2", awssim.Fate{Logs: []string{"all done"}, After: time.Second, EmptyPages: 2 * pages})
		r.Manifest(borrowingJob)
		equal(t, "a task's output", enginetest.Last[*event.Log](r.Deploy(), borrowedJob).Text, "all done")
	})
}

// denyAbout denies an action wherever its request holds a text.
func (r rig) denyAbout(action, text string) {
	r.AWS.Inject(awssim.Fault{Action: action, Effect: awssim.Deny, When: func(c awssim.Call) bool { return strings.Contains(string(c.Request), text) }})
}

func TestADeniedRegistryLeavesOursChecked(t *testing.T) {
	scene(t, []awssim.Service{{Name: "web"}, {Name: "api"}}, func(t *testing.T, r rig) {
		r.denyAbout("DescribeImages", "999999999999")
		r.AWS.Inject(awssim.Fault{Action: "DescribeTaskDefinition", Effect: awssim.Slow, When: func(c awssim.Call) bool { return strings.HasPrefix(c.Subject, "web") }})
		r.Manifest(`services: {api: {image: '999999999999.dkr.ecr.us-east-1.amazonaws.com/api:v2'}, web: {image: '` + registry + `/web:missing'}}`)
		out := r.Deploy()
		out.WantRefusal("is not in ECR")
		contains(t, enginetest.Last[*event.Note](out, "").Text, "DescribeImages is denied for repository 999999999999/api")
		r.wantWrites(0)
	})
}

func TestADenialForOneServiceLeavesTheOthersDiagnosed(t *testing.T) {
	scene(t, []awssim.Service{{Name: "web"}, {Name: "api", Cluster: "locked"}}, func(_ *testing.T, r rig) {
		r.denyAbout("ListTasks", "locked")
		r.denyAbout("ListServiceDeployments", "locked")
		r.Manifest(`services: {api: {image: 'example/api:v2', aws: {cluster: locked}}, web: {image: 'example/web:crash', needs: [api]}}`)
		r.want(r.Deploy(), event.RolledBack, "web:1", "exited with code 1", "threshold was exceeded")
	})
}

func loggingTo(group string) string {
	return `"logConfiguration": {"logDriver": "awslogs", "options": {"awslogs-group": "` + group + `", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "ecs"}}`
}

func TestADeniedLogGroupLeavesTheOthersShown(t *testing.T) {
	definition := `{"family": "web", "memory": "512", "containerDefinitions": [{"name": "audit", "image": "example/audit:v1", ` + loggingTo("/audit") + `},
		{"name": "web", "image": "example/web:v1", ` + loggingTo("/web") + `}]}`
	scene(t, one(awssim.Service{Definition: definition}), func(t *testing.T, r rig) {
		r.denyAbout("GetLogEvents", "/audit")
		r.image("v2")
		out := r.console(engine.Request{})
		enginetest.Await[*event.RunSettled](out, "")
		contains(t, fmt.Sprint(out.Ask(event.LogsQuery{Step: web}).Logs), "starting web")
		out.Detach()

		for _, since := range []time.Duration{0, time.Hour} {
			out = r.Run(engine.Request{Verb: event.VerbLogs, Steps: []string{"web"}, Since: since}).WantExit(0)
			contains(t, out.String(), "starting web", "log group /audit")
			equal(t, "notes", len(enginetest.All[*event.Note](out, "")), 1)
		}
		r.deny("GetLogEvents")
		contains(t, r.Run(engine.Request{Verb: event.VerbLogs, Steps: []string{"web"}}).Want(web, event.Failed).Cause, "denied GetLogEvents")
	})
}

func TestUnderFireLensTheDestinationIsNamed(t *testing.T) {
	for options, want := range map[string]string{
		`{"Name": "cloudwatch_logs", "log_group_name": "/shop/app"}`: "through FireLens to cloudwatch_logs (log group /shop/app)",
		`{"Name": "datadog", "apikey": "key-secret"}`:                "through FireLens to datadog",
		`{}`: "through FireLens to the outputs in its router's configuration",
	} {
		definition := `{"family": "web", "memory": "512", "containerDefinitions": [
			{"name": "router", "image": "example/router:v1", "firelensConfiguration": {"type": "fluentbit"}, ` + loggingTo("/router") + `},
			{"name": "web", "image": "example/web:v1", "logConfiguration": {"logDriver": "awsfirelens", "options": ` + options + `}}]}`
		scene(t, one(awssim.Service{Definition: definition}), func(t *testing.T, r rig) {
			r.image("crash")
			deploy := r.Deploy()
			contains(t, enginetest.Last[*event.Cause](deploy, web).Advice, want)
			logs := r.Run(engine.Request{Verb: event.VerbLogs, Steps: []string{"web"}}).WantExit(0)
			contains(t, enginetest.Last[*event.Note](logs, web).Text, "Container web", want)
			equal(t, "notes", len(enginetest.All[*event.Note](logs, "")), 1)
			contains(t, logs.String(), "starting router")
			lacks(t, deploy.String()+logs.String(), "key-secret")
		})
	}
}
