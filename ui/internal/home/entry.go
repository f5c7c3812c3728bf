package home

import (
	"cmp"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/stepkind"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/runview"
	"github.com/slipway/slipway/ui/internal/theme"
)

// An entry is one line of the home screen.
type entry struct {
	id string
	// watched is the step as the watch has it. Its row is nil for one that only a run has, such as a task.
	watched runview.Step
	// run is the latest one started here that speaks for the step, and own its row there. Both may be nil.
	run *run
	own *board.Row
	// lately is the last verdict of such a run that ended well.
	lately *event.StepFinished
	marked bool
}

// name gives the kind of every step but a service.
func (e *entry) name() string { return strings.TrimPrefix(e.id, "service/") }

// step returns the step that the keys of a run, and the panes, are about.
func (e *entry) step() runview.Step {
	if e.own != nil {
		return runview.Step{Feed: e.run.Feed, Row: e.own}
	}
	return e.watched
}

// status is nil until the step has been read.
func (e *entry) status() *event.Status {
	if e.watched.Row == nil {
		return nil
	}
	return e.watched.Row.Status
}

func (e *entry) isService() bool { return e.watched.Row != nil && stepkind.Of(e.id).Revisions }

// atWork reports whether a run that was started here has yet to finish the step.
func (e *entry) atWork() bool { return e.own != nil && e.own.Result == nil }

func (e *entry) isStale() bool { return e.watched.Row != nil && e.watched.Row.Stale != nil }

// A condition is how an entry is doing, in the order in which trouble sorts.
type condition int

const (
	failing condition = iota
	down
	waitsForYou
	endedBadly
	degraded
	rolling
	unknown
	loading
	healthy
	conditionCount
)

// conditions say how each is counted and drawn.
var conditions = [conditionCount]struct {
	word, mark string
	tone       theme.Tone
}{
	failing:     {"failing", "!", theme.Bad},
	down:        {"down", "✗", theme.Bad},
	waitsForYou: {"waiting for you", "◆", theme.Accent},
	endedBadly:  {"ended badly", "↩", theme.Warn},
	degraded:    {"degraded", "▾", theme.Warn},
	rolling:     {"rolling", "◐", theme.Busy},
	unknown:     {"unknown", "?", theme.Muted},
	loading:     {"loading", "·", theme.Muted},
	healthy:     {"healthy", "✓", theme.Good},
}

var byHealth = map[event.Health]condition{
	event.HealthFailing: failing, event.HealthDown: down, event.HealthDegraded: degraded,
	event.HealthRolling: rolling, event.HealthHealthy: healthy, "": loading,
}

// health is the condition by the watch alone. What could not be read again is not known to be well.
func (e *entry) health() condition {
	status := cmp.Or(e.status(), &event.Status{})
	found, known := byHealth[status.Health]
	if !known || e.isStale() && found >= rolling {
		return unknown
	}
	return found
}

func (e *entry) condition() condition {
	if e.own == nil {
		return e.health()
	}
	switch e.own.Class() {
	case board.Held:
		return waitsForYou
	case board.Failing:
		return failing
	case board.Bad:
		return min(endedBadly, e.health())
	case board.Waiting:
		return min(rolling, e.health())
	}
	return rolling
}

func (e *entry) needsAttention() bool {
	c := e.condition()
	return c < rolling || c == unknown
}

// words are what a filter searches.
func (e *entry) words() string {
	words := []string{e.id, conditions[e.condition()].word, conditions[e.health()].word}
	if status := e.status(); status != nil {
		words = append(words, e.images(), phrase.Who(status.DeployedBy), theme.When(status.Lock != "", "locked"), phrase.Where(e.watched.Board, e.watched.Row))
	}
	return strings.Join(words, " ")
}

// images returns what runs, and what is taking over from it.
func (e *entry) images() string {
	row := e.watched.Row
	if row.Result == nil && row.Rollout != nil {
		if from, to := row.Images(row.Rollout.From), row.Images(row.Rollout.To); len(to) > 0 {
			return phrase.Images(from, to, row.Main)
		}
	}
	if row.Status.Images == nil {
		return ""
	}
	return phrase.Images(nil, *row.Status.Images, cmp.Or(row.Status.Main, row.Main))
}
