package runview

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/panes"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// settleCursor is how long the cursor rests on a step before the cloud is asked about it.
const settleCursor = 120 * time.Millisecond

// Panes shows one step in detail, a pane at a time.
type Panes struct {
	env  Env
	step Step
	// chosen is the pane that the operator picked. While it is nil each step shows panes.Best.
	chosen *panes.Pane
	// shown is the pane that page holds, for the row of step. It is nil if there is no row.
	shown *panes.Pane
	// view is of the step with the id viewOf, whichever run speaks for that.
	view   panes.View
	viewOf string
	// containers are those that the step's logs were last known to have.
	containers []string

	loader  screen.Loader
	drawing panes.Drawing
	drawn   paneState
	page    screen.Page[paneState]
	// height is that of the page, when it was last drawn.
	height int
	// covered says that a screen of the panes' own is open, which then keeps them fresh.
	covered bool
}

// A paneState is all that a drawing depends on.
type paneState struct {
	screen.Look
	view                            panes.View
	covered                         bool
	height, events, answers, values int
	at                              time.Time
}

// NewPanes returns panes that show nothing yet.
func NewPanes(env Env) *Panes { return &Panes{env: env} }

// Unchoose lets each step show its best pane again.
func (p *Panes) Unchoose() { p.chosen = nil }

// Refresh turns to a step, and asks for what its pane needs, if that is in view.
func (p *Panes) Refresh(s Step, inView bool) tea.Cmd {
	if p.covered {
		return nil
	}
	return p.refresh(s, inView)
}

func (p *Panes) refresh(s Step, inView bool) tea.Cmd {
	p.turnTo(s)
	if !inView || s.Row == nil {
		p.loader.Forget()
		return nil
	}
	p.view.Reveal = p.env.Values.wanted
	load := p.loader.Load(p.env.Console.Context(), p.request(), settleCursor, p.interval())
	p.moveCursor(0)
	if p.shown == panes.Logs {
		if names := panes.Containers(s.Row, p.loader.Answer); len(names) > 0 {
			p.containers, p.view.Containers = names, len(names)
		}
	}
	return tea.Batch(load, p.env.Values.load(p.env.Console, s.Feed, p.planRows()...))
}

func (p *Panes) turnTo(s Step) {
	if s.Row != nil && s.Row.ID != p.viewOf {
		p.view, p.viewOf, p.containers = panes.View{}, s.Row.ID, nil
	}
	if pane := p.paneFor(s.Row); s.Row != p.step.Row || pane != p.shown {
		p.shown, p.view.ShowsChanges = pane, false
		p.rewind()
	}
	p.step = s
}

// rewind is for when the page is to hold something else.
func (p *Panes) rewind() {
	p.page, p.drawn = screen.Page[paneState]{Follows: p.shown != nil && p.shown.Follows}, paneState{}
}

func (p *Panes) paneFor(row *board.Row) *panes.Pane {
	switch {
	case row == nil:
		return nil
	case slices.Contains(panes.Of(row), p.chosen):
		return p.chosen
	case p.isOpenOnList() && row == p.step.Row: // no event takes a list from under the cursor
		return p.shown
	}
	return panes.Best(row)
}

// request asks nothing of a watch that has yet to read the step, which could only say so.
func (p *Panes) request() screen.Request {
	row := p.step.Row
	if row.Watched && row.Plan == nil && row.Result == nil {
		return screen.Request{}
	}
	query, _ := p.shown.Query(row, p.view)
	request := screen.Request{Of: p.step.Feed, Query: query, Result: row.Result}
	if row.Watched {
		request.Serving, request.To = panes.Serving(row), row.To
	}
	return request
}

func (p *Panes) interval() time.Duration {
	const afterProblem = 10 * time.Second
	_, interval := p.shown.Query(p.step.Row, p.view)
	switch {
	case p.shown == panes.Logs && p.page.Away():
		return 0 // the lines hold still while they are read
	case p.loader.Problem != "":
		return min(interval, afterProblem)
	}
	return interval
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
	return p.env.Values.binding(p.shown == panes.Definition || p.view.ShowsChanges || len(maskedPlans(p.planRows()...)) > 0)
}

// Turning binds the keys that pick a pane, and a container within Logs.
func (p *Panes) Turning() []keys.Binding {
	turn := func(by int) func() tea.Cmd {
		return keys.Local(func() {
			all := panes.Of(p.step.Row)
			p.chosen = all[(slices.Index(all, p.shown)+by+len(all))%len(all)]
		})
	}
	blocked := theme.When(p.step.Row == nil, NoStep)
	bindings := []keys.Binding{
		{Key: keys.NextPane, Hint: "pane", Blocked: blocked, Run: turn(+1)},
		{Key: keys.PreviousPane, Blocked: blocked, Run: turn(-1)},
	}
	if p.shown != panes.Logs {
		return bindings
	}
	noChoice := len(p.containers) < 2 && p.view.Container == ""
	return append(bindings, keys.Binding{
		Key: keys.Container, Hint: "container", Blocked: theme.When(noChoice, "No other container is known."), Run: keys.Local(func() {
			choices := append([]string{""}, p.containers...)
			p.view.Container = choices[(slices.Index(choices, p.view.Container)+1)%len(choices)]
			p.rewind()
		}),
	})
}

// Wheel scrolls the pane, or moves its cursor, if the message is a turn of the wheel.
func (p *Panes) Wheel(msg tea.Msg) {
	if wheel, ok := msg.(tea.MouseWheelMsg); ok && p.hasCursor() {
		p.moveCursor(screen.Notches(wheel))
	} else {
		p.page.Wheel(msg)
	}
}

// Draw returns the tabs and the pane, in height lines.
func (p *Panes) Draw(c *screen.Canvas, height int) []string {
	row := p.step.Row
	if row == nil {
		return nil
	}
	now, values := p.step.Now(), p.env.Values
	state := paneState{Look: c.Look(), view: p.view, covered: p.covered, height: height, events: row.Version, answers: p.loader.Version, values: values.version}
	if p.shown.Ticks {
		state.at = now.Truncate(time.Second / 10)
	}
	if p.shown.Ticks && row.Watched { // a settled run draws nothing more
		c.Moves(time.Minute / 2)
	}
	if state != p.drawn {
		p.drawn, p.drawing = state, p.shown.Draw(panes.Input{
			Theme: c.Theme, Row: row, Now: now, Width: state.Width, Height: height - 1, Brief: !p.covered, View: p.view,
			Answer: p.loader.Answer, AnsweredAt: p.loader.AnsweredAt, Problem: p.loader.Problem, Revealed: values.revealed[row.Plan],
		})
	}
	d := p.drawing
	head := theme.Indent(" ", slices.Clone(d.Head[:max(0, min(len(d.Head), height-2))]))
	if p.height = height - 1 - len(head); d.CursorTo > 0 {
		p.page.Include(d.CursorFrom, d.CursorTo, p.height)
	}
	lines := p.page.Show(state, p.height, func() []string { return d.Lines })
	return slices.Concat([]string{p.tabs(c)}, head, lines)
}

func (p *Panes) isOpenOnList() bool { return p.covered && p.shown != nil && p.shown.Move != nil }

func (p *Panes) hasCursor() bool { return p.isOpenOnList() && !p.view.ShowsChanges }

func (p *Panes) moveCursor(by int) {
	if p.hasCursor() && p.loader.Answer != nil {
		p.shown.Move(&p.view, p.loader.Answer, by)
	}
}

// Task returns the task under the pane's own cursor, if there is one. One that is no longer listed is
// still that task, so that no key can reach another in its place.
func (p *Panes) Task() (event.Task, bool) {
	if !p.covered || p.shown != panes.Tasks {
		return event.Task{}, false
	}
	return p.view.Task, p.view.Task.ID != ""
}

// IsOpenOnHistory reports whether History has the whole screen, and so a cursor once it has been read.
func (p *Panes) IsOpenOnHistory() bool { return p.covered && p.shown == panes.History }

// Deployment returns the deployment under the pane's own cursor, if there is one. While it is not
// listed, it has only its revision and its start.
func (p *Panes) Deployment() (event.Deployment, bool) {
	id := p.view.Deployment
	if !p.IsOpenOnHistory() || id == (panes.DeploymentID{}) {
		return event.Deployment{}, false
	}
	if answer := p.loader.Answer; answer != nil {
		if at := slices.IndexFunc(answer.Deployments, id.Names); at >= 0 {
			return answer.Deployments[at], true
		}
	}
	return event.Deployment{Revision: id.Revision, Started: time.Unix(0, id.Started)}, true
}
