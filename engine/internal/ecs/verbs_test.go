package ecs_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// verb runs a command on web, with no manifest.
func (r rig) verb(verb event.Verb, req engine.Request) *enginetest.Session {
	r.Config.Cluster, r.Config.Services, req.Verb = "prod", []string{"web"}, verb
	if req.Counts == nil {
		req.Steps = []string{"web"}
	}
	return r.Run(req)
}

func (r rig) rollBack(to string) *enginetest.Session {
	return r.verb(event.VerbRollback, engine.Request{To: to})
}

func TestRollbackSkipsWhatFailedAndNeverGoesForward(t *testing.T) {
	scene(t, one(awssim.Service{Earlier: []string{"example/web:a", "example/web:b", "example/web:crash"}}), func(t *testing.T, r rig) {
		r.AWS.Deregister("web:2")
		r.want(r.rollBack("").WantExit(0), event.Succeeded, "web:5")
		equal(t, "the copy's image", r.AWS.Revision("web:5").Containers[0].Image, "example/web:b")
		r.want(r.rollBack(""), event.Succeeded, "web:1")
		r.rollBack("").WantRefusal("nothing to roll back to", "--to")
		r.want(r.rollBack("web:4"), event.Succeeded, "web:4")
		r.want(r.rollBack("4"), event.Unchanged, "web:4")
	})
}

func TestRollbackOfAFailingRolloutReturnsToWhatServed(t *testing.T) {
	for _, denied := range [][]string{nil, recordCalls} {
		scene(t, one(awssim.Service{Breaker: awssim.BreakerOff}), func(_ *testing.T, r rig) {
			r.deny(denied...)
			for range 2 {
				r.AWS.DeployImage("prod", "web", "example/web:crash")
				time.Sleep(time.Minute)
			}
			r.want(r.rollBack(""), event.Succeeded, "web:1")
		})
	}
}

func TestRollbackReachesPastTheStartOfTheHistory(t *testing.T) {
	scene(t, one(awssim.Service{NoHistory: true, History: 3}), func(_ *testing.T, r rig) {
		r.rollBack("").WantRefusal("service web", "cluster prod", "candidates: web:3, web:2, web:1")
		r.AWS.DeployImage("prod", "web", "example/web:v2")
		time.Sleep(time.Minute)
		r.want(r.rollBack(""), event.Succeeded, "web:4")
	})
}

func TestARevisionThatFailedIsNoCandidate(t *testing.T) {
	scene(t, one(awssim.Service{History: 1, Earlier: []string{"example/web:crash"}}), func(_ *testing.T, r rig) {
		r.rollBack("web:9").WantRefusal("(candidates: web:1)")
	})
	scene(t, plain, func(t *testing.T, r rig) {
		r.AWS.DeployImage("prod", "web", "example/web:crash")
		r.Config.Cluster = "prod"
		time.Sleep(2 * time.Hour) // a healthy service that has just been rolled back stays where it is
		out := settled(r.console(engine.Request{Verb: event.VerbWatch}))
		out.Want(web, event.RolledBack)
		_, err := out.Run.Ask(t.Context(), event.ConsequenceQuery{Command: event.RollBack{Step: web}})
		contains(t, fmt.Sprint(err), "nothing to roll back to from web:1", "`slipway rollback web --to FAMILY:N`")
		lacks(t, fmt.Sprint(err), "web:2")
	})
}

func TestRollbackRefusesWhatIsNotTheServices(t *testing.T) {
	scene(t, []awssim.Service{{Name: "worker", Family: "shop"}, {Name: "web", Family: "shop"}}, func(_ *testing.T, r rig) {
		r.rollBack("shop:1").WantRefusal("shop:1 has the containers worker", "runs web")
		r.rollBack("shop:9").WantRefusal("no task definition shop:9")
		r.deny(recordCalls...)
		r.rollBack("").WantRefusal("history cannot be read", "--to")
		r.wantWrites(0)
	})
}

func TestRestartAndScale(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.want(r.verb(event.VerbRestart, engine.Request{}), event.Succeeded, "web:1")
		equal(t, "deployments", len(r.truth().StartedBy(awssim.ByClient)), 1)
		scale := func(count int32) *enginetest.Session {
			return r.verb(event.VerbScale, engine.Request{Counts: map[string]int32{"web": count}})
		}
		r.want(scale(5), event.Succeeded, "web:1")
		equal(t, "running", r.truth().Running["web:1"], 5)
		r.want(scale(5), event.Unchanged, "web:1")
		r.want(scale(0), event.Succeeded, "")
		r.wantWrites(3)
		r.AWS.SetFate("v1", awssim.Fate{Kind: awssim.MissingImage})
		r.want(scale(1), event.Failed, "", "could not be pulled")
	})
}

func TestWatchAndStatusTellHowTheLatestDeploymentEnded(t *testing.T) {
	for _, fate := range fates {
		if fate.outsider != "" || fate.want == event.Unknown {
			continue
		}
		for name, denied := range map[string][]string{"records": nil, "no records": recordCalls} {
			t.Run(fate.name+"/"+name, func(t *testing.T) {
				scene(t, one(fate.service), func(t *testing.T, r rig) {
					r.deny(denied...)
					status := func() *event.Status {
						return enginetest.Last[*event.Status](r.verb(event.VerbStatus, engine.Request{}), web)
					}
					r.AWS.DeployImage("prod", "web", "example/web:"+fate.tag)
					if now := status(); now.State != "rolling out" || now.Last != "" {
						t.Errorf("%+v", now)
					}
					r.verb(event.VerbWatch, engine.Request{}).Want(web, fate.want)
					time.Sleep(time.Minute)
					r.want(r.verb(event.VerbWatch, engine.Request{}), fate.want, r.truth().Serving)
					if now := status(); now.Last != fate.want || now.Serving != r.truth().Serving {
						t.Errorf("%+v", now)
					}
					if fate.service.RollbackFails {
						return
					}
					r.AWS.DeployImage("prod", "web", "example/web:fixed")
					time.Sleep(time.Minute)
					equal(t, "after a good deployment", status().Last, event.Succeeded)
					r.wantWrites(0)
				})
			})
		}
	}
}

func TestAStandingWatchFollowsEachNewDeployment(t *testing.T) {
	scene(t, []awssim.Service{{Name: "web"}, {Name: "legacy", Controller: "CODE_DEPLOY"}}, func(t *testing.T, r rig) {
		r.Config.Cluster = "prod"
		out := settled(r.console(engine.Request{Verb: event.VerbWatch}))
		equal(t, "serving", out.Want("service/legacy", event.Unchanged).Serving, "legacy:1")
		r.AWS.DeployImage("prod", "web", "example/web:crash")
		r.want(settled(out), event.RolledBack, "web:1", "exited with code 1")
		r.AWS.DeployImage("prod", "web", "example/web:hang")
		time.Sleep(10 * time.Second)
		r.AWS.DeployImage("prod", "web", "example/web:v4")
		r.want(settled(out), event.Succeeded, "web:4")
		time.Sleep(5 * time.Minute)
		equal(t, "verdicts", len(enginetest.All[*event.StepFinished](out.Detach(), web)), 3)
		r.wantWrites(0)
	})
}

func TestLogsAreMergedAcrossTasks(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.AWS.SetFate("v2", awssim.Fate{Logs: []string{"starting with hunter2-secret"}})
		r.image("v2", "environment: {KEY: hunter2-secret}")
		r.Deploy()
		time.Sleep(5 * time.Minute)
		r.AWS.Inject(awssim.Fault{Effect: awssim.EmptyPage, Rate: 0.3})
		check := func(out *enginetest.Session, wantTasks int) []*event.Log {
			t.Helper()
			lines, tasks, seen := enginetest.All[*event.Log](out, web), map[string]bool{}, map[event.LogLine]bool{}
			for _, line := range lines {
				tasks[line.Task], seen[line.LogLine] = true, true
			}
			if len(tasks) != wantTasks || len(seen) != len(lines) {
				t.Fatalf("%d tasks, %d distinct lines of %d:\n%s", len(tasks), len(seen), len(lines), out)
			}
			lacks(t, out.String(), "hunter2")
			return lines
		}
		byTime := func(a, b *event.Log) int { return a.At.Compare(b.At) }
		all := check(r.Run(engine.Request{Verb: event.VerbLogs, Steps: []string{"web"}}), 4)
		recent := check(r.Run(engine.Request{Verb: event.VerbLogs, Steps: []string{"web"}, Since: time.Minute}), 2)
		if !slices.IsSortedFunc(all, byTime) || !slices.IsSortedFunc(recent, byTime) || len(recent) < 10 || time.Since(recent[0].At) > 62*time.Second {
			t.Errorf("%d recent lines from %s", len(recent), recent[0].At)
		}

		out := r.Start(engine.Request{Verb: event.VerbLogs, Steps: []string{"web"}, Since: time.Minute, Follow: true})
		r.AWS.Scale("prod", "web", 3)
		time.Sleep(time.Minute)
		check(out.Detach(), 3)
	})
}

func TestScalingIsNotJudgedByEarlierTrouble(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		for range 4 {
			r.AWS.CrashTasks("prod", "web", 1)
			time.Sleep(time.Minute)
		}
		out := r.verb(event.VerbScale, engine.Request{Counts: map[string]int32{"web": 3}})
		r.want(out, event.Succeeded, "web:1")
		equal(t, "causes", len(enginetest.All[*event.Cause](out, web)), 0)
		contains(t, enginetest.All[*event.ServiceMessage](out, web)[0].Message, "has started 1 tasks")
	})
}

func TestAShortPageIsNotTakenForTheLast(t *testing.T) {
	services := []awssim.Service{{Name: "web", Desired: 3, Earlier: []string{"example/web:a", "example/web:crash", "example/web:crash-b"}}, {Name: "api"}}
	sceneWith(t, awssim.Options{LongestPage: 1}, services, func(t *testing.T, r rig) {
		r.image("crash-c")
		r.want(r.Deploy(), event.RolledBack, "web:4", "3 of 3 tasks")
		r.want(r.Deploy(), event.RolledBack, "web:4")
		equal(t, "registrations", r.AWS.Counts().ByAction["RegisterTaskDefinition"], 1)
		time.Sleep(time.Hour) // until then a healthy service stays where it is
		r.want(r.rollBack(""), event.Succeeded, "web:1")

		r.Config.Services = nil
		equal(t, "services", len(enginetest.All[*event.Status](r.Run(engine.Request{Verb: event.VerbStatus}), "")), 2)
	})
}
