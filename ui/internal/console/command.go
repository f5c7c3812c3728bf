package console

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A flash is a line above the footer. The next key clears it, and so does time unless it is a refusal.
type flash struct {
	text  string
	tone  theme.Tone
	until time.Time
}

const flashTime = 5 * time.Second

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
