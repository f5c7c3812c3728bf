package screen

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A Page is text that scrolls. It is drawn again only when its state, which is all that its lines
// depend on, has changed. So a long plan or log costs a frame no more than a short one.
type Page[State comparable] struct {
	// Follows keeps the end in view, unless the operator has scrolled away from it.
	Follows bool

	state       State
	lines       []string
	top, height int
	away        bool
}

// Show returns height lines of the page.
func (p *Page[State]) Show(state State, height int, draw func() []string) []string {
	if state != p.state || p.lines == nil {
		p.state, p.lines = state, draw()
	}
	p.height = height
	if p.top = clamp(p.top, p.last()); p.Follows && !p.away {
		p.top = p.last()
	}
	lines := make([]string, height)
	for i := range min(height, len(p.lines)-p.top) {
		lines[i] = " " + p.lines[p.top+i]
	}
	return lines
}

func (p *Page[State]) last() int { return max(0, len(p.lines)-p.height) }

// Move scrolls by some lines.
func (p *Page[State]) Move(by int) {
	p.top = clamp(p.top+by, p.last())
	p.away = p.top < p.last()
}

// Include scrolls as little as will bring some lines into a view of a height, the first before the rest.
func (p *Page[State]) Include(from, to, height int) { p.top = min(max(p.top, to-height), from) }

// Away reports whether the operator has scrolled away from the end.
func (p *Page[State]) Away() bool { return p.away }

// Bindings are the keys that scroll the page.
func (p *Page[State]) Bindings() []keys.Binding {
	return keys.Moving(p.Move, p.height, theme.When(p.last() > 0, "scroll"), theme.When(p.Follows && p.away, "follow"))
}

// Wheel scrolls the page if the message is a turn of the wheel.
func (p *Page[State]) Wheel(msg tea.Msg) {
	if wheel, ok := msg.(tea.MouseWheelMsg); ok {
		p.Move(Notches(wheel) * WheelLines)
	}
}

// Place says which lines are in view, if not all are.
func (p *Page[State]) Place() string { return place(p.top, p.height, len(p.lines)) }

func place(top, height, total int) string {
	if total <= height {
		return ""
	}
	above, below := theme.When(top > 0, "↑"), theme.When(top+height < total, "↓")
	return fmt.Sprintf("%s%s %d–%d of %d", above, below, top+1, min(total, top+height), total)
}

// clamp returns n within 0 and limit, or 0 if the limit is negative.
func clamp(n, limit int) int { return max(0, min(n, limit)) }
