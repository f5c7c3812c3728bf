package runview

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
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
	back := keys.Local(func() {
		p.covered = false
		p.env.Console.Close(d)
	})
	return slices.Concat(d.source.StepKeys(), []keys.Binding{p.Reveal(), {Key: keys.Back, Hint: "back", Run: back}, {Key: keys.Open, Run: back}},
		p.Turning(), []keys.Binding{p.env.ChartOpener(p.step)}, p.page.Bindings())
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
