package engine_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// updated returns the services in the order in which they were written to.
func updated(rig *enginetest.Rig) (names []string) {
	for _, call := range rig.AWS.Calls("UpdateService") {
		names = append(names, call.Subject)
	}
	return names
}

func wantUpdates(t *testing.T, rig *enginetest.Rig, names ...string) {
	t.Helper()
	if got := updated(rig); !slices.Equal(got, names) {
		t.Errorf("updated %v, want %v", got, names)
	}
}

func TestNamingStepsMeansDecidingAboutTheirNeeds(t *testing.T) {
	for needs, want := range map[engine.Needs][]string{engine.WithNeeds: {"api", "web"}, engine.SkipNeeds: {"web"}} {
		withServices(t, chain, func(t *testing.T, rig *enginetest.Rig) {
			rig.Deploy("web").WantRefusal(api, "--with-needs", "--skip-needs")
			rig.Run(engine.Request{Steps: []string{"web"}, Needs: needs}).WantExit(0)
			wantUpdates(t, rig, want...)
		})
	}
}

func TestANeedWithNothingToDoIsNoObstacle(t *testing.T) {
	withServices(t, chain, func(t *testing.T, rig *enginetest.Rig) {
		rig.Deploy("api").WantExit(0)
		if steps := enginetest.Last[*event.RunStarted](rig.Deploy(web).WantExit(0), "").Steps; !slices.Equal(steps, []string{web}) {
			t.Errorf("ran %v", steps)
		}
	})
}

func TestOrderHoldsThroughAStepThatIsLeftOut(t *testing.T) {
	withServices(t, strings.Replace(chain, "api:v2", "api:crash", 1), func(_ *testing.T, rig *enginetest.Rig) {
		rig.Run(engine.Request{Steps: []string{"worker", "api"}, Needs: engine.SkipNeeds}).Want(worker, event.Skipped)
	})
}

const sideBySide = "services: {api: {image: example/api:v2}, web: {image: example/web:crash}, worker: {image: example/worker:v2}}"

func TestWhatAFailureMeansForTheRest(t *testing.T) {
	for policy, want := range map[engine.OnFailure][]event.Verdict{
		engine.Continue: {event.Succeeded, event.Succeeded},
		engine.Stop:     {event.Succeeded, event.Skipped},
		engine.Rollback: {event.RolledBack, event.Skipped},
	} {
		withServices(t, sideBySide, func(t *testing.T, rig *enginetest.Rig) {
			s := rig.Run(engine.Request{Parallel: 1, OnFailure: policy}).WantExit(event.ExitRolledBack)
			wantServing(t, rig, s.Want(api, want[0]).Serving, s.Want(worker, want[1]).Serving)
		})
	}
}

const release = `tasks: {migrate: {service: api, command: [migrate]}}
services:
  api: {image: example/api:v2, needs: [migrate]}
  web: {image: example/web:v2, wave: 1}
  worker: {image: example/worker:crash, wave: 2}`

func TestARunIsRolledBackInReverseAndSaysWhatStays(t *testing.T) {
	withServices(t, release, func(t *testing.T, rig *enginetest.Rig) {
		s := rig.Run(engine.Request{OnFailure: engine.Rollback}).WantExit(event.ExitRolledBack)
		wantUpdates(t, rig, "api", "web", "worker", "web", "api")
		wantServing(t, rig, "api:1", "web:1", "worker:1")
		if kept := s.Finished().Kept; len(kept) != 1 || !strings.HasPrefix(kept[0], "task/migrate stays") {
			t.Errorf("kept %q", kept)
		}
	})
}

func TestARollbackLeavesWhatIsKeptOrSomebodyElses(t *testing.T) {
	withServices(t, strings.Replace(release, "wave: 1", "wave: 1, keep_on_failure: true", 1), func(t *testing.T, rig *enginetest.Rig) {
		s := rig.Start(engine.Request{Yes: true, OnFailure: engine.Rollback})
		s.AwaitPhase(worker, event.PhaseRollingOut)
		theirs := rig.AWS.DeployImage("prod", "api", "example/api:hotfix")
		s.Wait().Want(api, event.Superseded)
		s.Want(web, event.Succeeded)
		time.Sleep(time.Minute)
		wantServing(t, rig, theirs, "web:2")
		if kept := strings.Join(s.Finished().Kept, "\n"); !strings.Contains(kept, "service/web stays on web:2") {
			t.Errorf("kept %q", kept)
		}
	})
}

func TestATimeoutIsUnknownAndARollbackOfTheRunUndoesIt(t *testing.T) {
	for policy, want := range map[engine.OnFailure]event.Verdict{engine.Continue: event.Unknown, engine.Rollback: event.RolledBack} {
		withServices(t, "services: {api: {image: example/api:hang, timeout: 2m}}", func(t *testing.T, rig *enginetest.Rig) {
			got := rig.Run(engine.Request{OnFailure: policy}).Want(api, want)
			if !strings.Contains(got.Cause, "timed out after 2m") || got.Serving != "api:1" {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestAResumedRunCanStillBeRolledBackWhole(t *testing.T) {
	// Each moment is a try of a step: web's second is its own restore.
	for _, at := range []struct {
		step string
		try  int
	}{{web, 1}, {worker, 1}, {web, 2}, {api, 2}} {
		withServices(t, release, func(t *testing.T, rig *enginetest.Rig) {
			first := rig.Start(engine.Request{Yes: true, OnFailure: engine.Rollback})
			enginetest.Await(first, at.step, func(e *event.Rollout) bool { return e.Try == at.try })
			first.Detach()
			time.Sleep(5 * time.Minute)
			s := rig.Run(engine.Request{Resume: first.Finished().Run}).WantExit(event.ExitRolledBack)
			for _, step := range []string{api, web, worker} {
				s.Want(step, event.RolledBack)
			}
			wantUpdates(t, rig, "api", "web", "worker", "web", "api")
			wantServing(t, rig, "api:1", "web:1", "worker:1")
		})
	}
}

func TestARefusedOrDeclinedResumeStaysResumable(t *testing.T) {
	withServices(t, chain, func(t *testing.T, rig *enginetest.Rig) {
		first := rig.Start(engine.Request{Yes: true})
		first.AwaitPhase(web, event.PhaseRollingOut)
		again := engine.Request{Resume: first.Detach().Finished().Run}

		rig.AWS.Inject(awssim.Fault{Effect: awssim.Deny, Action: "DescribeServices", Times: 1})
		rig.Run(again).WantRefusal("DescribeServices")
		declined := rig.Start(again)
		enginetest.Await[*event.ConfirmationNeeded](declined, "")
		declined.Do(event.Decline{})
		declined.Wait().Want(web, event.Unknown)

		rig.Run(again).WantExit(0)
		wantUpdates(t, rig, "api", "web", "worker")
		rig.Run(again).WantRefusal("nothing left to resume")
	})
}

func TestAResumeRefusesAnotherAccountOrOtherFiles(t *testing.T) {
	withServices(t, chain, func(t *testing.T, rig *enginetest.Rig) {
		first := rig.Start(engine.Request{Yes: true})
		first.AwaitPhase(web, event.PhaseRollingOut)
		again := engine.Request{Resume: first.Detach().Finished().Run}

		rig.Manifest(strings.Replace(chain, "worker:v2", "worker:v3", 1))
		rig.Run(again).WantRefusal("render differently for service/worker")

		rig.Manifest(chain)
		journal := filepath.Join(rig.Engine.StateDir, "runs", again.Resume+".jsonl")
		content, _ := os.ReadFile(journal)
		if err := os.WriteFile(journal, bytes.ReplaceAll(content, []byte("123456789012"), []byte("210987654321")), 0o600); err != nil {
			t.Fatal(err)
		}
		rig.Run(again).WantRefusal("the run acted on account 210987654321")
		wantUpdates(t, rig, "api", "web")
	})
}

func TestAnApprovalThatAResumeGaveHoldsForTheNext(t *testing.T) {
	const gated = "services: {api: {image: example/api:v2, approve: true}, web: {image: example/web:v2, approve: true, wave: 1}}"
	withServices(t, gated, func(_ *testing.T, rig *enginetest.Rig) {
		run := rig.Deploy().WantExit(event.ExitIncomplete).Finished().Run
		second := rig.Start(engine.Request{Yes: true, Resume: run, Approve: []string{"api", "web"}})
		second.AwaitPhase(api, event.PhaseRollingOut)
		second.Detach()
		rig.Run(engine.Request{Resume: run}).WantExit(0).Want(web, event.Succeeded)
	})
}
