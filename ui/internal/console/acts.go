package console

import (
	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/stepkind"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
)

// The checks here keep the footer honest and give a quick reason. The run has the last word, and its
// refusals are shown too.

func (m *model) step() string { return m.list.cursor.ID }

// forStep makes a check, which may be nil, of the step under the cursor.
func forStep(check func(*board.Row) string) func(*model) string {
	return func(m *model) string {
		switch {
		case m.list.cursor == nil:
			return "No step is selected."
		case check == nil:
			return ""
		}
		return check(m.list.cursor)
	}
}

func (m *model) cannotContinue() string {
	return forStep(func(row *board.Row) string {
		if row.Class() == board.Held && !row.Confirming() {
			return ""
		}
		return row.ID + " is not waiting at a gate or a pause hook." + when(m.Board.Count(board.Held) > 0, " Another step is: n finds it.")
	})(m)
}

func (m *model) cannotRetry() string {
	return forStep(func(row *board.Row) string {
		switch backoff, _ := row.Backoff(m.now); {
		case backoff != nil && backoff.Mandated:
			return "The server named this wait, so it cannot be cut short."
		case backoff != nil || row.Class() == board.Bad:
			return ""
		case row.Result != nil:
			return row.ID + " ended well, so there is nothing to retry."
		}
		return row.ID + " has not ended. Abort it first to try again."
	})(m)
}

func (m *model) retry() tea.Cmd {
	news := "Retrying " + m.step() + "."
	if m.Board.Verb == event.VerbWatch {
		news = "Looking at " + m.step() + " again."
	}
	return m.do(event.Retry{Step: m.step()}, news)
}

func (m *model) retryHint() string {
	if m.list.cursor.Result == nil {
		return "try now"
	}
	if m.Board.Verb == event.VerbWatch {
		return "look again" // a watch deploys nothing
	}
	return "retry"
}

func (m *model) cannotRetryAll() string {
	if m.Board.Count(board.Bad) == 0 {
		return "No step has ended badly."
	}
	return ""
}

func (m *model) retryAllHint() string {
	return when(m.Board.Count(board.Bad) > 1 && m.Board.Verb.Writes(), "retry all")
}

func cannotAbort(row *board.Row) string {
	if row.Result != nil {
		return row.ID + " has ended (" + phrase.Words(row.Result.Verdict) + "), so there is nothing to abort."
	}
	return ""
}

func (m *model) abortHint() string { return when(m.list.cursor.Class() != board.RollingBack, "abort") }

func (m *model) proposeAbort() tea.Cmd {
	return m.propose(dialog{
		command: event.Abort{Step: m.step()}, row: m.list.cursor,
		title: "Abort " + m.step() + "?", verb: "abort", news: "Aborting " + m.step() + ".",
	})
}

func (m *model) cannotAbortAll() string {
	return when(m.Board.Open() == 0, "Every step has ended, so there is nothing to abort.")
}

func (m *model) proposeAbortAll() tea.Cmd {
	return m.propose(dialog{command: event.Abort{}, title: "Abort the whole run?", verb: "abort the run", news: "Aborting the run."})
}

func cannotRollBack(row *board.Row) string {
	if row.Command {
		return "A command cannot be rolled back."
	}
	return when(row.Result == nil, row.ID+" has not ended. Abort it to roll back a rollout under way.")
}

func (m *model) rollBackHint() string {
	row := m.list.cursor
	verdict := row.Result.Verdict
	changeStands := verdict == event.Succeeded || verdict == event.Failed
	return when(changeStands && stepkind.Of(row.ID).Revisions, "roll back")
}

func (m *model) proposeRollBack() tea.Cmd {
	return m.propose(dialog{
		command: event.RollBack{Step: m.step()}, row: m.list.cursor,
		title: "Roll " + m.step() + " back?", verb: "roll back", news: "Rolling " + m.step() + " back.",
	})
}

func (m *model) cannotPause() string {
	if m.Board.Verb == event.VerbWatch {
		return "A watch deploys nothing, so there is no queue to pause."
	}
	return when(m.Board.Open() == 0 && !m.Board.Paused, "Every step has ended, so there is no queue to pause.")
}

// pause says what it does not hold, since a step in a lane is shown as queued too.
func (m *model) pause() tea.Cmd {
	b := m.Board
	if b.Paused {
		return m.do(event.Pause{}, "Resumed.")
	}
	news := "Paused: no further step will start."
	if started := b.Open() - b.Unstarted(); started > 0 {
		news += " " + phrase.Count(started, "started step") + " will carry on, even if queued for a lane."
	}
	return m.do(event.Pause{Paused: true}, news)
}

func (m *model) pauseHint() string {
	if m.Board.Paused {
		return "resume"
	}
	return when(m.Board.Unstarted() > 0, "pause")
}

// cannotApply keeps a y that was typed ahead from accepting a plan which has not been drawn.
func (m *model) cannotApply() string {
	row, _ := m.question()
	return when(m.frame.screen != onPlan || m.plan.subject.row != row, "Read the plan first.")
}

func (m *model) cannotAccept() string {
	return when(m.frame.screen != onDialog || !m.dialog.consequence.current, "Wait to read what this would do.")
}

func (m *model) cannotReveal() string {
	return when(!m.values.wanted && len(m.hiddenPlans()) == 0, "Nothing here is hidden. v reveals environment values in the plan and the Diff pane.")
}

func (m *model) revealHint() string {
	if m.values.wanted {
		return "hide values"
	}
	return "reveal values"
}

func (m *model) leaveHint() string {
	if m.Board.Open() == 0 || m.Board.Confirming {
		return "quit"
	}
	return "detach"
}

// when returns s if the condition holds, and else nothing.
func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}
