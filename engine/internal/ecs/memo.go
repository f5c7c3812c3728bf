package ecs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// The keys of a step's memo. Journals hold them, so they never change their meaning.
const (
	memoFamily     = "family"     // a registration in this family may have been sent
	memoRegistered = "registered" // the ARN that it returned

	memoWrite      = "write"         // the kind of write that may have been sent to the service
	memoRevision   = "revision"      // the ARN that the service was to run
	memoBefore     = "before"        // the primary deployment before the write
	memoBeforeAt   = "before_at"     // and the time of that read
	memoDeployment = "deployment"    // the deployment that is followed
	memoBegan      = "began"         // and when it began
	memoRestoring  = "restoring"     // set if that is an old deployment, being rolled back to
	memoBack       = "back"          // the ARN of the last good revision
	memoBackTo     = "back_settings" // the settings that undo the write
	memoEnds       = "ends"          // the verdict, if the write put back the step's own deployment
	memoStopped    = "stopped"       // the verdict, if ECS was asked to roll the deployment back
	memoBaking     = "baking"        // when the bake began, or "done"

	memoToken = "token" // the client token of a RunTask that may have been sent
	memoTask  = "task"  // the ARN of the task that is followed
)

// The kinds of write.
const (
	writeCreate   = "create"
	writeDeploy   = "deploy"
	writeForce    = "force"
	writeSettings = "settings"
	writeNone     = "join"
)

func (w *write) intent() step.Memo {
	kind := writeSettings
	switch {
	case w.creating():
		kind = writeCreate
	case w.forced:
		kind = writeForce
	case w.moves || w.sent.Rolls():
		kind = writeDeploy
	}
	return writeMemo(kind, w.revision, w.before, w.back, w.ends)
}

func writeMemo(kind, revision string, before rollout.Mark, back reversal, ends event.Verdict) step.Memo {
	return step.Memo{
		memoWrite: kind, memoRevision: revision, memoBefore: before.Primary, memoBeforeAt: stamp(before.At),
		memoBack: back.revision, memoBackTo: fields.JSON(back.settings.Journalable()), memoEnds: string(ends),
		memoDeployment: "", memoStopped: "", memoBaking: "",
	}
}

func subjectMemo(subject rollout.Subject, followed bool) step.Memo {
	if !followed {
		return nil
	}
	return step.Memo{memoDeployment: subject.ID, memoBegan: stamp(subject.Began), memoRestoring: fmt.Sprint(subject.Restoration)}
}

func joinMemo(live *types.Service, back reversal, ends event.Verdict) step.Memo {
	subject := rollout.Joining(live)
	memo := writeMemo(writeNone, subject.Revision, subject.Before, back, ends)
	maps.Copy(memo, subjectMemo(subject, true))
	return memo
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func unstamp(text string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, text) // what is not a time is the zero time, before any other
	return t
}

func reversalOf(memo step.Memo) reversal {
	back := reversal{revision: memo[memoBack], created: memo[memoWrite] == writeCreate}
	if members, err := ecsdoc.Parse([]byte(memo[memoBackTo])); err == nil {
		back.settings = settings.Settings(members)
	}
	return back
}

// planResume plans to follow the deployment that an interrupted try started, if there is one,
// whatever has become of it. A write that never landed is planned again like any other.
func (s *service) planResume(ctx context.Context, r step.Reader, live *types.Service) (plan step.Plan, resumed bool, err error) {
	memo := r.Earlier()
	kind := memo[memoWrite]
	if kind == "" || kind == writeSettings && memo[memoDeployment] == "" {
		return plan, false, nil
	}
	subject := rollout.Subject{
		ID: memo[memoDeployment], Revision: memo[memoRevision], Began: unstamp(memo[memoBegan]),
		Before:      rollout.Mark{Primary: memo[memoBefore], At: unstamp(memo[memoBeforeAt])},
		Restoration: memo[memoRestoring] == "true",
	}
	if subject.ID == "" {
		before := subject.Before
		live, subject, resumed, err = s.findStarted(ctx, r, before, subject.Revision, kind == writeForce)
		switch {
		case errors.Is(err, errWhoseRollback):
			return foregone(step.Result{Serving: serving(live)}, err), true, nil
		case !resumed && err == nil && before.Overtaken(live):
			return foregone(supersededBeforeWrite(live), nil), true, nil
		case !resumed:
			return plan, false, err
		}
	}
	c := &change{service: s, planned: withoutEvents(live), revision: subject.Revision, ends: event.Verdict(memo[memoEnds])}
	c.reverts = c.ends != ""
	back := reversalOf(memo)
	if revisions, _ := s.store.GetAll(ctx, r, []string{subject.Revision}); revisions[0] != nil {
		s.secrets.learn(revisions[0].Definition)
	}
	plan = step.Plan{Action: event.ActionUpdate, Summary: "follow the deployment of " + taskdef.Name(subject.Revision) + " that was started earlier"}
	plan.Apply = func(ctx context.Context, env step.Env) (step.Result, error) {
		env.Remember(subjectMemo(subject, true))
		live, err := s.read(ctx, env)
		if err != nil {
			return step.Result{Serving: serving(c.planned)}, lostSight(ctx, err)
		}
		f := c.newFollower(env, subject, back)
		f.stop.verdict = event.Verdict(memo[memoStopped])
		result, err := f.follow(ctx, live)
		return endAs(c.ends, "it was put back before the run was interrupted", result), err
	}
	return plan, true, nil
}

// foregone is the plan of a step that has only its verdict left to give.
func foregone(result step.Result, err error) step.Plan {
	return step.Plan{
		Action: event.ActionUpdate, Summary: "report how the earlier try ended",
		Apply: func(context.Context, step.Env) (step.Result, error) { return result, err },
	}
}
