package console

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/screen"
)

// bindingsOf returns a screen's keys, and then those that every screen has.
func (m *model) bindingsOf(s screen.Screen) []keys.Binding {
	bindings := s.Bindings()
	if _, isHelp := s.(*help); !isHelp && s.Layer() != screen.Sheet {
		bindings = append(bindings,
			keys.Binding{Key: keys.Help, Hint: "help", Run: keys.Local(func() { m.Open(m.newHelp()) })})
		if !slices.ContainsFunc(bindings, func(b keys.Binding) bool { return b.Key == keys.Cancel }) {
			bindings = append(bindings, keys.Binding{Key: keys.Quit, Hint: m.root.LeaveHint(), Run: m.root.Leave})
		}
	}
	return append(bindings, keys.Binding{Key: keys.Interrupt, Run: m.root.Leave})
}

func (m *model) onKey(press tea.KeyPressMsg) tea.Cmd {
	m.flash = flash{}
	for _, binding := range m.bindingsOf(m.top()) {
		if !binding.Matches(press) {
			continue
		}
		if reason := m.whyNot(binding); reason != "" {
			m.Refuse(reason)
			return nil
		}
		return binding.Run()
	}
	return m.pass(press)
}

func (m *model) whyNot(binding keys.Binding) string {
	switch {
	case binding.Writes && m.readOnly:
		return "This console is read-only."
	case binding.Writes && m.terminal.tooSmall():
		return "The terminal was too small to show what that key would do, so nothing was sent."
	}
	return binding.Blocked
}

// pass hands what no binding takes to the screen on top.
func (m *model) pass(msg tea.Msg) tea.Cmd {
	if listener, ok := m.top().(screen.Listener); ok {
		return listener.Input(msg)
	}
	return nil
}
