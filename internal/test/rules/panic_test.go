package rules

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// caseVariable holds the panicCase, as JSON, in a test process that was started to run it.
const caseVariable = "SLIPWAY_TEST_PANIC_CASE"

// A panicCase makes one of panicRuns panic at each call of an action, from the nth on.
type panicCase struct {
	Run, Action string
	Nth         int
}

// everyKindOfStep has a step of each kind that succeeds, and a last one that fails.
const everyKindOfStep = httpsRule + `
subnets: {front: {virtual_network: main, security_group: edge}}
task_definitions: {report: {image: 'example/report:v2'}}
tasks: {migrate: {service: web, command: [bin/migrate]}}
services:
  web: {image: '123456789012.dkr.ecr.us-east-1.amazonaws.com/web:v2', needs: [migrate], bake: 5s, desired_count: 3, ` + newTags + `}
  api: {image: 'example/api:v2-crash', wave: 1}
`

// A panicRun makes calls of many actions, from many goroutines.
type panicRun func(rig) *enginetest.Session

var panicRuns = map[string]panicRun{
	"deploy": func(r rig) *enginetest.Session {
		return r.Run(engine.Request{OnFailure: engine.Rollback, Timeout: 2 * time.Minute})
	},
	"status": func(r rig) *enginetest.Session { return r.runForAMinute(engine.Request{Verb: event.VerbStatus}) },
	"logs": func(r rig) *enginetest.Session {
		return r.runForAMinute(engine.Request{Verb: event.VerbLogs, Steps: []string{web}, Follow: true})
	},
	"watch": func(r rig) *enginetest.Session {
		r.AWS.DeployImage(cluster, "api", "example/api:v2-crash")
		return r.runForAMinute(engine.Request{Verb: event.VerbWatch, Interactive: true},
			event.TasksQuery{Step: web}, event.LogsQuery{Step: web}, event.RulesQuery{Step: group})
	},
}

// runForAMinute asks the queries, whose answers may be errors, and then detaches.
func (r rig) runForAMinute(req engine.Request, queries ...event.Query) *enginetest.Session {
	p := r.spawn(req)
	time.Sleep(time.Minute)
	for _, query := range queries {
		if p.Run != nil {
			_, _ = p.Run.Ask(r.t.Context(), query)
		}
	}
	return p.Signal(enginetest.Terminate).Wait().Session
}

// The end of each case's synctest bubble fails it if a goroutine is left.
func TestAPanicEndsItsStepAndNotTheProcess(t *testing.T) {
	if given := os.Getenv(caseVariable); given != "" {
		var c panicCase
		if err := json.Unmarshal([]byte(given), &c); err != nil {
			t.Fatal(err)
		}
		c.play(t)
		return
	}
	for name, run := range panicRuns {
		t.Run(name, func(t *testing.T) {
			for action, calls := range countCalls(t, run) {
				// An action is called from different goroutines while a step is planned, followed and undone.
				firstPanics := map[string]int{"first": 1}
				if calls > 2 {
					firstPanics["middle"], firstPanics["last"] = calls/2+1, calls
				}
				for from, nth := range firstPanics {
					t.Run(action+" from the "+from+" call", func(t *testing.T) {
						panicCase{name, action, nth}.playInChildProcess(t)
					})
				}
			}
		})
	}
}

// countCalls returns how often a run with no panic calls each action.
func countCalls(t *testing.T, run panicRun) map[string]int {
	var mu sync.Mutex
	calls := map[string]int{}
	setup{}.run(t, func(_ *testing.T, r rig) {
		r.Manifest(everyKindOfStep)
		r.Intercept(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
			mu.Lock()
			calls[enginetest.Action(req)]++
			mu.Unlock()
			return next.RoundTrip(req)
		})
		run(r)
	})
	if len(calls) == 0 {
		t.Fatal("the run made no call")
	}
	return calls
}

func (c panicCase) play(t *testing.T) {
	setup{}.run(t, func(_ *testing.T, r rig) {
		was := r.ServiceConfig("web")
		r.Manifest(everyKindOfStep)
		var calls atomic.Int64
		r.Intercept(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
			if enginetest.Action(req) == c.Action && calls.Add(1) >= int64(c.Nth) {
				panic("the transport broke at " + c.Action)
			}
			return next.RoundTrip(req)
		})
		out := panicRuns[c.Run](r)
		out.Finished() // which fails unless the run ended with its last event
		if c.Run == "deploy" {
			r.wantTrueVerdicts(out, was)
		}
		// Time stops when this function returns, so a goroutine that was about to end would look stuck.
		time.Sleep(time.Minute)
	})
}

// wantTrueVerdicts holds each claim about everyKindOfStep against the sandbox.
func (r rig) wantTrueVerdicts(out *enginetest.Session, was enginetest.ServiceConfig) {
	r.t.Helper()
	exitedZero := func(task awssim.OneOff) bool { return task.ExitCode != nil && *task.ExitCode == 0 }
	done := map[string]bool{
		group:          len(r.Azure.Rules(edge)) == 1,
		"subnet/front": r.Azure.Get(shop.Subnet("main", "front")).Text("properties.networkSecurityGroup.id") != "",
		report:         slices.Contains(r.ActiveRevisions("report"), "example/report:v2"),
		migrate:        slices.ContainsFunc(r.AWS.OneOffs(), exitedZero),
		web:            strings.HasSuffix(r.ServingImage("web"), ":v2") && r.ServiceConfig("web").Tags["release"] == "v2",
	}
	for step, verdict := range out.Verdicts() {
		if verdict.OK() && !done[step] {
			r.t.Errorf("%s ended %s, and is not done", step, verdict)
		}
	}
	if out.Verdicts()[web] == event.RolledBack {
		r.wantRestored(was)
	}
	if out.Finished().ExitCode == event.ExitOK {
		r.t.Error("the run exited 0")
	}
}

// playInChildProcess lets a panic that is not recovered fail this case, and leave the others to run.
func (c panicCase) playInChildProcess(t *testing.T) {
	t.Parallel()
	encoded, _ := json.Marshal(c)
	test, _, _ := strings.Cut(t.Name(), "/")
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$", "-test.timeout=5m")
	child.Env = append(os.Environ(), caseVariable+"="+string(encoded))
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output[:min(len(output), 4000)])
	}
}
