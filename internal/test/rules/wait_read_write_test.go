package rules

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const (
	hotfix = "example/shop:hotfix"
	// readToWrite is how long a write may come after the read that guards it, at 15 ms a call. ECS has no
	// compare-and-set, so nobody can protect a change that lands in between.
	readToWrite = 500 * time.Millisecond
)

// hotfixTheQueue waits for a number of updates, and then deploys a hotfix to each service that they
// have not reached. skip is how many updates of each service come before the ones that count.
func (r rig) hotfixTheQueue(names []string, skip, updates int) {
	var mu sync.Mutex
	sent, counted := map[string]int{}, 0
	r.AWS.After("UpdateService", func(call awssim.Call) {
		mu.Lock()
		defer mu.Unlock()
		if sent[call.Subject]++; sent[call.Subject] <= skip || call.Subject == "api" {
			return
		}
		if counted++; counted != updates {
			return
		}
		for _, name := range names {
			if sent[name] <= skip {
				r.AWS.DeployImage(cluster, name, hotfix)
			}
		}
	})
}

func (r rig) wantHotfixesKept(out *enginetest.Session, names []string) {
	r.t.Helper()
	var overwritten []string
	kept := 0
	for _, name := range names {
		state := r.service(name)
		hotfixes := state.StartedBy(awssim.ByOutsider)
		switch last := state.Last(); {
		case len(hotfixes) == 0:
		case last.Origin == awssim.ByOutsider:
			kept++
			r.wantVerdict(out, "service/"+name, event.Superseded)
		case last.Started.Sub(hotfixes[0].Started) > readToWrite:
			overwritten = append(overwritten, name)
		}
	}
	if len(overwritten) > 0 || kept == 0 {
		r.t.Errorf("%d hotfixes were kept, and %d overwritten: %v", kept, len(overwritten), overwritten)
	}
}

// ECS allows a burst of 50 updates and then 5 a second, so most of a fleet waits for a token.
func TestAHotfixSurvivesAWaitForAToken(t *testing.T) {
	const fleet, updatesBeforeTheHotfix = 100, 60
	s := setup{}
	for _, verb := range []event.Verb{event.VerbRollback, event.VerbRestart} {
		s.subtest(t, string(verb), func(_ *testing.T, r rig) {
			names := r.fleet(fleet, awssim.Service{Earlier: []string{"example/shop:v0"}}, "")
			r.hotfixTheQueue(names, 0, updatesBeforeTheHotfix)
			r.wantHotfixesKept(r.Run(engine.Request{Verb: verb, Steps: names}), names)
		})
	}
	s.subtest(t, "on failure", func(_ *testing.T, r rig) {
		names := r.fleet(fleet, awssim.Service{}, "", "api: {image: 'example/api:v2-crash', wave: 1}")
		r.hotfixTheQueue(names, 1, updatesBeforeTheHotfix)
		r.wantHotfixesKept(r.Run(rollBackOnFailure), names)
	})
}

// failFor makes web's calls of an action fail for a while from the nth on, and calls meanwhile just
// after that one.
func (r rig) failFor(d time.Duration, action string, nth int, effect awssim.Effect, meanwhile func()) {
	var calls atomic.Int64
	var until atomic.Pointer[time.Time]
	r.AWS.Inject(awssim.Fault{Action: action, Subject: "web", Effect: effect, When: func(awssim.Call) bool {
		if calls.Add(1) == int64(nth) {
			until.Store(new(time.Now().Add(d)))
			meanwhile()
		}
		return until.Load() != nil && time.Now().Before(*until.Load())
	}})
}

func TestAHotfixSurvivesABackoff(t *testing.T) {
	for name, c := range map[string]struct {
		request engine.Request
		update  int
	}{
		"deploy":     {engine.Request{Steps: []string{web}}, 1},
		"restart":    {engine.Request{Verb: event.VerbRestart, Steps: []string{web}}, 1},
		"rollback":   {engine.Request{Verb: event.VerbRollback, Steps: []string{web}}, 1},
		"on failure": {rollBackOnFailure, 2},
	} {
		for _, effect := range []awssim.Effect{awssim.Throttle, awssim.ServerError, awssim.LoseRequest} {
			s := setup{web: awssim.Service{Earlier: []string{"example/web:v0"}}}
			s.subtest(t, fmt.Sprintf("%s, %s", name, effect), func(_ *testing.T, r rig) {
				r.Manifest("services: {web: {image: 'example/web:v2'}, api: {image: 'example/api:v2-crash', wave: 1}}")
				r.failFor(3*time.Second, "UpdateService", c.update, effect, func() { r.AWS.DeployImage(cluster, "web", hotfix) })
				r.wantHotfixesKept(r.Run(c.request), []string{"web"})
			})
		}
	}
}

func TestARevisionRegisteredDuringABackoffIsReused(t *testing.T) {
	for _, effect := range []awssim.Effect{awssim.Throttle, awssim.Collide} {
		setup{}.subtest(t, string(effect), func(_ *testing.T, r rig) {
			r.Manifest("services: {web: {image: 'example/web:v2'}}")
			r.failFor(3*time.Second, "RegisterTaskDefinition", 1, effect, func() { r.AWS.RegisterImage("web", "example/web:v2") })
			r.wantVerdict(r.Deploy(), web, event.Succeeded)
			r.wantEqual("revisions", r.ActiveRevisions("web"), []string{"example/web:v1", "example/web:v2"})
		})
	}
}

func TestARuleAddedDuringABackoffIsKept(t *testing.T) {
	setup{}.run(t, func(_ *testing.T, r rig) {
		r.Manifest(httpsRule)
		r.Azure.Inject(armsim.Fault{Match: armsim.Puts(edge), Times: 1})
		addRule := sync.OnceFunc(func() { r.Azure.AddRule(edge, armsim.Rule{Name: "foreign", Priority: 500, Port: "8080"}, time.Second) })
		r.Azure.After(func(call armsim.Call) {
			if armsim.Puts(edge)(call) {
				addRule()
			}
		})
		r.wantVerdict(r.Deploy(), group, event.Succeeded)
		r.wantEqual("rules", len(r.Azure.Rules(edge)), 2)
	})
}

// twoJobs runs the rig's release on two machines, the second a while after the first.
func (r rig) twoJobs(apart time.Duration) (first, second *enginetest.Session) {
	other := r.OtherMachine()
	first = r.Start(engine.Request{Yes: true})
	time.Sleep(apart)
	second = other.Deploy()
	return first.Wait(), second
}

func TestTwoJobsRunOneMigration(t *testing.T) {
	const latency = 300 * time.Millisecond
	for _, ms := range []int{0, 200, 400, 700, 1000, 3000} {
		apart := time.Duration(ms) * time.Millisecond
		s := setup{aws: awssim.Options{Latency: latency, RegisterLatency: latency}}
		s.subtest(t, apart.String()+" apart", func(t *testing.T, r rig) {
			r.Manifest("tasks: {migrate: {service: web, command: [bin/migrate]}}\nservices: {web: {image: 'example/web:v2', needs: [migrate]}}")
			first, second := r.twoJobs(apart)
			r.wantEqual("migrations", len(r.AWS.OneOffs()), 1)
			r.wantServing("web", "example/web:v2")
			if !first.Verdicts()[web].OK() && !second.Verdicts()[web].OK() {
				t.Errorf("neither job shipped web: %v and %v", first.Verdicts(), second.Verdicts())
			}
		})
	}
}

func TestTwoJobsRegisterEachRevisionOnce(t *testing.T) {
	for _, apart := range []time.Duration{500 * time.Millisecond, 3 * time.Second, 10 * time.Second} {
		setup{}.subtest(t, apart.String()+" apart", func(t *testing.T, r rig) {
			names := r.fleet(40, awssim.Service{}, "")
			r.twoJobs(apart)
			var twice []string
			for _, name := range names {
				r.wantServing(name, "example/"+name+":v2")
				revisions := r.AWS.Revisions(name)[1:]
				if revisions[len(revisions)-1].Registered.Sub(revisions[0].Registered) > readToWrite {
					twice = append(twice, name)
				}
			}
			if len(twice) > 0 {
				t.Errorf("%d families were registered again, long after the first could be read: %v", len(twice), twice)
			}
		})
	}
}
