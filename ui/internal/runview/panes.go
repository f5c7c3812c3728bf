package runview

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/panes"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// settleCursor is how long the cursor rests on a step before the cloud is asked about it.
const settleCursor = 120 * time.Millisecond

// Panes shows one step in detail, a pane at a time.
type Panes struct {
	env  Env
	step Step
	// chosen is the pane that the operator picked. Until then each step shows panes.Best.
	chosen panes.Pane
	// shown is the pane that page holds, for the row of step.
	shown  panes.Pane
	page   screen.Page[paneState]
	loader screen.Loader
	// covered says that a screen of the panes' own is open, which then keeps them fresh.
	covered bool
}

type paneState struct {
	screen.Look
	height, events, answers, values int
	at                              time.Time
}

// NewPanes returns panes that show nothing yet.
func NewPanes(env Env) *Panes { return &Panes{env: env} }

// Unchoose lets each step show its best pane again.
func (p *Panes) Unchoose() { p.chosen = "" }

// Refresh turns to a step, and asks for what its pane needs, if that is in view.
func (p *Panes) Refresh(s Step, inView bool) tea.Cmd {
	if p.covered {
		return nil
	}
	return p.refresh(s, inView)
}

func (p *Panes) refresh(s Step, inView bool) tea.Cmd {
	if pane := p.paneFor(s.Row); s.Row != p.step.Row || pane != p.shown {
		p.shown, p.page = pane, screen.Page[paneState]{Follows: pane.Follows()}
	}
	if p.step = s; !inView || s.Row == nil {
		p.loader.Forget()
		return nil
	}
	query, interval := p.shown.Query(s.Row)
	if p.shown == panes.Logs && p.page.Away() {
		interval = 0 // the lines hold still while they are read
	}
	request := screen.Request{Of: s.Feed, Query: query, Result: s.Row.Result}
	return tea.Batch(p.loader.Load(p.env.Console.Context(), request, settleCursor, interval), p.env.Values.load(p.env.Console, s.Feed, p.planRows()...))
}

func (p *Panes) paneFor(row *board.Row) panes.Pane {
	switch {
	case row == nil:
		return ""
	case slices.Contains(panes.Of(row), p.chosen):
		return p.chosen
	}
	return panes.Best(row)
}

// planRows returns the row whose plan is shown, if one is.
func (p *Panes) planRows() []*board.Row {
	if p.shown != panes.Diff {
		return nil
	}
	return []*board.Row{p.step.Row}
}

// Reveal is the key that shows the pane's values.
func (p *Panes) Reveal() keys.Binding {
	return p.env.Values.binding(len(maskedPlans(p.planRows()...)) > 0)
}

// Turning binds the keys that pick a pane.
func (p *Panes) Turning() []keys.Binding {
	turn := func(by int) func() tea.Cmd {
		return keys.Local(func() {
			all := panes.Of(p.step.Row)
			p.chosen = all[(slices.Index(all, p.shown)+by+len(all))%len(all)]
		})
	}
	blocked := theme.When(p.step.Row == nil, NoStep)
	return []keys.Binding{
		{Key: keys.NextPane, Hint: "pane", Blocked: blocked, Run: turn(+1)},
		{Key: keys.PreviousPane, Blocked: blocked, Run: turn(-1)},
	}
}

// Wheel scrolls the pane if the message is a turn of the wheel.
func (p *Panes) Wheel(msg tea.Msg) { p.page.Wheel(msg) }

// Draw returns the tabs and the pane, in height lines.
func (p *Panes) Draw(c *screen.Canvas, height int) []string {
	row := p.step.Row
	if row == nil {
		return nil
	}
	now, values := p.step.Now(), p.env.Values
	state := paneState{Look: c.Look(), events: row.Version, answers: p.loader.Version, values: values.version}
	if p.shown == panes.Cause {
		state.at, state.height = now, height // it holds a countdown, and fills the room that it has
	}
	lines := p.page.Show(state, height-1, func() []string {
		return p.shown.Draw(panes.Input{
			Theme: c.Theme, Row: row, Now: now, Width: state.Width, Height: height - 1, Brief: !p.covered,
			Answer: p.loader.Answer, Problem: p.loader.Problem, Revealed: values.revealed[row.Plan],
		})
	})
	return append([]string{p.tabs(c)}, lines...)
}

func (p *Panes) tabs(c *screen.Canvas) string {
	th, row := c.Theme, p.step.Row
	var tabs strings.Builder
	for _, tab := range panes.Of(row) {
		if tab == p.shown {
			tabs.WriteString(th.Paint(theme.Accent, "["+string(tab)+"]"))
		} else {
			tabs.WriteString(th.Paint(theme.Muted, " "+string(tab)+" "))
		}
	}
	var name string
	if room := c.Width - theme.Width(tabs.String()+" ──  ──  ─ ↑ 00–00 of 00 "); room >= 12 {
		name = th.Paint(theme.Strong, StepName(row.ID, room)) + " " + th.Paint(theme.Rule, "──") + " "
	}
	aside := p.page.Place()
	if c.Width < screen.Roomy {
		aside = cmp.Or(phrase.RowApart(p.step.Board, row, true), aside) // the rows have no room for it
	}
	return c.Rule(name+tabs.String(), aside)
}

// Task returns the task under the pane's own cursor, if there is one.
func (p *Panes) Task() (event.Task, bool) { return event.Task{}, false }

// Deployment returns the deployment under the pane's own cursor, if there is one.
func (p *Panes) Deployment() (event.Deployment, bool) { return event.Deployment{}, false }
