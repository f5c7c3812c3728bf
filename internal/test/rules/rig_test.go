package rules

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const (
	web     = "service/web"
	api     = "service/api"
	migrate = "task/migrate"
	report  = "definition/report"
	group   = "nsg/edge"

	cluster = awssim.DefaultCluster

	httpsRule = "security_groups: {edge: {rules: {https: {priority: 100, port: 443, source: Internet}}}}\n"

	// untilTasksAreForgotten is longer than ECS remembers a stopped task.
	untilTasksAreForgotten = 2 * time.Hour
)

var (
	shop = armsim.Group{Subscription: armsim.DefaultSubscription, Name: "shop"}
	edge = shop.NSG("edge")

	rollBackOnFailure = engine.Request{OnFailure: engine.Rollback}
)

type rig struct {
	*enginetest.Rig
	t *testing.T
}

// A setup is the sandbox that a case starts with. It always has the services web and api, the family
// report, the group edge and the subnet main/front.
type setup struct {
	aws   awssim.Options
	azure armsim.Options
	// web is laid over that service's defaults: two tasks of example/web:v1, and the tag team=core.
	web awssim.Service
}

func (s setup) run(t *testing.T, test func(*testing.T, rig)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{AWS: s.aws, Azure: s.azure}, func(t *testing.T, r *enginetest.Rig) {
		s.web.Name, s.web.Settings = "web", `{"tags": [{"key": "team", "value": "core"}]}`
		r.AWS.AddService(s.web)
		r.AWS.AddService(awssim.Service{Name: "api"})
		r.AWS.Register(`{"family": "report", "containerDefinitions": [{"name": "report", "image": "example/report:v1", "memory": 64}]}`)
		r.Azure.SeedNSG(edge)
		r.Azure.SeedVNet(shop.VNet("main"), "front")
		test(t, rig{r, t})
	})
}

// subtest is run as a subtest.
func (s setup) subtest(t *testing.T, name string, test func(*testing.T, rig)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { s.run(t, test) })
}

func (r rig) service(name string) awssim.ServiceState { return r.AWS.Service(cluster, name) }

func (r rig) manifestf(format string, args ...any) { r.Manifest(fmt.Sprintf(format, args...)) }

// fleet seeds count services, writes a manifest that gives each a new image and these keys, and
// returns their names.
func (r rig) fleet(count int, like awssim.Service, keys string, moreSteps ...string) (names []string) {
	for i := range count {
		like.Name = fmt.Sprintf("s%03d", i)
		r.AWS.AddService(like)
		names = append(names, like.Name)
		moreSteps = append(moreSteps, fmt.Sprintf("%s: {image: 'example/%[1]s:v2', %s}", like.Name, keys))
	}
	r.manifestf("services: {%s}", strings.Join(moreSteps, ", "))
	return names
}

func (r rig) spawn(req engine.Request) *enginetest.Process { return r.Spawn(req, enginetest.Stop{}) }

// console starts a run that stays open for the operator.
func (r rig) console(req engine.Request) *enginetest.Process {
	req.Interactive = true
	return r.spawn(req)
}

// resume waits for a process to end, and runs the rest of its run.
func (r rig) resume(p *enginetest.Process, approve ...string) *enginetest.Session {
	r.t.Helper()
	return r.Run(engine.Request{Resume: p.Wait().ID(), Approve: approve})
}

func (r rig) deny(actions ...string) {
	for _, action := range actions {
		r.AWS.Inject(awssim.Fault{Action: action, Effect: awssim.Deny})
	}
}

// awaitRollout returns once the sandbox has completed a deployment that a client started.
func (r rig) awaitRollout(name string) {
	r.t.Helper()
	for limit := time.Now().Add(time.Hour); time.Now().Before(limit); time.Sleep(100 * time.Millisecond) {
		if last := r.service(name).Last(); last.Origin == awssim.ByClient && last.Outcome == awssim.Succeeded {
			return
		}
	}
	r.t.Fatalf("no deployment of %s completed", name)
}

func awaitSettled(p *enginetest.Process) { enginetest.Await[*event.RunSettled](p.Session, "") }

// nthCall picks the nth call of an action, from 1.
func nthCall(action string, n int) func(*http.Request) bool {
	return func(req *http.Request) bool {
		if enginetest.Action(req) != action {
			return false
		}
		n--
		return n == 0
	}
}

// wantVerdict fails the test unless the step's latest verdict is one of these.
func (r rig) wantVerdict(out *enginetest.Session, step string, allowed ...event.Verdict) *event.StepFinished {
	r.t.Helper()
	got := enginetest.Last[*event.StepFinished](out, step)
	if !slices.Contains(allowed, got.Verdict) {
		r.t.Errorf("%s ended %s (%s), want %v", step, got.Verdict, got.Cause, allowed)
	}
	return got
}

func (r rig) wantServing(name, image string) {
	r.t.Helper()
	if got := r.ServingImage(name); got != image {
		r.t.Errorf("%s serves %q, want %q", name, got, image)
	}
}

func (r rig) wantEqual(what string, got, want any) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantAPIUntouched fails the test if a client has deployed api, the service that waits for web.
func (r rig) wantAPIUntouched() {
	r.t.Helper()
	if deployments := r.service("api").StartedBy(awssim.ByClient); len(deployments) > 0 {
		r.t.Errorf("api was deployed, to %s", deployments[0].Revision)
	}
}
