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

const migrate = "task/migrate"

// migration asks for web:v2 after a task on that revision, whose command's word chooses its fate.
func (r rig) migration(word string) {
	r.Manifest("services: {web: {image: 'example/web:v2', needs: [migrate]}}\n" +
		"tasks: {migrate: {service: web, command: [run, " + word + "], environment: {PASSWORD: open-sesame}}}")
}

func (r rig) jobFate(fate awssim.Fate) {
	r.AWS.DecideFate(func(l awssim.Launch) (awssim.Fate, bool) { return fate, l.Service == "" && l.Revision != "" })
}

func TestATaskRunsOnTheNewRevisionBeforeItsService(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.jobFate(awssim.Fate{Logs: []string{"connecting with open-sesame", "applying", "done"}})
		r.migration("up")
		out := r.Deploy().WantExit(0)
		ran := r.AWS.OneOffs()
		if len(ran) != 1 || ran[0].Revision != "web:2" || ran[0].Stopped.After(r.truth().Last().Started) {
			t.Fatalf("%+v", ran)
		}
		var lines []string
		for _, line := range enginetest.All[*event.Log](out, migrate) {
			lines = append(lines, line.Text)
		}
		equal(t, "log", strings.Join(lines, "|"), "connecting with (hidden)|applying|done")
		lacks(t, out.String(), "open-sesame")
		r.wantWrites(3)
		r.Deploy().Want(migrate, event.Unchanged)
		r.wantWrites(3)
	})
}

func TestATaskThatDoesNotExitZeroLeavesTheServiceAlone(t *testing.T) {
	for word, cause := range map[string]string{"crash": "exited with code 1", "oom": "out of memory", "missing": "could not be pulled", "noroom": "ECS started no task"} {
		t.Run(word, func(t *testing.T) {
			scene(t, plain, func(t *testing.T, r rig) {
				r.migration(word)
				out := r.Deploy().WantExit(event.ExitFailed)
				contains(t, out.Want(migrate, event.Failed).Cause, cause)
				r.want(out, event.Skipped, "web:1")

				r.jobFate(awssim.Fate{Kind: awssim.Good})
				r.Deploy().WantExit(0).Want(migrate, event.Succeeded)
			})
		})
	}
}

func TestAnotherRunAdoptsTheTask(t *testing.T) {
	for _, denied := range [][]string{nil, {"ListTasks"}} {
		for _, pause := range []time.Duration{0, 10 * time.Second, 5 * time.Minute} {
			scene(t, plain, func(t *testing.T, r rig) {
				r.deny(denied...)
				r.jobFate(awssim.Fate{After: 30 * time.Second})
				r.AWS.Inject(awssim.Fault{Action: "RunTask", Effect: awssim.LoseReply, Times: 1})
				r.migration("up")
				out := r.Start(engine.Request{Yes: true})
				out.AwaitPhase(migrate, event.PhaseRunning)
				out.Detach().Want(migrate, event.Unknown)
				time.Sleep(pause)
				r.Deploy().WantExit(0)
				equal(t, "tasks", len(r.AWS.OneOffs()), 1)
			})
		}
	}
}

func TestAFailedTaskRunsAgainEvenIfECSHasForgottenIt(t *testing.T) {
	for _, pause := range []time.Duration{time.Minute, 3 * time.Hour} {
		scene(t, plain, func(t *testing.T, r rig) {
			r.deny("ListTasks")
			r.migration("crash")
			for attempt := 1; attempt <= 3; attempt++ {
				r.Deploy().Want(migrate, event.Failed)
				equal(t, "tasks", len(r.AWS.OneOffs()), attempt)
				time.Sleep(pause)
			}
		})
	}
}

func TestAnAbortStopsTheTask(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.jobFate(awssim.Fate{After: time.Hour})
		r.migration("up")
		out := r.console(engine.Request{})
		time.Sleep(20 * time.Second)
		contains(t, out.Ask(event.ConsequenceQuery{Command: event.Abort{Step: migrate}}).Consequence, r.AWS.OneOffs()[0].ID)
		out.Do(event.Abort{Step: migrate})
		settled(out).Detach().Want(migrate, event.Aborted)
		equal(t, "stop code", r.AWS.OneOffs()[0].StopCode, "UserInitiated")
	})
}

func TestATaskAfterItsServiceStaysDueOnARetry(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Manifest("services: {web: {image: 'example/web:v2'}}\ntasks: {migrate: {service: web, command: [crash]}}")
		out := settled(r.console(engine.Request{}))
		out.Want(migrate, event.Failed)
		r.jobFate(awssim.Fate{Kind: awssim.Good})
		out.Do(event.Retry{Step: migrate})
		settled(out).Detach().Want(migrate, event.Succeeded)
		equal(t, "tasks", len(r.AWS.OneOffs()), 2)
	})
}

func TestATaskOfItsOwn(t *testing.T) {
	scene(t, nil, func(_ *testing.T, r rig) {
		r.File("job.json", definitionOf(`{"name": "job", "image": "example/job:1"}`))
		r.Manifest(`tasks: {migrate: {task_definition: job.json, network: {launchType: FARGATE, ` + network + `}}}`)
		r.Deploy().Want(migrate, event.Succeeded)
		r.Deploy().Want(migrate, event.Succeeded)
		r.wantWrites(2)
	})
}

const otherAccount = "210987654321"

// release is a migration, a canary and two waves, the last in another account and region.
func (r rig) release(lastTag string) (other *awssim.Region) {
	other = r.AWS.In(otherAccount, "eu-west-1")
	other.AddService(awssim.Service{Name: "far"})
	r.AWS.AddService(awssim.Service{Name: "near"})
	r.Manifest(fmt.Sprintf(`tasks: {migrate: {service: web, command: [up]}}
services:
  web: {image: 'example/web:v2', needs: [migrate]}
  near: {image: 'example/near:v2', wave: 1, desired_count: 3}
  far: {image: 'example/far:%s', wave: 2, aws: {region: eu-west-1, account: "%s", role_arn: "arn:aws:iam::%[2]s:role/deploy"}}`, lastTag, otherAccount))
	return other
}

func TestAReleaseOverTwoAccounts(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		other := r.release("v2")
		out := r.Deploy().WantExit(0)
		canary, near, far := r.truth().Last(), r.AWS.Service("prod", "near").Last(), other.Service("prod", "far").Last()
		if canary.Started.Before(r.AWS.OneOffs()[0].Stopped) || near.Started.Before(canary.Ended) || far.Started.Before(near.Ended) || far.Revision != "far:2" {
			t.Errorf("out of order:\n%s", out)
		}
		equal(t, "target", enginetest.Last[*event.Planned](out, "service/far").Target, event.Target{Account: otherAccount, Region: "eu-west-1", Cluster: "prod"})
	})
}

func TestAFailedReleaseIsPutBackInReverse(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		other := r.release("crash")
		out := r.Run(engine.Request{OnFailure: engine.Rollback}).WantExit(event.ExitRolledBack)
		r.want(out, event.RolledBack, "web:1")
		near := r.AWS.Service("prod", "near")
		if near.Serving != "near:1" || near.Desired != 2 || other.Service("prod", "far").Serving != "far:1" || r.truth().Last().Started.Before(near.Last().Ended) {
			t.Errorf("not put back in order:\n%s", out)
		}
		equal(t, "kept", len(out.Finished().Kept), 1)
		contains(t, out.Finished().Kept[0], migrate)
	})
}

func TestACleanExitThatMayMeanLessIsDoubted(t *testing.T) {
	const manifest = `tasks: {migrate: {task_definition: job.json, container: job, network: {launchType: FARGATE, ` + network + `}}}`
	scene(t, nil, func(t *testing.T, r rig) {
		r.File("job.json", definitionOf(`{"name": "job", "image": "example/job:latest"}`))
		r.Manifest(manifest)
		equal(t, "warnings", len(r.Deploy().Want(migrate, event.Succeeded).Warnings), 0)
		contains(t, strings.Join(r.Deploy().Want(migrate, event.Succeeded).Warnings, "\n"), "an earlier run started the task", "example/job:latest")
	})
	scene(t, nil, func(t *testing.T, r rig) {
		r.File("job.json", definitionOf(`{"name": "job", "image": "example/job:1", "essential": false}, {"name": "proxy", "image": "example/proxy:1"}`))
		r.Manifest(manifest)
		contains(t, warnings(r.Plan(), migrate), "container job is not essential")
	})
}

func TestForceSaysThatItRunsNoTask(t *testing.T) {
	scene(t, one(awssim.Service{Image: "example/web:latest"}), func(t *testing.T, r rig) {
		r.Manifest("services: {web: {needs: [migrate]}}\ntasks: {migrate: {service: web, command: [up]}}")
		out := r.Run(engine.Request{Force: true}).WantExit(0)
		contains(t, warnings(out, migrate), "--force", "example/web:latest")
		equal(t, "tasks", len(r.AWS.OneOffs()), 0)
	})
}
