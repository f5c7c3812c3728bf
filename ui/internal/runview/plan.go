package runview

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A planScreen asks about the plan of a run, or the changed plan of one step. It keeps where the run
// acts, and the totals, in sight while the changes scroll.
type planScreen struct {
	env       Env
	questions *Questions
	// step has no row, and plan is nil, if the question is about the run.
	step Step
	plan *event.Planned

	page screen.Page[planState]
	// drawn keeps a y that was typed ahead from accepting a plan that nobody has seen.
	drawn bool
}

type planState struct {
	screen.Look
	values int
}

func newPlanScreen(env Env, s Step, q *Questions) *planScreen {
	p := &planScreen{env: env, step: s, questions: q}
	if s.Row != nil {
		p.plan = s.Row.Plan
	}
	return p
}

func (p *planScreen) isAbout(row *board.Row) bool {
	if row == nil {
		return p.step.Row == nil
	}
	return row.Plan == p.plan
}

func (p *planScreen) rows() []*board.Row {
	if p.step.Row != nil {
		return []*board.Row{p.step.Row}
	}
	return p.step.Board.Rows
}

func (*planScreen) Layer() screen.Layer { return screen.Modal }

func (p *planScreen) Bindings() []keys.Binding {
	var id string
	if p.step.Row != nil {
		id = p.step.Row.ID
	}
	answer := func(command event.Command) func() tea.Cmd {
		return func() tea.Cmd { return p.questions.answer(p.env, p.step.Feed, p.plan, command) }
	}
	no := keys.No
	if p.questions.Cancellable {
		no = keys.Cancel
	}
	return append([]keys.Binding{
		{Key: keys.Yes, Hint: "apply", Blocked: theme.When(!p.drawn, "Read the plan first."), Run: answer(event.Confirm{Step: id})},
		{Key: no, Hint: "cancel", Run: answer(event.Decline{Step: id})},
		p.env.Values.binding(len(maskedPlans(p.rows()...)) > 0),
	}, p.page.Bindings()...)
}

func (p *planScreen) Input(msg tea.Msg) tea.Cmd {
	p.page.Wheel(msg)
	return p.env.insistOnAnswer(msg)
}

func (p *planScreen) Refresh(inView bool) tea.Cmd {
	if !inView {
		return nil
	}
	return p.env.Values.load(p.env.Console, p.step.Feed, p.rows()...)
}

// Title leaves out the places, which the screen says in full.
func (p *planScreen) Title(c *screen.Canvas) string { return p.env.title(c, p.step.Feed, nil) }

func (p *planScreen) Draw(c *screen.Canvas) []string {
	th, b := c.Theme, p.step.Board
	heading, question := "Plan", phrase.Totals(th, b.Plan)
	if row := p.step.Row; row != nil {
		heading, question = "The plan has changed", th.Paint(theme.Strong, "Retry "+row.ID+" with this plan?")
	}
	above := slices.Concat(c.Gap(), placeLines(c, b, c.Height/3), c.Gap())
	below := append([]string{c.Rule("", "")}, theme.Hang(" ", question, c.Width-1)...)
	values := p.env.Values
	text := p.page.Show(planState{c.Look(), values.version}, max(1, c.Height-len(above)-len(below)-1), func() []string {
		plan := phrase.Plan(th, b, p.rows(), values.revealed, c.Look().Width)
		return plan[:max(0, len(plan)-1)]
	})
	p.drawn = true
	return slices.Concat(above, []string{c.Rule(th.Paint(theme.Strong, heading), p.page.Place())}, text, below)
}

// placeLines names where the run acts in at most height lines, and counts the places left out.
func placeLines(c *screen.Canvas, b *board.Board, height int) []string {
	var lines []string
	places := phrase.Places(c.Theme, b)
	for i, place := range places {
		more, room := place.Lines(c.Width-2), height
		if i < len(places)-1 {
			room-- // for the count
		}
		if len(lines)+len(more) > room {
			lines = append(lines, c.Theme.Paint(theme.Warn, "and "+phrase.Count(len(places)-i, "more place")+": each step below names its own"))
			break
		}
		lines = append(lines, more...)
	}
	return theme.Indent(" ", lines)
}
