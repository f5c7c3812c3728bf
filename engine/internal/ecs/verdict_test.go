package ecs_test

import (
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

var (
	verdictFor = map[awssim.Outcome]event.Verdict{
		awssim.Succeeded: event.Succeeded, awssim.RolledBack: event.RolledBack, awssim.Failed: event.Failed,
		awssim.Superseded: event.Superseded, awssim.Rolling: event.Unknown,
	}
	fates = []struct {
		name, tag string
		service   awssim.Service
		outsider  string
		want      event.Verdict
	}{
		{name: "good", tag: "v2", want: event.Succeeded},
		{name: "missing image", tag: "missing", want: event.RolledBack},
		{name: "crash", tag: "crash", want: event.RolledBack},
		{name: "crash, rollback as a new deployment", tag: "crash", service: awssim.Service{RollbackAsNew: true}, want: event.RolledBack},
		{name: "crash, rollback off", tag: "crash", service: awssim.Service{Breaker: awssim.BreakerOnly}, want: event.Failed},
		{name: "crash, rollback fails", tag: "crash", service: awssim.Service{RollbackFails: true}, want: event.Failed},
		{name: "out of memory", tag: "oom", want: event.RolledBack},
		{name: "hang", tag: "hang", want: event.Unknown},
		{name: "superseded", tag: "v2", outsider: "example/web:v3", want: event.Superseded},
		{name: "superseded by a crash", tag: "v2", outsider: "example/web:crash", want: event.Superseded},
	}
	blackout = awssim.Fault{Action: "DescribeServices", Effect: awssim.Throttle, Skip: 3, Times: 16}
	denials  = []awssim.Fault{
		{Action: "ListServiceDeployments", Effect: awssim.Deny}, {Action: "ListTasks", Effect: awssim.Deny},
		{Action: "ListTaskDefinitions", Effect: awssim.Deny}, {Action: "GetLogEvents", Effect: awssim.Deny},
	}
	faults = map[string][]awssim.Fault{
		"none":                  nil,
		"stale reads":           {{Effect: awssim.Stale, Lag: 4 * time.Second}},
		"some reads stale":      {{Effect: awssim.Stale, Lag: 8 * time.Second, Rate: 0.5}},
		"denied":                denials,
		"denied and stale":      append([]awssim.Fault{{Effect: awssim.Stale, Lag: 8 * time.Second, Rate: 0.5}}, denials...),
		"lost replies":          {{Action: "RegisterTaskDefinition", Effect: awssim.LoseReply, Times: 1}, {Action: "UpdateService", Effect: awssim.CutReply, Times: 1}, {Effect: awssim.LoseReply, Rate: 0.2}},
		"lost reply and stale":  {{Action: "UpdateService", Effect: awssim.LoseReply, Times: 1}, {Effect: awssim.Stale}},
		"a reply that hangs":    {{Action: "UpdateService", Effect: awssim.HangAfter, Times: 1}},
		"hangs and denied":      append([]awssim.Fault{{Action: "UpdateService", Effect: awssim.HangAfter, Times: 1}}, denials[0]),
		"5xx":                   {{Effect: awssim.ServerError, Rate: 0.2}, {Action: "UpdateService", Effect: awssim.ServerErrorAfter, Times: 1}},
		"throttles":             {{Effect: awssim.Throttle, Rate: 0.3}},
		"between polls":         {blackout},
		"between polls, denied": append([]awssim.Fault{blackout}, denials...),
		"optional calls hang":   {{Action: "ListServiceDeployments", Effect: awssim.Hang}, {Action: "ListTasks", Effect: awssim.Hang}},
	}
)

func TestVerdictsAgreeWithWhatHappened(t *testing.T) {
	for _, fate := range fates {
		for name, injected := range faults {
			t.Run(fate.name+"/"+name, func(t *testing.T) {
				scene(t, one(fate.service), func(t *testing.T, r rig) {
					for _, fault := range injected {
						r.AWS.Inject(fault)
					}
					if fate.outsider != "" {
						var remove func()
						remove = r.AWS.After("UpdateService", func(_ awssim.Call) {
							if len(r.truth().StartedBy(awssim.ByClient)) > 0 {
								remove()
								time.AfterFunc(2*time.Second, func() { r.AWS.DeployImage("prod", "web", fate.outsider) })
							}
						})
					}
					r.image(fate.tag)
					out := r.Run(engine.Request{Timeout: 3 * time.Minute})

					ours := r.truth().StartedBy(awssim.ByClient)
					if len(ours) != 1 {
						t.Fatalf("%d deployments:\n%s", len(ours), out)
					}
					equal(t, "the revision deployed", ours[0].Revision, "web:2")
					equal(t, "what happened", verdictFor[ours[0].Outcome], fate.want)
					got := out.Want(web, fate.want)
					out.WantExit(event.ExitCode(fate.want))
					// While somebody else's rollout or a crash loop goes on, what serves is in motion.
					if settled := fate.outsider == "" && !fate.service.RollbackFails; settled && got.Serving != r.truth().Serving {
						t.Errorf("serving %q, really %q:\n%s", got.Serving, r.truth().Serving, out)
					}
					if fate.outsider == "" {
						equal(t, "the newest revision", r.AWS.Revision("web").Name, "web:2")
					}
				})
			})
		}
	}
}
