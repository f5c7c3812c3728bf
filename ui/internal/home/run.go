package home

import (
	"slices"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/runview"
)

// A run is one that a key has started.
type run struct {
	*feed.Feed
	place host.Place
	// about names the steps that were chosen for it.
	about     string
	questions runview.Questions
	bell      runview.Bell
	// dismissed holds the steps whose bad ending need no longer be shown.
	dismissed map[string]bool
	// onConfirmed, if set, is called once its plan has been accepted.
	onConfirmed func()
}

// shows reports whether the run speaks for a step: it has work to do there, or that ended badly.
func (r *run) shows(row *board.Row) bool {
	switch {
	case !r.Board.Confirmed || r.Ended():
		return false
	case row.Result != nil:
		return !row.Result.Verdict.OK() && !r.dismissed[row.ID]
	}
	return row.Plan == nil || row.Plan.Action != event.ActionNone
}

// deployingVerbs are those that can start a deployment.
var deployingVerbs = []event.Verb{event.VerbDeploy, event.VerbRollback, event.VerbRestart, event.VerbEnv}

// outdates reports whether the run makes old news of how another has ended a step. A lock or a new
// count does not, since that is how an operator reacts to a failed deploy before putting it back.
func (r *run) outdates(other *run, row *board.Row) bool {
	redoes := r.Board.Verb == other.Board.Verb || slices.Contains(deployingVerbs, r.Board.Verb)
	return redoes && row.Result != nil && r.Board.Started.After(row.Result.Time)
}

func (r *run) isUnderWay() bool { return r.Board.Confirmed && r.Board.Open() > 0 }

// What there can be to say of a run that is out of sight, the most pressing first.
const (
	runWaits      = "waiting for you"
	runEndedBadly = "ended badly"
	runUnderWay   = "under way"
)

// state is one of those, or empty.
func (r *run) state() string {
	showsBadEnding := func(row *board.Row) bool { return row.Result != nil && r.shows(row) }
	switch {
	case r.isUnderWay() && r.Board.Count(board.Held) > 0:
		return runWaits
	case r.isUnderWay():
		return runUnderWay
	case slices.ContainsFunc(r.Board.Rows, showsBadEnding):
		return runEndedBadly
	}
	return ""
}

// targetOf returns where a watch, which may be nil, has found a step. It is the zero value if it has not.
func targetOf(watch *feed.Feed, id string) event.Target {
	if watch == nil {
		return event.Target{}
	}
	if row := watch.Board.Row(id); row != nil && row.Plan != nil {
		return row.Plan.Target
	}
	return event.Target{}
}

// checkTargets fails if the run has planned a step elsewhere than where a watch has it.
func (r *run) checkTargets(watch *feed.Feed) error {
	for _, row := range r.Board.Rows {
		if err := host.CheckTarget(row.ID, targetOf(watch, row.ID), targetOf(r.Feed, row.ID)); err != nil {
			return err
		}
	}
	return nil
}

// isAt reports whether the run acts on the rows of a visit. Their targets decide, where they are known:
// a place has several spellings, such as with its region and without, and its files can change.
func (r *run) isAt(v *visit) bool {
	switch {
	case r.checkTargets(v.watch) != nil:
		return false
	case r.place == v.place:
		return true
	case v.watch == nil:
		return false
	}
	sameSteps := r.place.Demo == v.place.Demo && r.place.Cluster == v.place.Cluster && r.Board.Environment == v.watch.Board.Environment
	return sameSteps && slices.ContainsFunc(r.Board.Rows, func(row *board.Row) bool {
		return row.Plan != nil && row.Plan.Target == targetOf(v.watch, row.ID)
	})
}
