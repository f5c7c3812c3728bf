package awssim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func configured(members string) awssim.Service {
	return awssim.Service{Settings: `{"deploymentConfiguration": {` + members + `}}`, Timing: awssim.Timing{Minute: 5 * time.Second}}
}

const blueGreen = `"strategy": "BLUE_GREEN", "bakeTimeInMinutes": 1`

func TestStrategiesShiftTraffic(t *testing.T) {
	for members, shifts := range map[string][]string{
		blueGreen: {"100"},
		`"strategy": "CANARY", "bakeTimeInMinutes": 1, "canaryConfiguration": {"canaryBakeTimeInMinutes": 1}`:                  {"5", "100"},
		`"strategy": "LINEAR", "bakeTimeInMinutes": 1, "linearConfiguration": {"stepPercent": 40, "stepBakeTimeInMinutes": 1}`: {"40", "80", "100"},
	} {
		scenario(t, members[13:19], configured(members), func(r rig) {
			r.deploy("v2")
			var seen []string
			for d := r.newest(); d.FinishedAt == nil; d = r.newest() {
				seen = append(seen, fmt.Sprint(d.LifecycleStage, " ", *d.TargetServiceRevision.RequestedProductionTrafficWeight))
				if d.LifecycleStage == "BAKE_TIME" {
					r.equal("both run while baking", r.state().Healthy, map[string]int{"web:1": 2, "web:2": 2})
				}
				after(1)
			}
			want := []string{"RECONCILE_SERVICE 0", "PRE_SCALE_UP 0", "SCALE_UP 0", "POST_SCALE_UP 0", "TEST_TRAFFIC_SHIFT 0", "POST_TEST_TRAFFIC_SHIFT 0", "PRE_PRODUCTION_TRAFFIC_SHIFT 0"}
			for _, percent := range shifts {
				want = append(want, "PRODUCTION_TRAFFIC_SHIFT "+percent)
			}
			r.equal("stages", slices.Compact(seen), append(want, "POST_PRODUCTION_TRAFFIC_SHIFT 100", "BAKE_TIME 100", "CLEAN_UP 100"))
			r.equal("running", r.state().Running, map[string]int{"web:2": 2})
		})
	}
	scenario(t, "the breaker trips too", configured(blueGreen), func(r rig) {
		r.deploy("crash")
		after(60)
		r.equal("outcome", r.state().Last().Outcome, awssim.RolledBack)
	})
}

func TestLifecycleHooks(t *testing.T) {
	paused := configured(blueGreen + `, "lifecycleHooks": [{"targetType": "PAUSE", "lifecycleStages": ["POST_TEST_TRAFFIC_SHIFT"]}]`)
	for answer, outcome := range map[types.DeploymentLifecycleHookAction]awssim.Outcome{"CONTINUE": awssim.Succeeded, "ROLLBACK": awssim.RolledBack} {
		scenario(t, string(answer), paused, func(r rig) {
			r.deploy("v2")
			after(600)
			d := r.newest()
			r.equal("hook", string(d.LifecycleHookDetails[0].Status), "AWAITING_ACTION")
			r.equal("paused", r.state().Last().Paused, true)
			in := &ecs.ContinueServiceDeploymentInput{ServiceDeploymentArn: d.ServiceDeploymentArn, HookId: d.LifecycleHookDetails[0].HookId, Action: answer}
			ok(r.ecs.ContinueServiceDeployment(r.Context(), in))
			after(60)
			r.equal("outcome", r.state().Last().Outcome, outcome)
		})
	}
	scenario(t, "unanswered", paused, func(r rig) {
		r.deploy("v2")
		after(1440*5 + 60)
		r.equal("hook", string(r.newest().LifecycleHookDetails[0].Status), "TIMED_OUT")
		r.equal("outcome", r.state().Last().Outcome, awssim.RolledBack)
	})
	for function, outcome := range map[string]awssim.Outcome{"smoke": awssim.Succeeded, "smoke-fails": awssim.RolledBack} {
		hook := `, "lifecycleHooks": [{"hookTargetArn": "arn:aws:lambda:us-east-1:123456789012:function:` + function + `", "lifecycleStages": ["POST_SCALE_UP"]}]`
		scenario(t, function, configured(blueGreen+hook), func(r rig) {
			r.deploy("v2")
			after(60)
			r.equal("outcome", r.state().Last().Outcome, outcome)
			if outcome == awssim.RolledBack {
				r.contains(*r.newest().StatusReason, "because POST_SCALE_UP lifecycle hook(s) failed")
			}
		})
	}
}

func TestAlarms(t *testing.T) {
	watched := configured(`"alarms": {"alarmNames": ["errors"], "enable": true, "rollback": true}`)
	scenario(t, "fires during the bake", watched, func(r rig) {
		r.deploy("v2")
		after(12)
		r.equal("all up", r.state().Running, map[string]int{"web:2": 2})
		r.cloud.SetAlarm("errors", true)
		after(60)
		r.equal("alarms", r.newest().Alarms.TriggeredAlarmNames, []string{"errors"})
		r.equal("running", r.state().Running, map[string]int{"web:1": 2})
		r.contains(r.events(), "deployment failed: alarm detected.")
	})
	scenario(t, "set off by the image", watched, func(r rig) {
		r.deploy("alarm")
		after(60)
		r.contains(*r.newest().StatusReason, "one or more active alarms")
	})
	scenario(t, "firing beforehand", watched, func(r rig) {
		r.cloud.SetAlarm("errors", true)
		r.deploy("v2")
		after(60)
		r.equal("monitor", string(r.newest().Alarms.Status), "DISABLED")
		r.equal("outcome", r.state().Last().Outcome, awssim.Succeeded)
	})
}

func TestEarlySuccess(t *testing.T) {
	for cleanup, running := range map[string]map[string]int{"BLOCKING": {"web:2": 1}, "DEFERRED": {"web:1": 1, "web:2": 1}} {
		spec := configured(`"earlySuccessCriteria": {"enable": true, "healthyPercent": 50, "sourceServiceRevisionCleanup": "` + cleanup + `"}`)
		scenario(t, cleanup, spec, func(r rig) {
			r.deploy("v2")
			after(10)
			r.equal("status", r.history()[0].Status, types.ServiceDeploymentStatusSuccessful)
			r.equal("running", r.state().Running, running)
			after(60)
			r.equal("running later", r.state().Running, map[string]int{"web:2": 2})
		})
	}
}
