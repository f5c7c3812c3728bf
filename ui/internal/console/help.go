package console

import (
	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// help lists the notes, and the keys of the screens below it.
type help struct {
	console screen.Console
	notes   func() []string
	keys    []*keys.Key
	page    screen.Page[helpState]
}

type helpState struct {
	screen.Look
	height, notes int
}

func (m *model) newHelp() *help {
	bound := map[*keys.Key]bool{keys.Yes: true, keys.No: true}
	for _, s := range m.stack {
		for _, binding := range m.bindingsOf(s) {
			bound[binding.Key] = true
		}
	}
	h := &help{console: m, notes: m.root.Notes}
	for _, key := range keys.Table {
		withdrawn := key.Writes && m.readOnly
		if bound[key] && key.Help != "" && !withdrawn {
			h.keys = append(h.keys, key)
		}
	}
	return h
}

func (*help) Layer() screen.Layer { return screen.Modal }

func (h *help) Bindings() []keys.Binding {
	closing := keys.Local(func() { h.console.Close(h) })
	return append([]keys.Binding{{Key: keys.Back, Hint: "back", Run: closing}, {Key: keys.CloseHelp, Run: closing}}, h.page.Bindings()...)
}

func (*help) Refresh(bool) tea.Cmd { return nil }

func (h *help) Input(msg tea.Msg) tea.Cmd {
	h.page.Wheel(msg)
	return nil
}

func (h *help) Draw(c *screen.Canvas) []string {
	notes := h.notes()
	lines := h.page.Show(helpState{c.Look(), c.Height, len(notes)}, c.Height-1, func() []string { return h.text(c, notes) })
	return append([]string{c.Rule(c.Theme.Paint(theme.Strong, "Help"), h.page.Place())}, lines...)
}

func (h *help) text(c *screen.Canvas, notes []string) []string {
	var lines []string
	var section string
	add := func(heading, prefix, text string) {
		if heading != section && len(lines) > 0 {
			lines = append(lines, c.Gap()...)
		}
		if heading != section {
			section, lines = heading, append(lines, c.Theme.Paint(theme.Strong, heading))
		}
		lines = append(lines, theme.Hang("  "+prefix, text, c.Look().Width)...)
	}
	for _, note := range notes {
		add("Notes on this run", "", note)
	}
	for _, key := range h.keys {
		add(string(key.Section), theme.Pad(c.Theme.Paint(theme.Accent, key.Name), len("shift+tab  ")), key.Help)
	}
	return lines
}
