package runview

import (
	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// search is the screen on which the text to look for in the logs is typed.
type search struct {
	panes *Panes
	field *screen.Field
}

func (p *Panes) searchKey() keys.Binding {
	const longest = 200
	return keys.Binding{Key: keys.Search, Hint: "search", Run: keys.Local(func() {
		p.searchFor("")
		p.env.Console.Open(&search{p, screen.NewField(longest)})
	})}
}

func (p *Panes) searchFor(words string) {
	p.view.Search = text.Clean(words)
	p.rewind()
}

func (*search) Layer() screen.Layer { return screen.Sheet }

func (s *search) Bindings() []keys.Binding {
	p := s.panes
	return []keys.Binding{
		{Key: keys.Submit, Hint: "keep", Run: keys.Local(func() { p.env.Console.Close(s) })},
		{Key: keys.Escape, Hint: "clear", Run: keys.Local(func() {
			p.searchFor("")
			p.env.Console.Close(s)
		})},
		{Key: keys.Previous, Run: keys.Local(func() { p.page.Move(-1) })},
		{Key: keys.Next, Run: keys.Local(func() { p.page.Move(+1) })},
	}
}

func (*search) Refresh(bool) tea.Cmd { return nil }

func (*search) Draw(*screen.Canvas) []string { return nil }

func (s *search) Input(msg tea.Msg) tea.Cmd {
	if s.field.Input(msg) {
		s.panes.searchFor(s.field.Value())
	}
	return nil
}

func (s *search) Prompt(c *screen.Canvas) string {
	return c.Theme.Paint(theme.Accent, "/") + s.field.Draw(c.Width/2)
}
