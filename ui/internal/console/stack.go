package console

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/screen"
)

// Context implements screen.Console.
func (m *model) Context() context.Context { return m.ctx }

// Open implements screen.Console.
func (m *model) Open(s screen.Screen) { m.stack = append(m.stack, s) }

// Offer implements screen.Console.
func (m *model) Offer(s screen.Screen) bool {
	if m.top().Layer() != screen.View {
		return false
	}
	m.Open(s)
	return true
}

// Close implements screen.Console.
func (m *model) Close(s screen.Screen) {
	if at := slices.Index(m.stack, s); at > 0 {
		m.stack, m.closed = slices.Delete(m.stack, at, at+1), append(m.closed, s)
	}
}

func (m *model) top() screen.Screen { return m.stack[len(m.stack)-1] }

// inView returns the screen that takes the whole console, and then the sheets that lie on it.
func (m *model) inView() []screen.Screen {
	at := len(m.stack) - 1
	for m.stack[at].Layer() == screen.Sheet {
		at--
	}
	return m.stack[at:]
}

// refresh goes from the bottom up, and so also reaches a screen that a lower one opens.
func (m *model) refresh() tea.Cmd {
	var cmds []tea.Cmd
	for i := 0; i < len(m.stack); {
		s := m.stack[i]
		cmds = append(cmds, s.Refresh(slices.Contains(m.inView(), s)))
		if slices.Contains(m.stack, s) {
			i++
		}
	}
	for _, s := range m.closed {
		if !slices.Contains(m.stack, s) {
			cmds = append(cmds, s.Refresh(false))
		}
	}
	m.closed = nil
	return tea.Batch(cmds...)
}
