package ecs_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// The way back from a completed deployment is a new one, which meets the service's hooks too.
func TestTheWayBackFromAnAbortPassesApprovedHooks(t *testing.T) {
	scene(t, configured(pauses), func(_ *testing.T, r rig) {
		r.image("v2", "bake: 5m")
		out := r.console(engine.Request{Approve: []string{"web"}})
		enginetest.Await(out, web, func(p *event.Phase) bool {
			return p.Phase == event.PhaseBaking && time.Until(p.Until) > 4*time.Minute
		})
		out.Do(event.Abort{Step: web})
		r.want(settled(out).Detach(), event.Aborted, "web:1")
	})
}

func TestAnAbortedRetryOfACreatedServiceReturnsToItsFirstRevision(t *testing.T) {
	scene(t, nil, func(_ *testing.T, r rig) {
		define := func(tag string) { r.File("web.json", definitionOf(`{"name": "web", "image": "example/web:`+tag+`"}`)) }
		define("v1")
		r.Manifest(`services: {web: {bake: 5m, task_definition: web.json, service_definition: {launchType: FARGATE, ` + network + `}}}`)
		out := r.console(engine.Request{})
		out.AwaitPhase(web, event.PhaseBaking)
		out.Do(event.Abort{Step: web})
		settled(out).Want(web, event.Aborted)

		define("v2")
		out.Do(event.Retry{Step: web})
		enginetest.Await[*event.ConfirmationNeeded](out, web)
		out.Do(event.Confirm{Step: web})
		out.AwaitPhase(web, event.PhaseBaking)
		out.Do(event.Abort{Step: web})
		r.want(settled(out).Detach(), event.Aborted, "shop:1")
	})
}

func TestAResumedRestoreOfAServiceThatECSHasForgottenDoesNotPanic(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Engine.StateDir = t.TempDir()
		r.image("dies", "bake: 1m")
		r.AWS.Inject(awssim.Fault{Action: "UpdateService", Effect: awssim.Hang, Skip: 1, Times: 1})
		out := r.Start(engine.Request{Yes: true, FailFast: true})
		enginetest.Await[*event.RollbackStarted](out, web)
		time.Sleep(time.Second)
		run := out.Detach().Finished().Run

		r.Intercept(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
			if enginetest.Action(req) != "DescribeServices" {
				return next.RoundTrip(req)
			}
			const missing = `{"services": [], "failures": [{"arn": "arn:aws:ecs:us-east-1:123456789012:service/prod/web", "reason": "MISSING"}]}`
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(missing))}, nil
		})
		r.Run(engine.Request{Resume: run, FailFast: true}).Want(web, event.Failed)
	})
}
