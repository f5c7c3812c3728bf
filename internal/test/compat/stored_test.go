package compat

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// testdata/v1 is a manifest, and the journal of a run of it that was killed just as ECS took the
// update of service/web. Users have files like these, so they are never edited: a release that
// fails on them needs a migration.
const storedRun = "20000101-000000-000add"

var edge = armsim.Group{Subscription: armsim.DefaultSubscription, Name: "shop"}.NSG("edge")

// afterTheKill brings the clouds to where the stored run left them, and puts its journal in place.
func afterTheKill(t *testing.T, test func(*testing.T, *enginetest.Rig)) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		for _, name := range []string{"api", "web", "worker"} {
			rig.AWS.AddService(awssim.Service{Name: name})
		}
		rig.Azure.SeedNSG(edge, armsim.Rule{Name: "legacy", Priority: 200, Port: "8080"})
		rig.Config.Dir = filepath.Join("testdata", "v1")
		rig.AWS.Inject(awssim.Fault{Effect: awssim.HangAfter, Times: 1, When: func(c awssim.Call) bool {
			return c.Action == "UpdateService" && c.Subject == "web"
		}})
		first := rig.Start(engine.Request{Yes: true, Approve: []string{"worker"}})
		first.AwaitPhase("service/web", event.PhaseDeploying)
		time.Sleep(time.Second)
		first.Detach()
		time.Sleep(5 * time.Minute)

		rig.Engine.StateDir = t.TempDir()
		if err := os.CopyFS(rig.Engine.StateDir, os.DirFS(rig.Config.Dir)); err != nil {
			t.Fatal(err)
		}
		rig.AWS.ResetCalls()
		test(t, rig)
	})
}

func TestAVersion1JournalOpensWhole(t *testing.T) {
	run, err := journal.Store{Dir: filepath.Join("testdata", "v1")}.Open(storedRun)
	if err != nil {
		t.Fatal(err)
	}
	if len(run.Steps) != 10 || len(run.Events) != 90 || !run.Interrupted() || !slices.Equal(run.Approve, []string{"worker"}) {
		t.Errorf("%d events after %+v", len(run.Events), run.Header)
	}
	if api := run.Progress["service/api"].Verdict; api.Verdict != event.Succeeded || api.Serving != "api:2" || !run.Progress["service/web"].InFlight {
		t.Errorf("service/api: %+v, service/web: %+v", api, run.Progress["service/web"])
	}
}

func TestAVersion1RunResumes(t *testing.T) {
	afterTheKill(t, func(t *testing.T, rig *enginetest.Rig) {
		resumed := rig.Run(engine.Request{Resume: storedRun}).WantExit(event.ExitRolledBack)
		resumed.Want("task/migrate", event.Succeeded)
		resumed.Want("service/worker", event.Skipped)
		if web := resumed.Want("service/web", event.RolledBack); web.Serving != "web:1" || rig.AWS.Counts().Writes > 0 {
			t.Errorf("%s serves after %d writes", web.Serving, rig.AWS.Counts().Writes)
		}
	})
}

func TestAVersion1WriteToAGroupRollsBack(t *testing.T) {
	afterTheKill(t, func(t *testing.T, rig *enginetest.Rig) {
		rig.Run(engine.Request{Verb: event.VerbRollback, Steps: []string{"nsg/edge"}}).WantExit(event.ExitOK)
		if rules := rig.Azure.Rules(edge); len(rules) != 1 || rules[0].Name != "legacy" || rules[0].Port != "8080" {
			t.Errorf("%+v", rules)
		}
	})
}

func TestAVersion1RunIsUndone(t *testing.T) {
	afterTheKill(t, func(t *testing.T, rig *enginetest.Rig) {
		out := rig.Run(engine.Request{Verb: event.VerbRollback, Undo: storedRun}).WantExit(event.ExitOK)
		out.Want("service/api", event.Succeeded)
		out.Want("nsg/edge", event.Succeeded)
		if api, rules := rig.AWS.Service(awssim.DefaultCluster, "api"), rig.Azure.Rules(edge); api.Serving != "api:1" || len(rules) != 1 {
			t.Errorf("%s serves, and the rules are %+v", api.Serving, rules)
		}
	})
}
