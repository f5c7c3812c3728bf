package console

import (
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A frame is what is on the screen.
type frame struct {
	text string
	// movesEvery and phase are those of the canvas that it was drawn on.
	movesEvery, phase time.Duration
}

func (m *model) draw() {
	t := &m.terminal
	c := &screen.Canvas{Theme: &t.theme, Width: t.width, Height: t.height - 2}
	lines := theme.Hang("", "The terminal is too small for slipway. q detaches.", t.width)
	if !t.tooSmall() {
		lines = m.layout(c)
	}
	for i, line := range lines {
		if lines[i] = theme.Cut(line, t.width); !t.unicode {
			lines[i] = theme.ASCII(lines[i])
		}
	}
	m.frame = frame{strings.Join(lines[:min(len(lines), t.height)], "\n"), c.MovesEvery(), c.Phase}
}

// layout returns exactly one line for each of the terminal's.
func (m *model) layout(c *screen.Canvas) []string {
	title, inView := m.title(c), m.inView()
	body := screen.Fill(inView[0].Draw(c), c.Height)
	cover := m.flash.draw(c)
	if len(inView) > 1 {
		c.Height -= len(cover)
		cover = append(m.top().Draw(c), cover...)
	}
	copy(body[max(0, len(body)-len(cover)):], cover)
	// The footer comes last, since the keys that can act depend on what has been drawn.
	return slices.Concat([]string{title}, body, []string{m.footer(c)})
}

func (m *model) title(c *screen.Canvas) string {
	for _, s := range slices.Backward(m.stack[1:]) {
		if titled, ok := s.(screen.Titled); ok {
			return titled.Title(c)
		}
	}
	return m.root.Title(c)
}

// footer offers the keys that can act now, as many as fit.
func (m *model) footer(c *screen.Canvas) string {
	const gap = "   "
	var left, right string
	if prompted, ok := m.top().(screen.Prompted); ok {
		left = prompted.Prompt(c)
	}
	var hints []string
	for _, binding := range m.bindingsOf(m.top()) {
		if binding.Hint == "" || m.whyNot(binding) != "" {
			continue
		}
		hint := c.Theme.Paint(theme.Accent, binding.Name) + " " + binding.Hint
		if binding.Section == keys.Leave {
			right = theme.Join(gap, right, hint)
		} else {
			hints = append(hints, hint)
		}
	}
	for _, hint := range hints {
		if longer := theme.Join(gap, left, hint); theme.Width(longer+gap+right) <= c.Width-2 {
			left = longer
		}
	}
	return " " + theme.Between(left, right, c.Width-2)
}
