package ecs_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func command(words ...string) engine.Request {
	return engine.Request{Verb: event.VerbRun, Steps: []string{"web"}, Command: words}
}

// killAt kills a process at its first call of an action.
func killAt(action string, applied bool) enginetest.Stop {
	return enginetest.Stop{Signal: enginetest.Kill, Applied: applied, At: func(req *http.Request) bool {
		return strings.HasSuffix(req.Header.Get("X-Amz-Target"), "."+action)
	}}
}

func (r rig) journalOf(run string) string {
	content, err := os.ReadFile(filepath.Join(r.Engine.StateDir, "runs", run+".jsonl"))
	if err != nil {
		r.t.Fatal(err)
	}
	return string(content)
}

func TestACommandAlwaysGetsATaskOfItsOwnOnTheRevisionThatServes(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.image("v2")
		r.AWS.Inject(awssim.Fault{Action: "RunTask", Effect: awssim.LoseReply, Times: 1})
		request := command("bin/report")
		request.Yes = true
		first, second := r.Start(request), r.Start(request)
		for _, out := range []*enginetest.Session{first.Wait(), second.Wait(), r.Run(request)} {
			equal(t, "exit code", *out.Want(web, event.Succeeded).ContainerExitCode, 0)
		}
		equal(t, "tasks", len(r.AWS.OneOffs()), 3)
		for _, task := range r.AWS.OneOffs() {
			equal(t, "task", task.Revision+" "+strings.Join(task.Containers[0].Command, " "), "web:1 bin/report")
		}
		equal(t, "revisions", len(r.AWS.Revisions("web")), 1)

		equal(t, "exit code", *r.Run(command("crash")).WantExit(event.ExitFailed).Want(web, event.Failed).ContainerExitCode, 1)
		lacks(t, r.Run(command("missing")).WantExit(event.ExitFailed).String(), "container_exit_code")
		r.migration("up")
		contains(t, r.Deploy().String(), `"container_exit_code":0`)
	})
}

func TestACommandRunsOnTheGoodRevisionOrACopyOfIt(t *testing.T) {
	scene(t, one(awssim.Service{Timing: awssim.Timing{Rollout: time.Hour}}), func(t *testing.T, r rig) {
		r.image("v1")
		r.AWS.DeployImage("prod", "web", "example/web:v2")
		contains(t, warnings(r.Run(command("ls")).WantExit(0), web), "web:2 has not completed", "runs on web:1")
		equal(t, "revision", r.AWS.OneOffs()[0].Revision, "web:1")

		r.AWS.Deregister("web:1")
		for range 2 {
			contains(t, warnings(r.Run(command("ls")).WantExit(0), web), "web:1 is deregistered")
		}
		last := r.AWS.OneOffs()[2]
		equal(t, "task", last.Revision+" "+last.Containers[0].Image, "web:3 example/web:v1")
	})
}

func TestACommandIsRefusedAbortedAndNeverRolledBack(t *testing.T) {
	scene(t, []awssim.Service{{Name: "web"}, {Name: "api"}}, func(t *testing.T, r rig) {
		r.Manifest("services: {web: {}, api: {}}")
		r.Run(command()).WantRefusal("the command is empty")
		r.Run(command("")).WantRefusal("the command is empty")
		request := command("ls")
		request.Container = "nope"
		r.Run(request).WantRefusal("no container nope", "only web", "--container")
		request.Container, request.Steps = "", []string{"web", "api"}
		r.Run(request).WantRefusal("one service")
		r.wantWrites(0)

		r.jobFate(awssim.Fate{After: time.Hour})
		out := r.console(command("sleep"))
		out.AwaitPhase(web, event.PhaseRunning)
		out.Do(event.Abort{Step: web})
		enginetest.Await[*event.RunSettled](out, "")
		contains(t, fmt.Sprint(out.Run.Do(t.Context(), event.RollBack{Step: web})), "cannot be rolled back")
		out.Detach().Want(web, event.Aborted)
		equal(t, "stop code", r.AWS.OneOffs()[0].StopCode, "UserInitiated")
	})
}

func TestASlowReaderGetsAllOfACommandsOutput(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.image("v1")
		lines := make([]string, 22_000)
		for i := range lines {
			lines[i] = fmt.Sprint(i)
		}
		r.jobFate(awssim.Fate{Logs: lines})
		request := command("ls")
		request.Yes = true
		run, err := r.Launch(request)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for e := range run.Events() {
			if line, ok := e.(*event.Log); ok {
				if got = append(got, line.Text); len(got)%5000 == 1 {
					time.Sleep(time.Minute)
				}
			}
		}
		equal(t, "lines", len(got), len(lines))
		equal(t, "order", strings.Join(got, " ") == strings.Join(lines, " "), true)
	})
}

func TestAResumedCommandRunsAtMostOnce(t *testing.T) {
	secret := []string{"psql", "--password", "open-sesame"}
	scene(t, plain, func(t *testing.T, r rig) {
		r.Engine.StateDir = t.TempDir()
		r.image("v1")
		id := r.Spawn(command(secret...), killAt("RunTask", true)).Wait().ID()
		r.AWS.DeployImage("prod", "web", "example/web:v2")
		time.Sleep(5 * time.Minute)
		r.Run(engine.Request{Resume: id}).WantRefusal(id + " -- COMMAND")
		r.Run(engine.Request{Resume: id, Command: []string{"psql"}}).WantRefusal("differs")
		r.Run(engine.Request{Resume: id, Command: secret}).Want(web, event.Succeeded)
		equal(t, "tasks", len(r.AWS.OneOffs()), 1)
		lacks(t, r.journalOf(id), "open-sesame")

		r.jobFate(awssim.Fate{Logs: []string{"trying open-sesame"}})
		detached := r.console(command(secret...))
		detached.AwaitPhase(web, event.PhaseRunning)
		lacks(t, detached.Detach().Finished().Resume, "COMMAND")
		contains(t, r.Run(engine.Request{Resume: detached.ID()}).WantExit(0).String(), "trying (hidden)")

		id = r.Spawn(command("ls"), killAt("RunTask", true)).Wait().ID()
		time.Sleep(3 * time.Hour)
		contains(t, r.Run(engine.Request{Resume: id}).Want(web, event.Unknown).Cause, "over an hour ago")
		equal(t, "tasks", len(r.AWS.OneOffs()), 3)
	})
}
