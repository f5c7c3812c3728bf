// Package panes draws what is known of one step. Every pane is a pure function of a row and, for
// some, the answer to a query.
package panes

import (
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/stepkind"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/theme"
)

// roomy is the width from which a pane can afford its optional columns.
const roomy = 78

// A Pane is one view of a step, named as on its tab.
type Pane string

// The panes.
const (
	Cause    Pane = "Cause"
	Timeline Pane = "Timeline"
	Tasks    Pane = "Tasks"
	Logs     Pane = "Logs"
	Rules    Pane = "Rules"
	Diff     Pane = "Diff"
)

// Of returns the panes that a step has.
func Of(row *board.Row) []Pane {
	switch can := stepkind.Of(row.ID); {
	case can.Tasks:
		return []Pane{Cause, Timeline, Tasks, Logs, Diff}
	case can.Rules:
		return []Pane{Cause, Timeline, Rules, Diff}
	}
	return []Pane{Cause, Timeline, Diff}
}

// Best returns the pane that says most about a step now. At a gate that is what would be approved.
func Best(row *board.Row) Pane {
	switch class := row.Class(); {
	case class == board.Held && row.Phase.Phase == event.PhaseGate:
		return Diff
	case row.Command && class != board.Bad:
		return Logs
	case class == board.Bad || row.NeedsAttention() && class != board.Held:
		return Cause
	}
	return Timeline
}

// Query returns what the pane needs to ask about a step, if anything, and how soon to ask again.
// Zero means that the answer holds for as long as the step's verdict does.
func (p Pane) Query(row *board.Row) (event.Query, time.Duration) {
	var again time.Duration
	if row.Result == nil {
		again = 3 * time.Second
	}
	switch {
	case p == Tasks:
		return event.TasksQuery{Step: row.ID}, again
	case p == Rules:
		return event.RulesQuery{Step: row.ID}, again
	case p == Logs && len(row.Logs) == 0:
		return event.LogsQuery{Step: row.ID}, 2 * time.Second
	}
	return nil, 0
}

// Follows reports whether the pane's newest lines are at its end.
func (p Pane) Follows() bool { return p == Timeline || p == Logs }

// Input is what a pane is drawn from.
type Input struct {
	Theme         *theme.Theme
	Row           *board.Row
	Now           time.Time
	Width, Height int
	// Brief marks a pane that shares the screen with the board, and is read without scrolling.
	Brief bool
	// Answer is the latest answer to the pane's query, and Problem why there is no newer one.
	Answer  *event.Answer
	Problem string
	// Revealed stands in for the masked changes of the row's plan.
	Revealed []event.Change
}

// Draw returns the pane's lines.
func (p Pane) Draw(in Input) []string {
	var problem []string
	if query, _ := p.Query(in.Row); query != nil {
		if in.Problem != "" {
			problem = in.say(theme.Warn, in.Problem)
		}
		if in.Answer == nil && problem == nil {
			return in.aside("Loading…")
		} else if in.Answer == nil {
			return problem
		}
	}
	switch p {
	case Cause:
		return cause(in)
	case Timeline:
		return timeline(in)
	case Tasks:
		return append(problem, tasks(in)...)
	case Logs:
		return append(logs(in), problem...)
	case Rules:
		return append(problem, rules(in)...)
	default:
		return diff(in)
	}
}

func (in Input) say(tone theme.Tone, text string) []string {
	return theme.Hang("", in.Theme.Paint(tone, text), in.Width)
}

func (in Input) aside(text string) []string { return in.say(theme.Muted, text) }
