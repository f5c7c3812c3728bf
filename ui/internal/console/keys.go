package console

import (
	"math"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
)

// An action is a row of the key table, which drives the handling of keys, the footer and the help.
type action struct {
	// keys carry the key's name and its sentence in the help. With no sentence it is not listed.
	keys key.Binding
	on   screen
	// writes marks a key that can change a cloud. A read-only run does not have it.
	writes bool
	// hint is the key's label in the footer. With none it is not offered there.
	hint func(*model) string
	// blocked says why the key cannot act now, if it cannot.
	blocked func(*model) string
	run     func(*model) tea.Cmd
}

type section struct {
	title   string
	actions []action
}

const (
	onSteps    = onBoard | onDetails | onChart
	onPanes    = onBoard | onDetails
	onScrolled = onSteps | onHelp | onPlan | onDialog
	far        = math.MaxInt32
)

func bind(name, help string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(name, help))
}

func label(text string) func(*model) string { return func(*model) string { return text } }

// local makes an action of something that only changes what is shown.
func local(change func(*model)) func(*model) tea.Cmd {
	return func(m *model) tea.Cmd {
		change(m)
		return nil
	}
}

// keyTable returns the keys in the order of the footer, which drops the later ones when it is short
// of room.
func keyTable() []section {
	return []section{{"Answer", answerKeys()}, {"Act", actKeys()}, {"Look", lookKeys()}, {"Move", moveKeys()}, {"Leave", leaveKeys()}}
}

func answerKeys() []action {
	return []action{
		{keys: bind("y", "accept the plan, or the abort or rollback just described", "y", "Y"), on: onPlan, writes: true, hint: label("apply"),
			blocked: (*model).cannotApply, run: func(m *model) tea.Cmd { return m.answerPlan(true) }},
		{keys: bind("n", "decline it: nothing is sent", "n", "N"), on: onPlan, writes: true, hint: label("cancel"),
			run: func(m *model) tea.Cmd { return m.answerPlan(false) }},
		{keys: bind("y", "", "y", "Y"), on: onDialog, writes: true, hint: func(m *model) string { return m.dialog.verb },
			blocked: (*model).cannotAccept, run: (*model).acceptDialog},
		{keys: bind("n", "", "n", "N", "esc", "q"), on: onDialog, hint: label("cancel"), run: (*model).closeDialog},
		{keys: bind("enter", "", "enter"), on: onFilter, hint: label("keep"), run: local(func(m *model) { m.list.typing = false })},
		{keys: bind("esc", "", "esc"), on: onFilter, hint: label("clear"), run: local((*model).clearFilter)},
		{keys: bind("", "", "backspace", "ctrl+h"), on: onFilter, run: local((*model).eraseFilter)},
		{keys: bind("", "", "ctrl+u"), on: onFilter, run: local(func(m *model) { m.list.setFilter("", m.Board, m.now) })},
		{keys: bind("", "", "up"), on: onFilter, run: local(func(m *model) { m.list.move(-1) })},
		{keys: bind("", "", "down"), on: onFilter, run: local(func(m *model) { m.list.move(+1) })},
	}
}

func actKeys() []action {
	return []action{
		{keys: bind("c", "continue a step that waits at a gate or a pause hook", "c"), on: onSteps, writes: true,
			hint: label("continue"), blocked: (*model).cannotContinue,
			run: func(m *model) tea.Cmd { return m.do(event.Continue{Step: m.step()}, "Continuing "+m.step()+".") }},
		{keys: bind("r", "retry this step from the files as they are now; in a backoff, try now", "r"), on: onSteps, writes: true,
			hint: (*model).retryHint, blocked: (*model).cannotRetry, run: (*model).retry},
		{keys: bind("R", "retry every step that ended badly", "R"), on: onSteps, writes: true,
			hint: (*model).retryAllHint, blocked: (*model).cannotRetryAll,
			run: func(m *model) tea.Cmd { return m.do(event.Retry{}, "Retrying every step that ended badly.") }},
		{keys: bind("a", "abort this step: a rollout is rolled back (asks first)", "a"), on: onSteps, writes: true,
			hint: (*model).abortHint, blocked: forStep(cannotAbort), run: (*model).proposeAbort},
		{keys: bind("A", "abort the whole run (asks first)", "A"), on: onSteps, writes: true,
			blocked: (*model).cannotAbortAll, run: (*model).proposeAbortAll},
		{keys: bind("b", "roll a finished service back (asks first)", "b"), on: onSteps, writes: true,
			hint: (*model).rollBackHint, blocked: forStep(cannotRollBack), run: (*model).proposeRollBack},
		{keys: bind("p", "pause or resume the queue; steps that have started carry on", "p"), on: onSteps, writes: true,
			hint: (*model).pauseHint, blocked: (*model).cannotPause, run: (*model).pause},
	}
}

func lookKeys() []action {
	return []action{
		{keys: bind("n", "go to the next step that needs attention", "n"), on: onSteps,
			hint: (*model).problemHint, run: local(func(m *model) { m.goToProblem(+1) })},
		{keys: bind("N", "go to the previous one", "N"), on: onSteps, run: local(func(m *model) { m.goToProblem(-1) })},
		{keys: bind("v", "reveal or hide environment values in the plan and the Diff pane", "v"), on: onPanes | onPlan,
			hint: (*model).revealHint, blocked: (*model).cannotReveal, run: (*model).toggleValues},
		{keys: bind("esc", "go back; on the board, clear the filter", "esc"), on: onSteps | onHelp,
			hint: (*model).backHint, run: local((*model).back)},
		{keys: bind("enter", "open the step's panes on the whole screen", "enter"), on: onBoard | onChart,
			hint: label("details"), blocked: forStep(nil), run: local(func(m *model) { m.view = onDetails })},
		{keys: bind("", "", "enter"), on: onDetails, run: local((*model).back)},
		{keys: bind("tab", "next pane (also l, or the right arrow)", "tab", "right", "l"), on: onPanes,
			hint: label("pane"), blocked: forStep(nil), run: local(func(m *model) { m.turnPane(+1) })},
		{keys: bind("shift+tab", "previous pane (also h, or the left arrow)", "shift+tab", "left", "h"), on: onPanes,
			blocked: forStep(nil), run: local(func(m *model) { m.turnPane(-1) })},
		{keys: bind("/", "filter by name, state or place; ! keeps what needs attention", "/"), on: onBoard | onChart,
			hint: label("filter"), run: local(func(m *model) { m.list.typing = true })},
		{keys: bind("t", "time chart of the run, and the API budgets", "t"), on: onSteps,
			hint: (*model).chartHint, run: local((*model).toggleChart)},
	}
}

func moveKeys() []action {
	by := func(lines int) func(*model) tea.Cmd { return local(func(m *model) { m.move(lines) }) }
	pages := func(n int) func(*model) tea.Cmd { return local(func(m *model) { m.move(n * m.pageHeight()) }) }
	return []action{
		{keys: bind("k", "up (also the arrow, and the wheel)", "up", "k"), on: onScrolled, run: by(-1)},
		{keys: bind("j", "down", "down", "j"), on: onScrolled, hint: (*model).scrollHint, run: by(+1)},
		{keys: bind("pgup", "a page up (also ctrl+u)", "pgup", "ctrl+u", "ctrl+b"), on: onScrolled, run: pages(-1)},
		{keys: bind("pgdn", "a page down (also ctrl+d, space)", "pgdown", "ctrl+d", "ctrl+f", "space"), on: onScrolled, run: pages(+1)},
		{keys: bind("g", "to the top", "g", "home"), on: onScrolled, run: by(-far)},
		{keys: bind("G", "to the end; in Logs and Timeline, follow again", "G", "end"), on: onScrolled, hint: (*model).followHint, run: by(far)},
	}
}

// leaveKeys are the keys that the footer never drops.
func leaveKeys() []action {
	return []action{
		{keys: bind("?", "this help", "?"), on: onSteps | onPlan, hint: label("help"), run: local(func(m *model) { m.help = true })},
		{keys: bind("", "", "?", "q"), on: onHelp, run: local((*model).back)},
		{keys: bind("q", "detach (also ctrl+c): never changes the cloud; prints how to resume", "q"), on: onSteps | onPlan,
			hint: (*model).leaveHint, run: (*model).detach},
		{keys: bind("", "", "ctrl+c"), on: onScrolled | onFilter, run: (*model).detach},
	}
}

func (m *model) onKey(press tea.KeyPressMsg) tea.Cmd {
	m.flash = flash{}
	for _, section := range m.keys {
		for _, a := range section.actions {
			if a.on&m.screen() == 0 || !key.Matches(press, a.keys) {
				continue
			}
			if reason := m.whyNot(a); reason != "" {
				m.refuse(reason)
				return nil
			}
			return a.run(m)
		}
	}
	m.typeFilter(press.Text)
	if m.screen() == onPlan || m.screen() == onDialog {
		m.refuse("Answer first: y or n.")
	}
	return nil
}

func (m *model) whyNot(a action) string {
	switch {
	case a.writes && m.Board.ReadOnly:
		return "This console is read-only."
	case a.writes && a.on == onSteps && !m.Board.Confirmed:
		return "Nothing has started yet. q leaves with nothing written."
	case a.blocked != nil:
		return a.blocked(m)
	}
	return ""
}
