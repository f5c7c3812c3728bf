package runview

import (
	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
)

// Questions puts each plan of a run that waits for an answer on the screen, in turn.
type Questions struct {
	// Cancellable lets esc and q decline, in a console that goes on without the run.
	Cancellable bool

	// answered holds the plans whose answer is on its way. The run's is nil.
	answered map[*event.Planned]bool
	shown    *planScreen
}

// Refresh opens the screen of the first open question, unless the operator is busy with another.
func (q *Questions) Refresh(env Env, f *feed.Feed) {
	if !f.Board.Confirming && len(f.Board.Questions) == 0 {
		clear(q.answered)
	}
	row, open := q.first(f.Board)
	if q.shown != nil {
		if open && q.shown.isAbout(row) {
			return
		}
		env.Console.Close(q.shown)
		q.shown = nil
	}
	if open {
		if asking := newPlanScreen(env, Step{f, row}, q); env.Console.Offer(asking) {
			q.shown = asking
		}
	}
}

// first returns the step whose plan waits for an answer. It is nil for the run's plan.
func (q *Questions) first(b *board.Board) (row *board.Row, open bool) {
	if b.Confirming {
		return nil, !q.answered[nil]
	}
	for _, row := range b.Questions {
		if !q.answered[row.Plan] {
			return row, true
		}
	}
	return nil, false
}

func (q *Questions) answer(env Env, f *feed.Feed, plan *event.Planned, command event.Command) tea.Cmd {
	if q.answered == nil {
		q.answered = map[*event.Planned]bool{}
	}
	q.answered[plan] = true
	return env.send(f, command, func(err error) {
		if err != nil {
			clear(q.answered) // the question stands
		}
	})
}
