package home

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/runview"
)

// Bindings implements screen.Screen.
func (h *Home) Bindings() []keys.Binding {
	if len(h.rows.all) == 0 {
		return h.waysOut()
	}
	r := h.rows
	sorting := keys.Binding{Key: keys.Sort, Run: keys.Local(func() { h.env.Console.Tell("Sorted by " + r.sortByNext() + ".") })}
	bindings := slices.Concat(h.StepKeys(), []keys.Binding{h.markKey(), h.panes.Reveal(), h.backKey(), r.filter.Opener(), h.goToKey(), h.panes.Opener(h)},
		h.panes.Turning(), []keys.Binding{sorting, h.env.ChartOpener(h.Step())}, r.list.Bindings())
	for i, binding := range bindings {
		bindings[i].Run = func() tea.Cmd {
			r.hold()
			return binding.Run()
		}
	}
	return bindings
}

// StepKeys implements runview.Source. A run that speaks for the step, or a rollout that the watch
// follows, has the first claim on the footer.
func (h *Home) StepKeys() []keys.Binding {
	step, r := h.Step(), h.rows
	if step.Feed == nil {
		return nil
	}
	acts, changes := h.env.Acts(step), h.changeKeys()
	startsRollback := h.host != nil && (step.Feed == h.visit.watch || len(r.marked()) > 0)
	if startsRollback || h.panes.IsOpenOnHistory() {
		acts = slices.DeleteFunc(acts, func(b keys.Binding) bool { return b.Key == keys.RollBack })
	} else {
		changes = slices.DeleteFunc(changes, func(b keys.Binding) bool { return b.Key == keys.RollBack })
	}
	anyOther := slices.ContainsFunc(r.all, func(e *entry) bool { return e != r.list.Cursor && e.needsAttention() })
	return slices.Concat(acts, changes, h.env.ProblemKeys(anyOther && r.held, r.filter, func(direction int) bool {
		h.panes.Unchoose()
		return r.list.Seek(direction, (*entry).needsAttention)
	}))
}

func (h *Home) markKey() keys.Binding {
	e := h.rows.list.Cursor
	binding := keys.Binding{Key: keys.Mark, Hint: "mark", Blocked: h.cannotChange(h.underCursor()), Run: keys.Local(func() {
		e.marked = !e.marked
		h.rows.list.Move(+1)
	})}
	if e != nil && e.marked {
		binding.Hint = "unmark"
	}
	return binding
}

// backKey undoes one thing at a time. It never ends a run that is under way.
func (h *Home) backKey() keys.Binding {
	r, e := h.rows, h.rows.list.Cursor
	hint, undo := "", h.panes.Unchoose
	switch {
	case r.filter.Active():
		hint, undo = "clear filter", r.filter.Clear
	case len(r.marked()) > 0:
		hint, undo = "unmark all", r.unmark
	case e != nil && e.own != nil && e.own.Result != nil:
		hint, undo = "dismiss", func() { e.run.dismissed[e.id] = true }
	}
	return keys.Binding{Key: keys.Back, Hint: hint, Run: keys.Local(undo)}
}

func (h *Home) underCursor() []*entry {
	if h.rows.list.Cursor == nil {
		return nil
	}
	return []*entry{h.rows.list.Cursor}
}

// chosen returns the marked entries, or else the one under the cursor.
func (h *Home) chosen() []*entry {
	if marked := h.rows.marked(); len(marked) > 0 {
		return marked
	}
	return h.underCursor()
}

// cannotChange says why no run can be started on some entries, if that is so.
func (h *Home) cannotChange(entries []*entry) string {
	switch {
	case h.host == nil:
		return "This console cannot start a run."
	case len(entries) == 0:
		return runview.NoStep
	case !entries[0].isService():
		return entries[0].id + " is not a service."
	}
	return ""
}
