package ecs_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// standingWatch opens the home screen's watch of the cluster, and lets it load.
func (r rig) standingWatch() *enginetest.Session {
	r.Config.Cluster = "prod"
	out := r.console(engine.Request{Verb: event.VerbWatch, BestEffort: true})
	time.Sleep(5 * time.Second)
	return out
}

func statusAfter(out *enginetest.Session, step string, wait time.Duration) *event.Status {
	time.Sleep(wait)
	return enginetest.Last[*event.Status](out, step)
}

// staleAfter returns why a step is stale, if it is.
func staleAfter(out *enginetest.Session, step string, wait time.Duration) string {
	time.Sleep(wait)
	all := enginetest.All[*event.Staleness](out, step)
	if len(all) == 0 {
		return ""
	}
	return all[len(all)-1].Detail
}

func TestAStandingWatchKeepsAStatusUpToDate(t *testing.T) {
	service := awssim.Service{Desired: 4, Autoscaling: awssim.Capacity{Min: 2, Max: 8}, Environment: map[string]string{"KEY": "hunter2-secret"}}
	scene(t, one(service), func(t *testing.T, r rig) {
		out := r.standingWatch()
		first, loaded := enginetest.All[*event.Status](out, web)[0], statusAfter(out, web, 0)
		equal(t, "first status", fmt.Sprintf("%d %q", first.Running, first.Health), `4 ""`)
		equal(t, "loaded", fmt.Sprintln(loaded.Health, *loaded.Images, loaded.Main, *loaded.Bounds, loaded.Last), "healthy map[web:example/web:v1] web {2 8} succeeded\n")
		equal(t, "the status after a while at rest", statusAfter(out, web, 10*time.Minute), loaded)

		r.AWS.SetFate("v2", awssim.Fate{Kind: awssim.DiesLater, Logs: []string{"FATAL: redis refuses hunter2-secret"}})
		r.AWS.DeployImage("prod", "web", "example/web:v2")
		rolling := statusAfter(out, web, 3*time.Second)
		equal(t, "rolling", fmt.Sprint(rolling.Health, rolling.Last), "rolling")
		equal(t, "deployed lately", time.Since(rolling.DeployedAt) < 5*time.Second, true)
		failing := statusAfter(out, web, time.Minute)
		equal(t, "health", failing.Health, event.HealthFailing)
		contains(t, failing.Cause+failing.DeployedBy, "FATAL: redis refuses", "arn:")
		contains(t, fmt.Sprint(enginetest.Last[*event.Cause](out, web).Logs), "FATAL")
		lacks(t, out.String(), "hunter2")

		r.AWS.Deploy("prod", "web", "web:1")
		r.AWS.Autoscale("prod", "web", awssim.Capacity{Min: 3, Max: 9})
		well := statusAfter(out, web, time.Minute)
		equal(t, "well again", fmt.Sprintln(well.Health, well.Serving, *well.Bounds, well.Last), "healthy web:1 {3 9} succeeded\n")
		r.AWS.DeployImage("prod", "web", "example/web:crash")
		equal(t, "last", statusAfter(out, web, 2*time.Minute).Last, event.RolledBack)

		r.AWS.DeleteService("prod", "web")
		gone := statusAfter(out, web, 3*time.Second)
		equal(t, "health", gone.Health, event.HealthDown)
		contains(t, gone.Cause, "not in cluster prod")
		r.wantWrites(0)
	})
}

func TestFailuresAndLocksRunOutUnderAStandingWatch(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		out := r.standingWatch()
		out.Do(event.Focus{})
		for _, steps := range [][]string{{web}, nil} {
			r.Run(engine.Request{Verb: event.VerbLock, Steps: steps, Message: "incident", LockFor: 5 * time.Minute}).WantExit(0)
			equal(t, "lock", statusAfter(out, web, 31*time.Second).LockReason, "incident")
			equal(t, "lock", statusAfter(out, web, 5*time.Minute).Lock, "")
		}
		r.AWS.CrashTasks("prod", "web", 2)
		equal(t, "health", statusAfter(out, web, 35*time.Second).Health, event.HealthFailing)
		equal(t, "health", statusAfter(out, web, 11*time.Minute).Health, event.HealthHealthy)
		equal(t, "verdicts", len(enginetest.All[*event.StepFinished](out, web)), 1)
	})
}

func TestRowsAreStaleWhileTheyCannotBeRead(t *testing.T) {
	for name, c := range map[string]struct {
		fault  awssim.Fault
		within time.Duration
		reason string
	}{
		"denied":    {awssim.Fault{Effect: awssim.Deny}, 3 * time.Second, "denied"},
		"throttled": {awssim.Fault{Effect: awssim.Throttle}, 8 * time.Second, "throttled"},
		"network":   {awssim.Fault{Effect: awssim.LoseRequest}, 8 * time.Second, "no reply"},
		"hanging":   {awssim.Fault{Effect: awssim.Hang}, 17 * time.Second, "no reply"},
		"expired":   {awssim.Fault{Effect: awssim.Refuse, Code: "ExpiredTokenException"}, 3 * time.Second, "aws sso login"},
	} {
		t.Run(name, func(t *testing.T) {
			scene(t, nil, func(t *testing.T, r rig) {
				const inView, outOfView = "service/s0", "service/s29"
				r.fleet(30, awssim.Service{})
				out := r.console(engine.Request{Verb: event.VerbWatch})
				out.Do(event.Focus{Steps: []string{inView}})
				time.Sleep(time.Minute)
				mend := r.AWS.Inject(c.fault)
				contains(t, staleAfter(out, inView, c.within), c.reason)
				contains(t, staleAfter(out, outOfView, 30*time.Second), c.reason)
				r.AWS.ResetCalls()
				time.Sleep(5 * time.Minute)
				if counts := r.AWS.Counts(); counts.Calls > 300 {
					t.Errorf("more than a call a second: %v", counts.ByAction)
				}
				mend()
				equal(t, "staleness", staleAfter(out, inView, 20*time.Second)+staleAfter(out, outOfView, 0), "")
				equal(t, "health", statusAfter(out, inView, 0).Health, event.HealthHealthy)
				equal(t, "verdicts", len(enginetest.All[*event.StepFinished](out, "")), 30)
				out.Detach().WantExit(0)
			})
		})
	}
}

func TestARolloutIsFollowedAgainOnceAccessIsBack(t *testing.T) {
	scene(t, one(awssim.Service{Timing: awssim.Timing{Rollout: 5 * time.Minute}}), func(t *testing.T, r rig) {
		out := r.standingWatch()
		r.AWS.DeployImage("prod", "web", "example/web:v2")
		time.Sleep(10 * time.Second)
		mend := r.AWS.Inject(awssim.Fault{Effect: awssim.Deny})
		contains(t, staleAfter(out, web, time.Minute), "denied")
		out.Want(web, event.Unknown)
		mend()
		time.Sleep(20 * time.Second)
		equal(t, "the try that follows it", enginetest.Last[*event.Rollout](out, web).Try, 3)
		time.Sleep(10 * time.Minute)
		r.want(out, event.Succeeded, "web:2")
	})
}

func TestADeniedPartIsAGapUntilItIsAllowed(t *testing.T) {
	scene(t, one(awssim.Service{Autoscaling: awssim.Capacity{Min: 1, Max: 3}}), func(t *testing.T, r rig) {
		r.deny("ListTasks", "DescribeTaskDefinition", "DescribeScalableTargets")
		out := r.standingWatch()
		partial := statusAfter(out, web, time.Minute)
		equal(t, "health and count", fmt.Sprintln(partial.Health, partial.Running), "unknown 2\n")
		contains(t, partial.Gaps.Images, "denied")
		contains(t, partial.Gaps.Bounds, "denied")
		r.AWS.ClearFaults()
		whole := statusAfter(out, web, 80*time.Second)
		equal(t, "status", fmt.Sprintln(whole.Health, *whole.Images, *whole.Bounds, whole.Gaps), "healthy map[web:example/web:v1] {1 3} { }\n")
		equal(t, "staleness", staleAfter(out, web, 0), "")
	})
}

func TestABestEffortWatchStartsWithWhatCanBeRead(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		const group, typo = "nsg/edge", "service/nosuch"
		r.Azure.AddGroup(armsim.DefaultSubscription, "shop")
		r.Manifest("services: {web: {}, nosuch: {}}\nsecurity_groups: {edge: {rules: {https: {priority: 100, port: 443, source: Internet}}}}")
		r.console(engine.Request{Verb: event.VerbWatch}).Wait().WantRefusal("there is no service nosuch")

		mendAzure := r.Azure.Inject(armsim.Fault{})
		mendAWS := r.AWS.Inject(awssim.Fault{Effect: awssim.Refuse, Code: "ExpiredTokenException"})
		r.console(engine.Request{Verb: event.VerbWatch, BestEffort: true}).Wait().WantRefusal("sign in again")
		mendAWS()

		out := r.console(engine.Request{Verb: event.VerbWatch, BestEffort: true})
		equal(t, "health", statusAfter(out, web, time.Second).Health, event.HealthHealthy)
		contains(t, statusAfter(out, typo, 0).Cause, "not in cluster prod")
		equal(t, "being stale", staleAfter(out, group, 5*time.Minute) != "", true)
		out.Want(web, event.Succeeded)
		out.Want(group, event.Unknown)
		equal(t, "tries", slices.ContainsFunc(out.Events(), func(e event.Event) bool { return e.Head().Try > 1 }), false)

		mendAzure()
		r.AWS.AddService(awssim.Service{Name: "nosuch"})
		equal(t, "health", statusAfter(out, group, 40*time.Second).Health, event.HealthDown)
		equal(t, "health", statusAfter(out, typo, 0).Health, event.HealthHealthy)
		r.Deploy(group).WantExit(0)
		made := statusAfter(out, group, 5*time.Second)
		equal(t, "status", fmt.Sprintln(made.State, *made.Rules, *made.Drift), "Succeeded 1 0\n")
		out.Detach().WantExit(0)
	})
}
