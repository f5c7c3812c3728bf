package simulation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// envClaims are a deploy's, but that env also gives way to a rollout that changes which revision it is to edit.
func (c claim) envClaims() claims {
	s, all := c.service(), c.claimsOfKind()
	all[event.Superseded] = func() error { return anyOf(s.superseded(), s.rolloutTurned()) }
	return all
}

// rolloutTurned holds if nothing was written, and a rollout that the plan can have shown has since
// lost a task or ended.
func (c serviceClaim) rolloutTurned() error {
	turned := slices.ContainsFunc(c.planned(), func(m awssim.Moment) bool {
		d := c.record.newestAt(m.At)
		return m.RolloutState == inProgress && cmp.Or(d.FirstFailure, d.Ended).After(c.planRead())
	})
	return allOf(c.wroteNothingSince(c.since()), require(turned, "no rollout has taken a turn since its plan"))
}

// judgeEdits checks that each revision that env registered has the named variables as asked, and all
// else as in a revision that the service had.
func (w *world) judgeEdits(s *step) {
	for _, edited := range w.registeredSince(s, time.Time{}) {
		had := w.AWS.History(cluster, s.name).During(w.runs[0].started.Add(-w.staleWindow()), edited.Registered)
		hasBase := slices.ContainsFunc(had, func(m awssim.Moment) bool {
			return w.isEditOf(m.Revision, edited) || w.isEditOf(m.CompletedRevision, edited)
		})
		if !hasBase {
			w.complain("%s is not a revision of %s with only the named variables changed", edited.Name, s.id())
		}
	}
}

func (w *world) isEditOf(name string, edited awssim.Revision) bool {
	if name == "" {
		return false
	}
	base, variables := w.AWS.Revision(name), map[string]string{}
	maps.Copy(variables, base.Containers[0].Environment)
	maps.Copy(variables, w.req.Env.Set)
	for _, unset := range w.req.Env.Unset {
		delete(variables, unset)
	}
	return maps.Equal(variables, edited.Containers[0].Environment) && canonical(base.Definition, "environment") == canonical(edited.Definition, "environment")
}
