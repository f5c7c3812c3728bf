package ecs

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A follower watches one deployment to its end. One goroutine owns it. Three scouts report to
// that goroutine, so that no slow or failing optional call can hold up the verdict.
type follower struct {
	*change
	env     step.Env
	tracker *rollout.Tracker
	back    reversal

	records   *recordScout
	inspector *inspector
	narrator  narrator
	stop      stopState
	hook      hookState
	// goodBefore says that the service's history holds a deployment for ECS to roll back to.
	goodBefore bool
	warnings   []string

	shownPhase    event.Phase
	shownProgress event.Rollout
	shownRollback bool
}

func (c *change) newFollower(env step.Env, subject rollout.Subject, back reversal) *follower {
	tracker := rollout.Follow(subject)
	tracker.Good = back.revision
	return &follower{
		change: c, env: env, tracker: tracker, back: back,
		narrator: narrator{r: env, secrets: &c.secrets, changes: c.changes, since: subject.Began},
	}
}

// follow returns the deployment's verdict. first is a read of the service that the caller has.
func (f *follower) follow(ctx context.Context, first *types.Service) (step.Result, error) {
	if f.tracker.Began.IsZero() {
		f.narrator.since = f.tracker.Before.At
	}
	f.seeService(first)
	ending := f.tracker.Ending(time.Now())
	for {
		var err error
		if ending == rollout.Open {
			if ending, err = f.await(ctx); err != nil {
				return f.unfinished(), err
			}
		}
		if ending == rollout.Open {
			return f.giveUp(ctx)
		}
		if ending != rollout.Succeeded {
			f.lastLook(ctx)
			ending = f.tracker.Ending(time.Now())
		}
		if ending != rollout.Open {
			return f.conclude(ctx, ending)
		}
	}
}

// A report is something that a scout has found. The follower's own goroutine applies it.
type report func() error

// await returns once the deployment has ended, or Open if slipway itself has to end it.
func (f *follower) await(ctx context.Context) (rollout.Ending, error) {
	scouting, recall := context.WithCancel(ctx)
	var scouts sync.WaitGroup
	defer scouts.Wait()
	defer recall()
	reports := make(chan report)
	send := func(r report) {
		select {
		case reports <- r:
		case <-scouting.Done():
		}
	}
	scouts.Go(func() { f.scoutService(scouting, send) })
	clock := time.NewTicker(2 * pollPeriod) // some endings come with time alone
	defer clock.Stop()
	for detailed := false; ; {
		if !detailed && f.prepareScouts() {
			detailed = true
			scouts.Go(func() { f.records.run(scouting, send) })
			scouts.Go(func() { f.inspector.run(scouting, func(found finding) { send(f.seeFinding(found)) }) })
		}
		f.show()
		var err error
		select {
		case apply := <-reports:
			err = apply()
		case <-f.abortSignal():
			f.stop.ask(event.Aborted)
		case <-f.hook.approval:
			err = f.passHook(ctx)
		case <-clock.C:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return rollout.Open, err
		}
		f.considerFailingFast()
		ending := f.tracker.Ending(time.Now())
		if f.stop.pending() && (ending == rollout.Open || ending == rollout.Hopeless) {
			if unaided, err := f.requestStop(ctx); unaided || err != nil {
				return rollout.Open, err
			}
			ending = f.tracker.Ending(time.Now())
		}
		if ending != rollout.Open {
			f.show()
			return ending, nil
		}
	}
}

// prepareScouts reports false while the deployment's id, which they search by, is unknown.
func (f *follower) prepareScouts() bool {
	if f.records == nil && f.tracker.ID != "" {
		f.records = &recordScout{follower: f, id: f.tracker.ID}
		f.inspector = f.newInspector(f.env, f.tracker.ID, time.Time{})
	}
	return f.records != nil
}

func (f *follower) scoutService(ctx context.Context, send func(report)) {
	for ctx.Err() == nil {
		live, err := f.poll(ctx, f.env, pollPeriod)
		send(func() error {
			f.seeService(live)
			return err
		})
	}
}

func (f *follower) seeService(live *types.Service) {
	failures := f.tracker.Failures()
	f.tracker.See(live, time.Now())
	if f.inspector != nil && f.tracker.Failures() > failures {
		f.inspector.hurry()
	}
	if f.back.revision == "" && !f.back.created && !f.reverts {
		f.back.revision = f.tracker.Good
	}
	f.narrator.seeEvents(live)
}

func (f *follower) seeFinding(found finding) report {
	return func() error {
		f.tracker.SeeStoppedTasks(found.total)
		f.narrator.seeFinding(found)
		return nil
	}
}

// lastLook gives the optional calls a moment to explain a bad ending, or to correct it.
func (f *follower) lastLook(ctx context.Context) {
	if !f.prepareScouts() {
		return
	}
	limit := 3 * time.Second
	if f.narrator.cause() != "" {
		limit = 400 * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var reports [2]report
	var looks sync.WaitGroup
	looks.Go(func() { reports[0] = f.records.look(ctx, awsapi.Glance) })
	looks.Go(func() { f.inspector.look(ctx, func(found finding) { reports[1] = f.seeFinding(found) }) })
	looks.Wait()
	for _, apply := range reports {
		if apply != nil {
			_ = apply() // only a read of the service reports an error
		}
	}
}

// show emits whatever has changed since it last did.
func (f *follower) show() {
	t := f.tracker
	if back := t.Back(); back != "" && !f.shownRollback {
		f.shownRollback = true
		f.env.Emit(&event.RollbackStarted{To: taskdef.Name(back)})
	}
	f.awaitHook()
	if phase := f.phase(); phase.Phase != f.shownPhase.Phase || phase.Detail != f.shownPhase.Detail {
		f.shownPhase = phase
		f.env.Emit(&phase)
	}
	if progress, seen := t.Progress(f.from()); seen && !reflect.DeepEqual(progress, f.shownProgress) {
		f.shownProgress = progress
		f.env.Emit(&progress)
	}
	f.narrator.tick()
	if f.records != nil {
		f.records.urgent.Store(t.Staged() || t.Lost() || t.Drift() != rollout.Same)
	}
	f.standing.Store(&standing{deployment: t.ID, consequence: f.consequence()})
}

// from is the ARN of the revision that the deployment takes over from.
func (f *follower) from() string {
	if f.running != nil && f.running.ARN != f.tracker.Revision {
		return cmp.Or(f.back.revision, f.running.ARN)
	}
	return f.back.revision
}

func (f *follower) phase() event.Phase {
	t, name := f.tracker, f.subjectName()
	var stage string
	if record := t.Record(); record != nil && t.Staged() {
		stage = strings.ToLower(strings.ReplaceAll(string(record.LifecycleStage), "_", " "))
	}
	switch hook := t.Hook(); {
	case t.Back() != "":
		return event.Phase{Phase: event.PhaseRollingBack, Detail: fmt.Sprintf("from %s to %s", name, taskdef.Name(t.Back()))}
	case f.stop.asked:
		return event.Phase{Phase: event.PhaseAborting, Detail: "asking ECS to roll " + name + " back"}
	case t.Lost():
		return event.Phase{Phase: event.PhaseRollingOut, Detail: name + " has failed"}
	case hook != nil && !f.hook.passed(hook):
		detail := "paused by a hook at " + stage
		if f.hook.approval == nil {
			detail += "; continue it in ECS, or run again with --approve " + f.spec.ID()
		}
		return event.Phase{Phase: event.PhaseHook, Detail: detail, Until: aws.ToTime(hook.ExpiresAt)}
	case t.Baking() > 0:
		return event.Phase{Phase: event.PhaseBaking, Detail: fmt.Sprintf("ECS bakes %s for %s", name, t.Baking()), Until: time.Now().Add(t.Baking())}
	case f.reverts || t.Restoration:
		return event.Phase{Phase: event.PhaseRollingBack, Detail: "to " + name}
	case stage != "":
		return event.Phase{Phase: event.PhaseRollingOut, Detail: name + ", " + stage}
	}
	return event.Phase{Phase: event.PhaseRollingOut, Detail: name}
}

func (f *follower) subjectName() string {
	return cmp.Or(taskdef.Name(f.tracker.Revision), "deployment "+f.tracker.ID)
}
