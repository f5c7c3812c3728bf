package home

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A wait holds the keyboard while something that a key has asked for is made ready, so that no key
// which is typed ahead can act on anything else.
type wait struct {
	console screen.Console
	what    string
	// from is the prompt that lies below, or nil. It stays open if the wait fails.
	from *screen.Prompt
	// check, if set, is called after every message, and cancel if the operator gives up.
	check, cancel func()
	over          bool
}

func (l launcher) wait(what string, from *screen.Prompt) *wait {
	w := &wait{console: l.env.Console, what: what, from: from}
	w.console.Open(w)
	return w
}

func (w *wait) end() {
	w.over = true
	w.console.Close(w)
}

func (w *wait) succeed() {
	if w.end(); w.from != nil {
		w.console.Close(w.from)
	}
}

func (w *wait) fail(problem string) {
	if w.over {
		return
	}
	problem = strings.ReplaceAll(problem, "\n", "; ")
	if w.end(); w.from != nil {
		w.from.Refuse(problem)
	} else {
		w.console.Refuse(problem)
	}
}

func (*wait) Layer() screen.Layer { return screen.Sheet }

func (w *wait) Bindings() []keys.Binding {
	return []keys.Binding{{Key: keys.Escape, Hint: "cancel", Run: keys.Local(func() {
		if w.end(); w.cancel != nil {
			w.cancel()
		}
	})}}
}

func (w *wait) Refresh(bool) tea.Cmd {
	if w.check != nil && !w.over {
		w.check()
	}
	return nil
}

func (w *wait) Draw(c *screen.Canvas) []string {
	return c.Box(theme.Accent, "", []string{" " + w.what + "…"}, "")
}
