package console

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A flash is a line above the footer. The next key clears it, and so does time unless it is a refusal.
type flash struct {
	text  string
	tone  theme.Tone
	until time.Time
}

const flashTime = 3 * time.Second

func (m *model) tell(news string) { m.flash = flash{news, theme.Busy, m.now.Add(flashTime)} }

func (m *model) refuse(reason string) { m.flash = flash{text: text.Clean(reason), tone: theme.Warn} }

// A doneMsg is the run's reply to a command.
type doneMsg struct {
	command event.Command
	// news is what to say if the command was accepted.
	news string
	err  error
}

func (m *model) do(command event.Command, news string) tea.Cmd {
	return func() tea.Msg { return doneMsg{command, news, m.Run.Do(m.ctx, command)} }
}

func (m *model) onDone(msg doneMsg) {
	if msg.err == nil {
		if msg.news != "" {
			m.tell(msg.news)
		}
		return
	}
	m.refuse(msg.err.Error())
	switch msg.command.(type) {
	case event.Confirm, event.Decline:
		clear(m.answered) // the question stands
	}
}

func (m *model) answerPlan(yes bool) tea.Cmd {
	var (
		step string
		plan *event.Planned
	)
	if row, _ := m.question(); row != nil {
		step, plan = row.ID, row.Plan
	}
	m.answered[plan] = true
	if yes {
		return m.do(event.Confirm{Step: step}, "")
	}
	return m.do(event.Decline{Step: step}, "")
}

// detach asks the run to end, which ends the console. Asking twice gives the terminal back at once,
// for a run that is slow to end.
func (m *model) detach() tea.Cmd {
	if m.detaching {
		return tea.Quit
	}
	m.detaching = true
	m.flash = flash{text: "Detaching. Nothing in the cloud changes.", tone: theme.Busy}
	return m.do(event.Detach{}, "")
}

// A dialog says what a command would do, in the run's own words, and waits for y.
type dialog struct {
	command event.Command
	// verb labels the y key, and news is said when the command has been accepted.
	title, verb, news string
	// row and try are what the command was meant for: nil for the run.
	row *board.Row
	try int

	consequence loader
	page        page
}

func (m *model) propose(d dialog) tea.Cmd {
	if d.row != nil {
		d.try = max(1, d.row.Try)
	}
	m.dialog = &d
	return nil
}

// loadConsequence keeps the dialog's words true while the run moves on behind it.
func (m *model) loadConsequence() tea.Cmd {
	d := m.dialog
	switch {
	case d == nil:
		return nil
	case d.consequence.problem != "":
		m.refuse(d.consequence.problem)
		return m.closeDialog()
	case d.row != nil && d.row.Try > d.try:
		m.refuse(d.row.ID + " has started again since you asked, so nothing was sent.")
		return m.closeDialog()
	}
	r := request{query: event.ConsequenceQuery{Command: d.command}}
	if d.row != nil {
		r.phase, r.result = d.row.Phase.Phase, d.row.Result
		return m.load(&d.consequence, r, 0, 0)
	}
	return m.load(&d.consequence, r, 0, 3*time.Second)
}

func (m *model) closeDialog() tea.Cmd {
	m.dialog.consequence.stop()
	m.dialog = nil
	return nil
}

func (m *model) acceptDialog() tea.Cmd {
	d := m.dialog
	if d.row != nil && d.row.Try > d.try {
		return nil // loadConsequence closes it, and says why
	}
	m.closeDialog()
	return m.do(d.command, d.news)
}
