// Package panes draws what is known of one step. Every pane is a pure function of a row, of what the
// operator has chosen in it and, for some, of the answer to a query.
package panes

import (
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/stepkind"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// roomy is the width from which a pane can afford its optional columns.
const roomy = 78

// A Pane is one view of a step.
type Pane struct {
	// Name is on its tab.
	Name string
	// Follows says that its newest lines are at its end, and Ticks that they depend on the time.
	Follows, Ticks bool
	// Move is set for a pane that has a cursor, and moves that by some items. By none, it only gives the
	// cursor a first item.
	Move func(v *View, answer *event.Answer, by int)

	// ask is nil, or returns nil, for a pane that is drawn from the row alone.
	ask func(*board.Row, View) (query event.Query, again time.Duration)
	// supplements names the answer of a pane that can be drawn without it.
	supplements string
	draw        func(Input) Drawing
}

// A View is what the operator has chosen within the panes of a step.
type View struct {
	// Task and Deployment are under the cursors. They stay when they are no longer listed.
	Task       event.Task
	Deployment DeploymentID
	// ShowsChanges has History show what Deployment changed.
	ShowsChanges bool
	// Container and Search narrow the logs.
	Container, Search string
	// Containers is how many there are to choose from, if that is known.
	Containers int
	Reveal     bool
}

func isWatchedService(row *board.Row) bool {
	can := stepkind.Of(row.ID)
	return row.Watched && can.Tasks && can.Revisions
}

// Of returns the panes that a step has.
func Of(row *board.Row) []*Pane {
	switch can := stepkind.Of(row.ID); {
	case isWatchedService(row):
		return []*Pane{Cause, History, Tasks, Logs, Metrics, Definition, Timeline}
	case can.Tasks:
		return []*Pane{Cause, Timeline, Tasks, Logs, Diff}
	case can.Rules:
		return []*Pane{Cause, Timeline, Rules, Diff}
	}
	return []*Pane{Cause, Timeline, Diff}
}

// Best returns the pane that says most about a step now. At a gate that is what would be approved.
func Best(row *board.Row) *Pane {
	switch class := row.Class(); {
	case isWatchedService(row):
		return bestOfService(row)
	case class == board.Held && row.Phase.Phase == event.PhaseGate:
		return Diff
	case class == board.Held:
		return Timeline
	case row.Command && class != board.Bad:
		return Logs
	case class == board.Bad || row.NeedsAttention() || isUnwell(row):
		return Cause
	}
	return Timeline
}

// bestOfService does not dwell on a bad ending that came well before the watch, if all is well since.
func bestOfService(row *board.Row) *Pane {
	const lately = 10 * time.Minute
	class, status := row.Class(), statusOf(row)
	health := status.Health
	endedEarlier := !status.LastAt.IsZero() && row.Began.Sub(status.LastAt) > lately
	longOver := endedEarlier && health == event.HealthHealthy
	underWay := row.Result == nil && row.Rollout != nil
	switch {
	case isUnwell(row), row.Stale != nil, class == board.Failing, class == board.RollingBack, class == board.Bad && !longOver:
		return Cause
	case underWay, class == board.Held, health == event.HealthRolling:
		return Timeline
	}
	return History
}

// Query returns what the pane needs to ask about a step, if anything, and how soon to ask again.
// Zero means that the answer holds for as long as the step's verdict does.
func (p *Pane) Query(row *board.Row, v View) (event.Query, time.Duration) {
	if p.ask == nil {
		return nil, 0
	}
	return p.ask(row, v)
}

// pace returns how soon to ask again: one interval while a step is at work, and another while it is
// watched at rest.
func pace(row *board.Row, atWork, atRest time.Duration) time.Duration {
	switch {
	case row.Result == nil:
		return atWork
	case row.Watched:
		return atRest
	}
	return 0
}

// Input is what a pane is drawn from.
type Input struct {
	Theme         *theme.Theme
	Row           *board.Row
	Now           time.Time
	Width, Height int
	// Brief marks a pane that shares the screen with the board, and is read without scrolling.
	Brief bool
	View  View
	// Answer is the latest to the pane's query, which came at AnsweredAt. Problem is why there is no newer one.
	Answer     *event.Answer
	AnsweredAt time.Time
	Problem    string
	// Revealed stands in for the masked changes of the row's plan.
	Revealed []event.Change
}

// A Drawing is a pane's text.
type Drawing struct {
	// Head stays in place while Lines scroll.
	Head, Lines []string
	// The item under the cursor has the lines from CursorFrom until before CursorTo, if that is not 0.
	CursorFrom, CursorTo int
}

// plain makes a pane of lines that all scroll.
func plain(lines func(Input) []string) func(Input) Drawing {
	return func(in Input) Drawing { return Drawing{Lines: lines(in)} }
}

// Draw returns the pane's text. An answer that could not be renewed is grey, under its time.
func (p *Pane) Draw(in Input) Drawing {
	query, _ := p.Query(in.Row, in.View)
	var notice string
	var isOld bool
	switch {
	case query == nil:
	case p.supplements != "":
		notice = theme.When(in.Problem != "", p.supplements+" cannot be read: "+in.Problem)
	case in.Answer == nil && in.Problem == "":
		return Drawing{Lines: in.aside("Loading…")}
	case in.Answer == nil:
		return Drawing{Lines: in.say(theme.Warn, in.Problem)}
	case in.Problem != "":
		notice, isOld = "As of "+phrase.Clock(in.AnsweredAt)+", and not read since: "+in.Problem, true
	default:
		notice = in.Answer.Gap
	}
	head := in.notice(notice)
	in.Height -= len(head)
	drawing := p.draw(in)
	if isOld {
		in.grey(drawing.Head)
		in.grey(drawing.Lines)
	}
	drawing.Head = append(head, drawing.Head...)
	return drawing
}

// notice leaves most of the pane to what it is about.
func (in Input) notice(text string) []string {
	if text == "" {
		return nil
	}
	lines := theme.Hang("", text, in.Width)
	if room := max(1, in.Height/3); len(lines) > room {
		lines = append(lines[:room-1], theme.Cut(lines[room-1]+" "+lines[room], in.Width))
	}
	for i, line := range lines {
		lines[i] = in.Theme.Paint(theme.Warn, line)
	}
	return lines
}

func (in Input) grey(lines []string) {
	for i, line := range lines {
		lines[i] = in.Theme.Paint(theme.Muted, ansi.Strip(line))
	}
}

func (in Input) say(tone theme.Tone, text string) []string {
	if text == "" {
		return nil
	}
	return theme.Hang("", in.Theme.Paint(tone, text), in.Width)
}

func (in Input) aside(text string) []string { return in.say(theme.Muted, text) }

func (in Input) fits(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return theme.Width(line) > in.Width })
}

func (in Input) ago(at time.Time) string { return phrase.Age(in.Now.Sub(at)) + " ago" }

// paragraphs puts an empty line between those that have any.
func paragraphs(all ...[]string) (lines []string) {
	for _, paragraph := range all {
		if len(lines) > 0 && len(paragraph) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, paragraph...)
	}
	return lines
}
