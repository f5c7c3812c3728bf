package ecs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/step"
)

// readBackLimit is how long reads may go on showing the old settings before that is not lag.
const readBackLimit = time.Minute

// readBack judges a write that started no deployment: ECS must report the new settings and, if the
// count changed, run that many tasks.
func (c *change) readBack(ctx context.Context, env step.Env, w *write) (step.Result, error) {
	scales := w.sent[settings.Count] != nil
	env.Emit(&event.Phase{Phase: event.PhaseRollingOut, Detail: "waiting for ECS to report the new " + strings.Join(w.sent.Members(), ", ")})
	c.standing.Store(&standing{consequence: "slipway restores the " + strings.Join(w.sent.Members(), ", ") + " that the service had."})
	began := rollout.MarkOf(w.reply)
	n := narrator{r: env, secrets: &c.secrets, since: began.At}
	n.skipEvents(w.live)
	// The deployment may be weeks old. Its last event dates the write better, and by ECS's clock.
	inspector := c.newInspector(env, began.Primary, n.since)
	current, reported := w.reply, false
	result := func(verdict event.Verdict, cause ...string) step.Result {
		result := step.Result{Verdict: verdict, Serving: serving(current), Cause: sentences(cause...)}
		if !c.reverts {
			result.Undo = c.undo(w.back, w.reply)
		}
		return result
	}
	var shown event.Rollout
	for start := time.Now(); ; {
		live, err := c.poll(env.Abortable(), env, pollPeriod)
		switch {
		case step.Aborted(env) && ctx.Err() == nil && !c.reverts:
			return c.putBack(ctx, env, w.back, w.reply, event.Aborted, "the operator aborted the change of settings")
		case err != nil:
			return result("", fmt.Sprintf("%d of %d tasks were running", current.RunningCount, current.DesiredCount), n.cause()), err
		case live != nil && !rollout.Active(live):
			return step.Result{Verdict: event.Failed, Cause: "the service was deleted"}, nil
		}
		unmet := w.unmet(live)
		if reported = reported || len(unmet) == 0; !reported && time.Since(start) > readBackLimit {
			return result(event.Unknown, fmt.Sprintf("ECS accepted the change, but does not report the new %s: something may have set it back",
				strings.Join(unmet, ", "))), nil
		}
		if len(unmet) > 0 && (!reported || live == nil || live.DesiredCount == w.live.DesiredCount && time.Since(start) <= readBackLimit) {
			continue
		}
		current = live
		n.seeEvents(live)
		if progress := (event.Rollout{Desired: int(live.DesiredCount), Running: int(live.RunningCount), Pending: int(live.PendingCount)}); scales && progress != shown {
			shown = progress
			env.Emit(&progress)
		}
		if !scales || live.RunningCount == live.DesiredCount {
			done := result(event.Succeeded)
			done.Detail = "changed " + strings.Join(w.sent.Members(), ", ")
			if scales {
				done.Detail = fmt.Sprintf("%d → %d tasks", w.live.DesiredCount, live.DesiredCount)
			}
			if live.DesiredCount != w.reply.DesiredCount && scales {
				done.Warnings = []string{fmt.Sprintf("the count was set to %d, and something else has moved it to %d", w.reply.DesiredCount, live.DesiredCount)}
			}
			return done, nil
		}
		c.glance(ctx, inspector, n.seeFinding)
		if n.tick(); n.found.total >= max(3, int(live.DesiredCount)) {
			return result(event.Failed, "the count was changed, but the new tasks keep failing", n.cause(), "ECS keeps trying"), nil
		}
	}
}

// unmet names the settings that were sent and that a read does not show. A count that has moved on
// to a third value has been seen by whatever moved it.
func (w *write) unmet(live *types.Service) []string {
	current, err := settings.Of(live)
	if err != nil || live == nil {
		return w.sent.Members()
	}
	unmet := w.sent.Unmet(current)
	if live.DesiredCount != w.live.DesiredCount {
		unmet = unmet.Without(settings.Count)
	}
	return unmet.Members()
}
