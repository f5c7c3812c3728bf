package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// secret starts every environment value, and must reach no output.
const secret = "s3cr3t-"

var group = armsim.Group{Subscription: armsim.DefaultSubscription, Name: "shop"}

// A world is one seed's clouds, manifest and story.
type world struct {
	*enginetest.Rig
	t     *testing.T
	seed  uint64
	dice  *rand.Rand
	steps []*step
	byID  map[string]*step
	req   engine.Request
	// blinded says that a fault may leave a step without evidence, and refused that one may fail it.
	blinded, refused bool
	outsiders        sync.WaitGroup

	mu         sync.Mutex
	foreign    map[string][]string // rule names by group
	transcript bytes.Buffer
	outputs    bytes.Buffer
	seen       []string
	given      map[string]bool // the verdicts so far
}

// A step is one entry of the manifest, and what the judge must know of it.
type step struct {
	kind, name string
	body       map[string]any
	needs      []string
	wave       int

	// A service moves from the revision `before` to one with `image`.
	before, image, family string
	breaker               awssim.Breaker
	// attempts is how many rollouts or tasks the operator has asked for.
	attempts        int
	abortAsked      bool
	rollbackAsked   bool
	rules           map[string]int // of a group: priority by name
	group, resource string
}

func (s *step) id() string { return s.kind + "/" + s.name }

func (w *world) chance(percent int) bool { return w.dice.IntN(100) < percent }

func pick[T any](w *world, among ...T) T { return among[w.dice.IntN(len(among))] }

func (w *world) upTo(d time.Duration) time.Duration {
	return time.Duration(1 + w.dice.Int64N(int64(d)))
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t, seed: seed, dice: rand.New(rand.NewPCG(seed, 0)), byID: map[string]*step{}, foreign: map[string][]string{}, given: map[string]bool{}}
	w.Rig = enginetest.New(t, sandbox.Options{
		AWS: awssim.Options{Seed: seed, Timing: awssim.Timing{
			Rollout:  pick(w, 2*time.Second, 10*time.Second, 10*time.Second),
			Failure:  pick(w, 100*time.Millisecond, 3*time.Second),
			Relaunch: pick(w, 50*time.Millisecond, time.Second),
			Rollback: pick(w, 100*time.Millisecond, 3*time.Second),
		}},
		Azure: armsim.Options{
			Seed: seed, OperationTime: pick(w, 300*time.Millisecond, time.Second, 5*time.Second),
			ReplicationLag: pick(w, 0, 0, time.Second), Locks: armsim.LockStyle(w.dice.IntN(4)),
			Dependencies: armsim.DependencyStyle(w.dice.IntN(3)), CapitalKeys: w.chance(30), CapitalIDs: w.chance(30),
		},
	})
	w.drawNetwork()
	w.drawServices()
	w.req = engine.Request{
		Yes: true, Interactive: w.chance(35), Parallel: pick(w, 0, 0, 0, 1, 2), Timeout: 4 * time.Minute, FailFast: w.chance(15),
		OnFailure: pick(w, engine.Continue, engine.Continue, engine.Stop, engine.Rollback),
	}
	w.Manifest(w.manifest())
	w.drawFaults()
	return w
}

// add puts a step after the others, so that it can need any of them.
func (w *world) add(s *step, implied ...string) *step {
	if len(w.steps) > 0 {
		s.wave = w.steps[len(w.steps)-1].wave + pick(w, 0, 0, 0, 0, 0, 1)
	}
	for _, earlier := range w.steps {
		if w.chance(12) {
			s.needs = append(s.needs, earlier.id())
		}
	}
	s.needs, s.attempts = append(s.needs, implied...), 1
	s.body["wave"] = s.wave
	if len(s.needs) > 0 {
		s.body["needs"] = s.needs
	}
	w.steps, w.byID[s.id()] = append(w.steps, s), s
	return s
}

func (w *world) drawNetwork() {
	w.Azure.SeedVNet(group.VNet("main"), "sub0", "sub1", "sub2")
	subnets := 0
	for i := range pick(w, 0, 1, 1, 2) {
		s := &step{kind: "nsg", name: fmt.Sprint("edge", i), rules: map[string]int{}}
		s.resource = group.NSG(s.name)
		rules := map[string]any{}
		for r := range 1 + w.dice.IntN(4) {
			name := fmt.Sprint("ours", r)
			s.rules[name] = 100 + 10*r
			rules[name] = map[string]any{"priority": s.rules[name], "port": 443 + r, "source": "Internet"}
		}
		s.body = map[string]any{"rules": rules}
		if w.chance(75) {
			w.Azure.SeedNSG(s.resource, armsim.Rule{Name: "theirs", Priority: 900, Port: "22"}, armsim.Rule{Name: "ours0", Priority: 300, Port: "1"})
			w.foreign[s.resource] = []string{"theirs"}
		}
		w.add(s)
		for ; subnets < 3 && w.chance(60); subnets++ {
			user := &step{kind: "subnet", name: fmt.Sprint("sub", subnets), group: s.resource}
			user.resource = group.Subnet("main", user.name)
			user.body = map[string]any{"virtual_network": "main", "security_group": s.name}
			w.addUser(user, s)
		}
		if w.chance(30) {
			user := &step{kind: "nic", name: fmt.Sprint("vm", i), group: s.resource, body: map[string]any{"security_group": s.name}}
			user.resource = group.NIC(user.name)
			w.Azure.SeedNIC(user.resource, group.Subnet("main", "sub0"))
			w.addUser(user, s)
		}
	}
}

// unknownField stands for all that a resource has and slipway does not know.
const unknownField = "properties.addedNextYear"

func (w *world) addUser(user, nsg *step) {
	w.Azure.Edit(user.resource, 0, func(doc armsim.Doc) { doc.Set(unknownField, "kept") })
	w.add(user, nsg.id())
}

func (w *world) drawServices() {
	for i := range 1 + w.dice.IntN(4) {
		s := &step{kind: "service", name: fmt.Sprint("svc", i)}
		s.family = pick(w, s.name, "shared")
		s.breaker = pick(w, awssim.BreakerRollsBack, awssim.BreakerRollsBack, awssim.BreakerRollsBack, awssim.BreakerOnly, awssim.BreakerOff)
		s.before = w.AWS.AddService(awssim.Service{
			Name: s.name, Family: s.family, History: pick(w, 0, 30), Desired: 1 + w.dice.IntN(4), Breaker: s.breaker,
			Environment: map[string]string{"TOKEN": secret + "old"}, RollbackAsNew: w.chance(30), RollbackFails: w.chance(5),
		})
		tag := pick(w, "v1", "v2", "v2", "v2", "v2", "v2", "v2", "v2", "v2", "v2", "crash", "crash", "missing", "oom", "unhealthy", "hang")
		s.image = "example/" + s.name + ":" + tag
		s.body = map[string]any{"image": s.image}
		if tag != "v1" {
			s.body["environment"] = map[string]string{"TOKEN": secret + s.name}
		}
		if tag == "crash" {
			w.AWS.SetFate(s.image, awssim.Fate{Kind: awssim.Crash, Logs: []string{"cannot sign in with " + secret + s.name}})
		}
		var needs []string
		if tag == "v2" && w.chance(25) {
			task := &step{kind: "task", name: "migrate-" + s.name, image: s.image}
			task.body = map[string]any{"service": s.name, "command": []string{task.name, pick(w, "up", "up", "up", "crash")}}
			needs = append(needs, w.add(task).id())
		}
		w.add(s, needs...)
	}
	for i := range pick(w, 0, 0, 1, 3) {
		s := &step{kind: "definition", name: fmt.Sprint("job", i), family: "jobs"}
		s.image = "example/" + s.name + ":v2"
		s.body = map[string]any{"task_definition": map[string]any{
			"family": s.family, "containerDefinitions": []any{map[string]any{"name": "job", "image": s.image, "memory": 128}},
		}}
		w.add(s)
	}
}

func (w *world) manifest() string {
	sections := map[string]string{
		"nsg": "security_groups", "subnet": "subnets", "nic": "network_interfaces",
		"task": "tasks", "service": "services", "definition": "task_definitions",
	}
	var yaml strings.Builder
	for _, kind := range []string{"nsg", "subnet", "nic", "task", "service", "definition"} {
		heading := sections[kind] + ":\n"
		for _, s := range w.steps {
			if s.kind == kind {
				body, _ := json.Marshal(s.body)
				fmt.Fprintf(&yaml, "%s  %s: %s\n", heading, s.name, body)
				heading = ""
			}
		}
	}
	return yaml.String()
}

// note adds to the transcript that a replay prints.
func (w *world) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fmt.Fprintf(&w.transcript, "%s %s\n", time.Now().Format("04:05.000"), fmt.Sprintf(format, args...))
}

func (w *world) noteEvent(e event.Event) {
	line, _ := event.Marshal(e)
	w.note("%s", line)
}

// record is the sandbox's side of the transcript.
func (w *world) record() string {
	var lines strings.Builder
	for _, call := range w.AWS.Calls() {
		if call.Write || call.Fault != "" {
			fmt.Fprintf(&lines, "%s %s %s applied=%v %s %s\n", call.At.Format("04:05.000"), call.Action, call.Subject, call.Applied, call.Fault, call.Code)
		}
	}
	for _, s := range w.steps {
		for _, d := range w.AWS.Service("prod", s.name).Deployments {
			fmt.Fprintf(&lines, "%s %s by %s, %s to %s: %s %s\n", s.name, d.Revision, d.Origin, d.Started.Format("04:05.000"), d.Ended.Format("04:05.000"), d.Outcome, d.Reason)
		}
	}
	for _, call := range w.Azure.Record().Calls {
		if call.Method != http.MethodGet || call.Status != 200 {
			fmt.Fprintf(&lines, "%s %s %s %d %s accepted=%v\n", call.Time.Format("04:05.000"), call.Method, call.ID[max(0, len(call.ID)-30):], call.Status, call.Code, call.Accepted)
		}
	}
	return lines.String()
}
