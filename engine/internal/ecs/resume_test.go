package ecs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// interrupt starts a run and detaches it at a call, which never gets its reply. With applied, the
// cloud has carried that call out. It returns the request that resumes the run.
func (r rig) interrupt(req engine.Request, action string, applied bool) engine.Request {
	r.t.Helper()
	r.Engine.StateDir = r.t.TempDir()
	effect, reached := awssim.Hang, make(chan struct{}, 1)
	if applied {
		effect = awssim.HangAfter
	}
	r.AWS.Inject(awssim.Fault{Action: action, Effect: effect, Times: 1, When: func(awssim.Call) bool {
		select {
		case reached <- struct{}{}:
		default:
		}
		return true
	}})
	req.Yes = true
	out := r.Start(req)
	<-reached
	time.Sleep(300 * time.Millisecond)
	req.Resume = out.Detach().Finished().Run
	return req
}

func TestAResumeEndsTrulyAndRepeatsNoWrite(t *testing.T) {
	points := []struct {
		action  string
		applied bool
	}{{"RegisterTaskDefinition", false}, {"RegisterTaskDefinition", true}, {"UpdateService", false}, {"UpdateService", true}, {"ListTasks", true}}
	for tag, verdict := range map[string]event.Verdict{"v2": event.Succeeded, "crash": event.RolledBack} {
		for _, point := range points {
			for _, away := range []time.Duration{0, 10 * time.Minute} {
				for _, denied := range [][]string{nil, recordCalls} {
					t.Run(fmt.Sprint(tag, point, away, len(denied)), func(t *testing.T) {
						scene(t, plain, func(t *testing.T, r rig) {
							r.deny(denied...)
							r.AWS.Inject(awssim.Fault{Effect: awssim.Stale, Lag: 2 * time.Second})
							r.image(tag)
							resume := r.interrupt(engine.Request{}, point.action, point.applied)
							time.Sleep(away)
							r.want(r.Run(resume), verdict, map[bool]string{true: "web:2", false: "web:1"}[verdict.OK()])
							equal(t, "revisions", len(r.AWS.Revisions("web")), 2)
							equal(t, "deployments", len(r.truth().StartedBy(awssim.ByClient)), 1)
						})
					})
				}
			}
		}
	}
}

func TestAResumeLeavesWhatSomebodyDeployedMeanwhile(t *testing.T) {
	for _, applied := range []bool{false, true} {
		for _, denied := range [][]string{nil, recordCalls} {
			scene(t, plain, func(_ *testing.T, r rig) {
				r.deny(denied...)
				r.image("v2")
				resume := r.interrupt(engine.Request{}, "UpdateService", applied)
				r.AWS.DeployImage("prod", "web", "example/web:theirs")
				time.Sleep(time.Minute)
				r.want(r.Run(resume), event.Superseded, "web:3")
			})
		}
	}
}

func TestAResumedRollbackOrRestartIsNotMadeTwice(t *testing.T) {
	for verb, serving := range map[event.Verb]string{event.VerbRollback: "web:2", event.VerbRestart: "web:3"} {
		scene(t, one(awssim.Service{Earlier: []string{"example/web:a", "example/web:b"}}), func(_ *testing.T, r rig) {
			r.Manifest("services: {web: {}}")
			resume := r.interrupt(engine.Request{Verb: verb, Steps: []string{"web"}}, "UpdateService", true)
			time.Sleep(time.Minute)
			r.want(r.Run(resume), event.Succeeded, serving)
			r.wantWrites(1)
		})
	}
}

func TestAResumedTaskIsNotRunAgain(t *testing.T) {
	for word, verdict := range map[string]event.Verdict{"up": event.Succeeded, "crash": event.Failed} {
		for _, action := range []string{"RunTask", "DescribeTasks"} {
			scene(t, plain, func(t *testing.T, r rig) {
				r.migration(word)
				resume := r.interrupt(engine.Request{}, action, true)
				time.Sleep(time.Minute)
				r.Run(resume).Want(migrate, verdict)
				equal(t, "tasks", len(r.AWS.OneOffs()), 1)
			})
		}
	}
}

func TestATaskAfterItsServiceStaysDueOnAResume(t *testing.T) {
	scene(t, plain, func(_ *testing.T, r rig) {
		r.Manifest("services: {web: {image: 'example/web:v2'}}\ntasks: {migrate: {service: web, command: [warm]}}")
		resume := r.interrupt(engine.Request{}, "UpdateService", true)
		time.Sleep(time.Minute)
		r.Run(resume).Want(migrate, event.Succeeded)
	})
}

// Our deployment is replaced before it has a task, and leaves no trace; then theirs fails.
func TestAWriteThatMayHaveLandedIsNotRepeatedOverAFailedOutsider(t *testing.T) {
	services := one(awssim.Service{Timing: awssim.Timing{Failure: 100 * time.Millisecond, Relaunch: 50 * time.Millisecond, Rollback: time.Minute}})
	overtake := func(r rig) {
		r.deny(recordCalls...)
		r.image("v2")
		r.onceAfter("UpdateService", func() { r.AWS.DeployImage("prod", "web", "example/web:crash") })
	}
	judge := func(t *testing.T, r rig, req engine.Request) {
		r.want(r.Run(req), event.Superseded, "web:1", "somebody else deployed web:3")
		equal(t, "deployments", len(r.truth().StartedBy(awssim.ByClient)), 1)
	}
	scene(t, services, func(t *testing.T, r rig) {
		overtake(r)
		resume := r.interrupt(engine.Request{}, "UpdateService", true)
		time.Sleep(10 * time.Second)
		judge(t, r, resume)
	})
	scene(t, services, func(t *testing.T, r rig) {
		overtake(r)
		r.AWS.Inject(awssim.Fault{Action: "UpdateService", Effect: awssim.HangAfter, Times: 1})
		judge(t, r, engine.Request{})
	})
}

func TestAResumedScaleKeepsToTheStepsThatItsGlobMatched(t *testing.T) {
	scene(t, []awssim.Service{{Name: "web"}, {Name: "worker"}}, func(t *testing.T, r rig) {
		r.Engine.StateDir = t.TempDir()
		r.Manifest("services: {web: {}}")
		first := r.Spawn(engine.Request{Verb: event.VerbScale, Counts: map[string]int32{"w*": 5}}, killAt("UpdateService", false)).Wait()
		r.Manifest("services: {web: {}, worker: {}}")
		r.Run(engine.Request{Resume: first.ID()}).WantExit(0)
		equal(t, "web", r.truth().Desired, 5)
		equal(t, "worker", r.AWS.Service("prod", "worker").Desired, 2)
	})
}

func TestARunThatDeploysNoFilesResumesWithOrWithoutTheirVariables(t *testing.T) {
	withTag := func(tag string) func(string) (string, bool) {
		return func(string) (string, bool) { return tag, tag != "" }
	}
	for _, tags := range [][2]string{{"v2", ""}, {"", "v2"}, {"v2", "v3"}} {
		scene(t, plain, func(t *testing.T, r rig) {
			r.Engine.StateDir = t.TempDir()
			r.image("${env.TAG}")
			r.Config.Lenient, r.Config.LookupEnv = true, withTag(tags[0])
			first := r.Spawn(env(setMode("live")), killAt("UpdateService", true)).Wait()
			r.Config.LookupEnv = withTag(tags[1])

			r.image("${env.TAG}", "name: other")
			r.Run(engine.Request{Resume: first.ID()}).WantRefusal("render differently")
			r.image("${env.TAG}")
			r.want(r.Run(engine.Request{Resume: first.ID()}), event.Succeeded, "web:2")
		})
	}
}
