package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/inspect"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/verdict"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A settingsWait is the operation for settings that start no deployment: ECS must report them and, if
// the count is among them, run that many tasks.
type settingsWait struct {
	try     *try
	monitor *monitor
	// sent are the settings, and earlier the values that they replace.
	sent, earlier settings.Settings
	// before is the service before the write, and reply after it.
	before, reply *types.Service
	// revision is the ARN that the service must stay on, or empty if any will do.
	revision string
	began    time.Time

	// current is the latest read that shows the settings, or nil.
	current *types.Service
	shown   event.Rollout
}

func (t *try) awaitSettings(sent, earlier settings.Settings, before, reply *types.Service, revision string) *settingsWait {
	m := t.newMonitor(trackCurrent(reply), rollout.MarkOf(reply).At)
	m.reporter.skipEvents(before)
	// The deployment may be weeks old. Its last event dates the write better, and by ECS's clock.
	m.inspectFrom(m.reporter.since)
	return &settingsWait{try: t, monitor: m, sent: sent, earlier: earlier, before: before, reply: reply, revision: revision}
}

func (w *settingsWait) scales() bool { return w.sent[settings.Count] != nil }

func (w *settingsWait) await(ctx context.Context, by interrupts) outcome {
	t, m, members := w.try, w.monitor, strings.Join(w.sent.Members(), ", ")
	w.began = time.Now()
	t.env.Emit(&event.Phase{Phase: event.PhaseRollingOut, Detail: "waiting for ECS to report the new " + members})
	t.activity.Store(&inspect.Activity{Consequence: "slipway restores the " + strings.Join(t.wayBack().Members(), ", ") + " that the service had."})
	sources := []source{m.pollService}
	if w.scales() {
		sources = append(sources, m.pollTasks, m.pollTargets)
	}
	var result outcome
	var ended bool
	judge := func() bool {
		result, ended = w.judge()
		return ended
	}
	err := m.until(by.abort, func() (bool, error) { return judge(), nil }, sources...)
	err = t.env.LastRead(err, func(ctx context.Context) bool { return m.read(ctx) == nil && judge() })
	last := cmp.Or(w.current, w.reply)
	switch {
	case errors.Is(err, step.ErrAborted):
		result = outcome{interrupt: event.Aborted, cause: "the operator aborted the change of settings"}
	case err != nil:
		result = outcome{err: err, cause: diagnose.Sentences(fmt.Sprintf("%d of %d tasks were running", last.RunningCount, last.DesiredCount), m.reporter.cause())}
	case result.kind == verdict.Failed && rollout.Active(m.latest):
		m.explain(ctx)
		if result.cause = diagnose.Sentences(result.cause, m.reporter.cause()); !stalled(m.latest) {
			result.cause = diagnose.Sentences(result.cause, "ECS keeps trying")
		}
	}
	if result.kind == verdict.Completed {
		result.warnings = append(result.warnings, onlyForNewTasks(w.sent.ForNewTasks().Members(), w.before)...)
	}
	result.live, result.unchangedSince = cmp.Or(result.live, last), rollout.MarkOf(w.before).At
	if w.revision != "" {
		result.revision, result.monitor = w.revision, m
	}
	return result
}

// judge goes by the latest read.
func (w *settingsWait) judge() (result outcome, ended bool) {
	live := w.monitor.latest
	if live != nil && !rollout.Active(live) {
		return outcome{kind: verdict.Failed, live: live, cause: "the service was deleted"}, true
	}
	if unmet := w.unmet(live); len(unmet) > 0 {
		cause := fmt.Sprintf("ECS accepted the change, but does not report the new %s: something may have set it back", strings.Join(unmet, ", "))
		return outcome{kind: verdict.Unconfirmed, cause: cause}, time.Since(w.began) > staleLimit
	}
	w.current = live
	if !w.scales() {
		return outcome{kind: verdict.Completed, detail: "changed " + strings.Join(w.sent.Members(), ", "), warnings: w.rewritten(live)}, true
	}
	if progress := (event.Rollout{Desired: int(live.DesiredCount), Running: int(live.RunningCount), Pending: int(live.PendingCount)}); progress != w.shown {
		w.shown = progress
		w.try.env.Emit(&progress)
	}
	if live.RunningCount == live.DesiredCount {
		result = outcome{kind: verdict.Completed, detail: fmt.Sprintf("%v → %d tasks", w.earlier[settings.Count], live.DesiredCount), warnings: w.rewritten(live)}
		if live.DesiredCount != w.reply.DesiredCount {
			result.warnings = append(result.warnings, fmt.Sprintf("the count was set to %d, and something else has moved it to %d", w.reply.DesiredCount, live.DesiredCount))
		}
		return result, true
	}
	if stalled(live) && time.Since(w.began) > staleLimit {
		return outcome{kind: verdict.Failed, cause: fmt.Sprintf("the count was changed, but the service's deployment has failed and ECS starts no "+
			"task for it: `slipway rollback %s` goes back", w.try.scope.Spec.Key)}, true
	}
	// Each missing task may fail once.
	keepFailing := w.monitor.reporter.found.Total >= max(3, int(live.DesiredCount-min(live.RunningCount, w.before.RunningCount)))
	return outcome{kind: verdict.Failed, cause: "the count was changed, but the new tasks keep failing"}, keepFailing
}

// stalled reports whether a service is short of tasks that its failed deployment will not start.
func stalled(live *types.Service) bool {
	primary := rollout.Primary(live)
	gaveUp := primary != nil && primary.RolloutState == types.DeploymentRolloutStateFailed
	return gaveUp && live.RunningCount < live.DesiredCount && live.PendingCount == 0
}

// unmet names the settings that were sent and that a read shows neither as they were sent nor as
// ECS's reply had them: it may store a value in another form.
func (w *settingsWait) unmet(live *types.Service) []string {
	current, err := settings.Of(live)
	if err != nil || live == nil {
		return w.sent.Members()
	}
	stored, _ := settings.Of(w.reply) // with an error, only what was sent counts
	unmet := w.sent.Unmet(current).Unlike(current, stored)
	if w.movedByOthers(live) {
		unmet = unmet.Without(settings.Count)
	}
	return unmet.Members()
}

// rewritten warns of the settings that ECS has taken, and reports in a form that slipway does not know
// to mean the same.
func (w *settingsWait) rewritten(live *types.Service) []string {
	current, _ := settings.Of(live) // unmet has seen any error
	members := w.sent.Without(settings.Count).Unmet(current).Members()
	if len(members) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("ECS accepted the new %s, and reports other values than were sent: `slipway plan` shows the difference", strings.Join(members, ", "))}
}

// movedByOthers reports whether a count other than ours is a later one, and not a read that lags.
func (w *settingsWait) movedByOthers(live *types.Service) bool {
	waited := time.Since(w.began)
	if live.DesiredCount != w.before.DesiredCount {
		// Until then it may be a count from before an earlier write, such as that of the bounds.
		return waited > awsapi.Lag
	}
	return w.current != nil && waited > staleLimit
}
