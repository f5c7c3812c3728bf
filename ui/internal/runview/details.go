package runview

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/panes"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A Source is a screen with a cursor among steps, whose panes can take the whole screen.
type Source interface {
	// Step is the one under the cursor.
	Step() Step
	// Headline is what stays of the screen above the panes.
	Headline(c *screen.Canvas) []string
	// StepKeys are those that act on the step, or go to another.
	StepKeys() []keys.Binding
}

// details gives the panes the whole screen.
type details struct {
	source Source
	panes  *Panes
}

// Opener is the key that gives the panes the whole screen.
func (p *Panes) Opener(source Source) keys.Binding {
	return keys.Binding{Key: keys.Open, Hint: "details", Blocked: theme.When(p.step.Row == nil, NoStep), Run: keys.Local(func() {
		p.covered = true
		p.env.Console.Open(&details{source, p})
	})}
}

func (*details) Layer() screen.Layer { return screen.View }

func (d *details) Bindings() []keys.Binding {
	p := d.panes
	moving := p.page.Bindings()
	if p.hasCursor() {
		moving = keys.Moving(p.moveCursor, p.height, "select", "")
	}
	return slices.Concat(d.paneKeys(), d.source.StepKeys(), []keys.Binding{p.Reveal(), d.backKey(), {Key: keys.Open, Run: keys.Local(d.close)}},
		p.Turning(), []keys.Binding{p.env.ChartOpener(p.step)}, moving)
}

// paneKeys are those that only the pane in view has.
func (d *details) paneKeys() []keys.Binding {
	switch p := d.panes; p.shown {
	case panes.Logs:
		return []keys.Binding{p.searchKey()}
	case panes.History:
		_, selected := p.Deployment()
		return []keys.Binding{{
			Key: keys.Inspect, Hint: theme.When(!p.view.ShowsChanges, "changes"), Blocked: theme.When(!selected, "No deployment is selected."),
			Run: keys.Local(d.toggleChanges),
		}}
	}
	return nil
}

func (d *details) toggleChanges() {
	d.panes.view.ShowsChanges = !d.panes.view.ShowsChanges
	d.panes.rewind()
}

// backKey undoes one thing at a time.
func (d *details) backKey() keys.Binding {
	p, hint, undo := d.panes, "back", d.close
	switch {
	case p.view.ShowsChanges:
		undo = d.toggleChanges
	case p.shown == panes.Logs && p.view.Search != "":
		hint, undo = "clear search", func() { p.searchFor("") }
	}
	return keys.Binding{Key: keys.Back, Hint: hint, Run: keys.Local(undo)}
}

// close drops the cursors and the search, which only the whole screen has keys for.
func (d *details) close() {
	p := d.panes
	p.covered, p.view = false, panes.View{Container: p.view.Container}
	p.rewind()
	p.env.Console.Close(d)
}

func (d *details) Input(msg tea.Msg) tea.Cmd {
	d.panes.Wheel(msg)
	return nil
}

func (d *details) Refresh(inView bool) tea.Cmd {
	if !d.panes.covered {
		return nil
	}
	return d.panes.refresh(d.source.Step(), inView)
}

func (d *details) Draw(c *screen.Canvas) []string {
	lines := append(d.source.Headline(c), c.Gap()...)
	return append(lines, d.panes.Draw(c, c.Height-len(lines)-len(c.Gap()))...)
}
