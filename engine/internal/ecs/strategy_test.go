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

func configured(members string) []awssim.Service {
	return one(awssim.Service{LoadBalancer: true, Timing: awssim.Timing{Minute: 10 * time.Second}, Settings: `{"deploymentConfiguration": {` + members + `}}`})
}

const (
	blueGreen = `"strategy": "BLUE_GREEN", "bakeTimeInMinutes": 1`
	pauses    = blueGreen + `, "lifecycleHooks": [{"targetType": "PAUSE", "lifecycleStages": ["POST_SCALE_UP", "POST_TEST_TRAFFIC_SHIFT"]}]`
)

func TestStagesAndTrafficAreShown(t *testing.T) {
	for members, share := range map[string]float64{
		blueGreen: 100,
		`"strategy": "CANARY", "bakeTimeInMinutes": 1, "canaryConfiguration": {"canaryPercent": 5, "canaryBakeTimeInMinutes": 1}`: 5,
		`"strategy": "LINEAR", "bakeTimeInMinutes": 1, "linearConfiguration": {"stepPercent": 25, "stepBakeTimeInMinutes": 1}`:    75,
	} {
		scene(t, configured(members), func(t *testing.T, r rig) {
			r.image("v2")
			out := r.Deploy()
			r.want(out, event.Succeeded, "web:2")
			equal(t, "outcome", r.truth().Last().Outcome, awssim.Succeeded)
			contains(t, out.String(), `"stage":"BAKE_TIME"`, `"phase":"baking"`)
			if !slices.ContainsFunc(enginetest.All[*event.Rollout](out, web), func(e *event.Rollout) bool { return e.TrafficPercent != nil && *e.TrafficPercent == share }) {
				t.Errorf("no share of %v%%:\n%s", share, out)
			}
		})
	}
}

func TestAPauseHookWaitsForTheOperator(t *testing.T) {
	scene(t, configured(pauses), func(t *testing.T, r rig) {
		r.image("v2")
		out := r.console(engine.Request{})
		contains(t, out.AwaitPhase(web, event.PhaseHook).Detail, "post scale up")
		time.Sleep(time.Minute)
		equal(t, "paused", r.truth().Last().Paused, true)
		out.Do(event.Continue{Step: web})
		contains(t, out.AwaitPhase(web, event.PhaseHook).Detail, "post test traffic shift")
		out.Do(event.Abort{Step: web})
		r.want(settled(out).Detach(), event.Aborted, "web:1")
	})
}

func TestOnlyApprovalPassesAHookWithoutAConsole(t *testing.T) {
	scene(t, configured(pauses), func(t *testing.T, r rig) {
		r.image("v2")
		out := r.Run(engine.Request{Timeout: time.Minute})
		contains(t, out.Want(web, event.Unknown).Cause, "pause hook")
		contains(t, out.String(), "--approve service/web")
		r.want(r.Run(engine.Request{Approve: []string{"web"}}), event.Succeeded, "web:2")
		equal(t, "deployments", len(r.truth().StartedBy(awssim.ByClient)), 1)
	})
}

func TestTheAlarmOrHookAtFaultIsNamed(t *testing.T) {
	alarms := `"alarms": {"alarmNames": ["errors-high"], "enable": true, "rollback": %s}`
	for _, c := range []struct {
		members, tag string
		verdict      event.Verdict
		named        string
	}{
		{fmt.Sprintf(alarms, "true"), "alarm", event.RolledBack, "errors-high"},
		{fmt.Sprintf(alarms, "false"), "alarm", event.Failed, "errors-high"},
		{blueGreen + `, "lifecycleHooks": [{"hookTargetArn": "arn:aws:lambda:us-east-1:123456789012:function:failing-smoke",
			"roleArn": "arn:aws:iam::123456789012:role/hook", "lifecycleStages": ["POST_SCALE_UP"]}]`, "v2", event.RolledBack, "failing-smoke"},
	} {
		scene(t, configured(c.members), func(t *testing.T, r rig) {
			r.image(c.tag)
			out := r.Deploy()
			r.want(out, c.verdict, r.truth().Serving, c.named)
			equal(t, "what happened", verdictFor[r.truth().Last().Outcome], c.verdict)
		})
	}
}

func TestEarlySuccessDoesNotWaitForTheCounts(t *testing.T) {
	seed := configured(`"maximumPercent": 120, "earlySuccessCriteria": {"enable": true, "healthyPercent": 40, "sourceServiceRevisionCleanup": "DEFERRED"}`)
	seed[0].Desired = 10
	scene(t, seed, func(t *testing.T, r rig) {
		r.image("v2")
		out := r.Deploy()
		r.want(out, event.Succeeded, r.truth().Serving)
		if _, late := latencies(out, r.truth().Last()); late > 1500*time.Millisecond || r.truth().Running["web:1"] == 0 {
			t.Errorf("%s late, with %v running", late, r.truth().Running)
		}
	})
}
