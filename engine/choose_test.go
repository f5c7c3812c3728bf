package engine_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func addWorkers(rig *enginetest.Rig) {
	for _, name := range []string{"web", "worker-mail", "worker-pdf"} {
		rig.AWS.AddService(awssim.Service{Name: name})
	}
	rig.Manifest("services: {web: {image: 'example/web:${tag}'}, worker-mail: {}, worker-pdf: {}}\ntasks: {worker-setup: {service: web}}")
	rig.Config.Lenient = true
}

func TestAGlobNamesTheStepsThatItMatches(t *testing.T) {
	for name, c := range map[string]struct {
		cluster string
		req     engine.Request
		want    []string
	}{
		"keys":      {"", engine.Request{Verb: event.VerbRestart, Steps: []string{"worker-*"}}, []string{"worker-mail", "worker-pdf"}},
		"ids":       {"", engine.Request{Verb: event.VerbRestart, Steps: []string{"service/w?b", "web"}}, []string{"web"}},
		"counts":    {"", engine.Request{Verb: event.VerbScale, Counts: map[string]int32{"*-pdf": 3}}, []string{"worker-pdf"}},
		"a cluster": {"prod", engine.Request{Verb: event.VerbRestart, Steps: []string{"web", "*-mail", "w[e]b"}}, []string{"web", "worker-mail"}},
	} {
		t.Run(name, func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
				addWorkers(rig)
				rig.Config.Cluster, rig.Config.Services = c.cluster, c.req.Steps
				rig.Run(c.req).WantExit(event.ExitOK)
				updated := map[string]bool{}
				for _, call := range rig.AWS.Calls("UpdateService") {
					updated[filepath.Base(call.Subject)] = true
				}
				if got := slices.Sorted(maps.Keys(updated)); !slices.Equal(got, c.want) {
					t.Errorf("updated %v, want %v", got, c.want)
				}
			})
		})
	}
}

func TestAMistakenNameIsRefusedWithWhatExists(t *testing.T) {
	for name, c := range map[string]struct {
		cluster string
		req     engine.Request
		want    []string
	}{
		"a glob":             {"", engine.Request{Verb: event.VerbRestart, Steps: []string{"web", "cron-*"}}, []string{`no step matches "cron-*"`, "service/worker-pdf"}},
		"a malformed glob":   {"", engine.Request{Verb: event.VerbRestart, Steps: []string{"w["}}, []string{`no step matches "w["`}},
		"a glob, no files":   {"prod", engine.Request{Verb: event.VerbRestart, Steps: []string{"cron-*"}}, []string{`no step matches "cron-*"`, "service/worker-pdf"}},
		"a service":          {"prod", engine.Request{Verb: event.VerbRestart, Steps: []string{"cron"}}, []string{"no service cron", "web, worker-mail, worker-pdf"}},
		"a cluster":          {"pord", engine.Request{Verb: event.VerbRestart, Steps: []string{"web"}}, []string{"no cluster pord", "clusters: prod"}},
		"a cluster to list":  {"pord", engine.Request{Verb: event.VerbStatus}, []string{"no cluster pord", "clusters: prod"}},
		"--to with a glob":   {"", engine.Request{Verb: event.VerbRollback, Steps: []string{"worker-*"}, To: "1"}, []string{"name exactly one"}},
		"overlapping counts": {"", engine.Request{Verb: event.VerbScale, Counts: map[string]int32{"w*": 1, "web": 2}}, []string{"service/web needs one count"}},
		"a lenient deploy":   {"", engine.Request{Steps: []string{"web"}}, []string{"service/web cannot be deployed", "${tag}"}},
	} {
		t.Run(name, func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
				addWorkers(rig)
				rig.Config.Cluster, rig.Config.Services = c.cluster, c.req.Steps
				rig.Run(c.req).WantRefusal(c.want...)
				if calls := rig.AWS.Calls("UpdateService"); len(calls) > 0 {
					t.Errorf("sent %v", calls)
				}
			})
		})
	}
}

func TestADryRunOnlyPlans(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		addWorkers(rig)
		out := rig.Start(engine.Request{Verb: event.VerbRestart, Steps: []string{"web"}, DryRun: true}).Wait().WantExit(event.ExitOK)
		if plan := enginetest.Last[*event.Planned](out, "service/web"); plan.Action != event.ActionUpdate {
			t.Errorf("the plan is %+v", plan)
		}
		journals, _ := filepath.Glob(filepath.Join(rig.Engine.StateDir, "*", "*"))
		if calls := rig.AWS.Calls("UpdateService"); len(calls)+len(journals) > 0 {
			t.Errorf("sent %v, and left %v", calls, journals)
		}
	})
}

func TestADryRunOfAResumeLeavesItsJournalAlone(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		addWorkers(rig)
		first := rig.Start(engine.Request{Verb: event.VerbRestart, Steps: []string{"web"}, Yes: true})
		first.AwaitPhase("service/web", event.PhaseRollingOut)
		first.Detach()
		journal := func() string {
			paths, _ := filepath.Glob(filepath.Join(rig.Engine.StateDir, "*", "*.jsonl"))
			if len(paths) != 1 {
				t.Fatalf("the journals are %v", paths)
			}
			content, _ := os.ReadFile(paths[0])
			return string(content)
		}
		before := journal()
		rig.Run(engine.Request{Resume: first.ID(), DryRun: true}).WantExit(event.ExitOK)
		if journal() != before {
			t.Error("the dry run changed the journal")
		}
		rig.Run(engine.Request{Resume: first.ID()}).Want("service/web", event.Succeeded)
	})
}
