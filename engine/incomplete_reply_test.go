package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const ecrRegistry = "123456789012.dkr.ecr.us-east-1.amazonaws.com"

// releaseOnAWS runs a migration, updates a service and creates one, sees a third crash, and rolls
// the first back. It returns the verdicts and the state of the sandbox that must not depend on faults.
func releaseOnAWS(t *testing.T, rig *enginetest.Rig) string {
	t.Helper()
	rig.Engine.StateDir = ""
	rig.AWS.AddService(awssim.Service{Name: "api"})
	rig.AWS.AddService(awssim.Service{Name: "worker"})
	rig.File("fresh.task.json", `{"family": "fresh", "containerDefinitions": [{"name": "app", "image": "example/fresh:v1", "memory": 128}]}`)
	rig.File("fresh.service.json", `{"desiredCount": 1}`)
	rig.File("api.service.json", `{"tags": [{"key": "team", "value": "shop"}]}`)
	rig.Manifest(`
aws: {region: us-east-1, cluster: prod, account: "123456789012", role_arn: "arn:aws:iam::123456789012:role/deploy"}
tasks: {migrate: {service: api, command: [migrate]}}
services:
  api: {image: "` + ecrRegistry + `/api:v2", service_definition: api.service.json, desired_count: 3, needs: [migrate]}
  fresh: {task_definition: fresh.task.json, service_definition: fresh.service.json}
  worker: {image: example/worker:crash}`)

	deploy := rig.Deploy()
	deploy.Want("task/migrate", event.Succeeded)
	deploy.Want("service/api", event.Succeeded)
	deploy.Want("service/fresh", event.Succeeded)
	deploy.Want("service/worker", event.RolledBack)
	rig.Run(engine.Request{Verb: event.VerbRollback, Steps: []string{"api"}}).Want("service/api", event.Succeeded)

	var state []string
	for _, name := range []string{"api", "fresh", "worker"} {
		service := rig.AWS.Service("prod", name)
		state = append(state, fmt.Sprintf("%d of %s, out of %d revisions", service.Desired, service.Serving, len(rig.AWS.Revisions(name))))
	}
	return fmt.Sprint(state)
}

func TestAnIncompleteReplyFromAWSChangesNoOutcome(t *testing.T) {
	var want string
	var calls map[string]int
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		want, calls = releaseOnAWS(t, rig), rig.AWS.Counts().ByAction
	})
	// An empty body is how these report success, so only one that is cut short can be seen as lost.
	emptyOnSuccess := []string{"TagResource", "UntagResource"}
	for action := range calls {
		for _, effect := range awssim.IncompleteReplies {
			looksLikeSuccess := effect == awssim.EmptyBody || effect == awssim.EmptyObject
			if looksLikeSuccess && slices.Contains(emptyOnSuccess, action) {
				continue
			}
			t.Run(action+"/"+string(effect), func(t *testing.T) {
				enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
					rig.AWS.Inject(awssim.Fault{Action: action, Effect: effect, Times: 1})
					if got := releaseOnAWS(t, rig); got != want {
						t.Errorf("ECS has %s, want %s", got, want)
					}
				})
			})
		}
	}
}

func TestAnIncompleteReplyFromAzureChangesNoOutcome(t *testing.T) {
	slowEnoughToPoll := sandbox.Options{Azure: armsim.Options{OperationTime: time.Minute}}
	for name, match := range map[string]func(armsim.Call) bool{"GET": armsim.Gets(""), "PUT": armsim.Puts(""), "poll": armsim.Polls} {
		for _, effect := range armsim.IncompleteReplies {
			t.Run(fmt.Sprint(name, "/", effect), func(t *testing.T) {
				enginetest.Run(t, slowEnoughToPoll, func(t *testing.T, rig *enginetest.Rig) {
					edge := rig.Azure.AddGroup("", "shop").NSG("edge")
					rig.Azure.SeedNSG(edge, armsim.Rule{Name: "theirs", Priority: 200})
					rig.Manifest("security_groups: {edge: {rules: {https: {priority: 100, port: 443, source: Internet}}}}")
					rig.Azure.Inject(armsim.Fault{Match: match, How: effect, Times: 2})

					out := rig.Deploy()
					out.Want("nsg/edge", event.Succeeded)
					if rules, writes := rig.Azure.Rules(edge), rig.Azure.Record().Writes(edge); len(rules) != 2 || len(writes) != 1 {
						t.Errorf("after %d writes the rules are %v", len(writes), rules)
					}
					backoffs := enginetest.All[*event.Backoff](out, "")
					if len(backoffs) == 0 || backoffs[0].Reason != event.ReasonTransient {
						t.Errorf("no lost reply was reported:\n%s", out)
					}
				})
			})
		}
	}
}
