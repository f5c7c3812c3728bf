// Package runview holds the screens of a run, and the parts of them that the home screen shares.
package runview

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/screen"
)

// An Env is what the screens of all runs in one console have in common.
type Env struct {
	Console             screen.Console
	Values              *Values
	ReadOnly, Simulated bool
}

// A Step is a row, and the run that has it. Row is nil where no step is selected.
type Step struct {
	*feed.Feed
	Row *board.Row
}

// Do sends a command to a run. news is what to say if it is accepted.
func (e Env) Do(f *feed.Feed, command event.Command, news string) tea.Cmd {
	return e.send(f, command, func(err error) {
		if err == nil && news != "" {
			e.Console.Tell(news)
		}
	})
}

// send shows a refusal, and then calls done in any case.
func (e Env) send(f *feed.Feed, command event.Command, done func(error)) tea.Cmd {
	ctx := e.Console.Context()
	return func() tea.Msg {
		err := f.Run.Do(ctx, command)
		return screen.Done(func() tea.Cmd {
			if err != nil {
				e.Console.Refuse(err.Error())
			}
			done(err)
			return nil
		})
	}
}

// A Bell rings when a run that has taken long ends, or begins to wait for the operator.
type Bell struct {
	settled *event.RunSettled
	held    int
}

// Check returns the command that rings it, if that is due.
func (bell *Bell) Check(f *feed.Feed) tea.Cmd {
	const longRun = 30 * time.Second
	b := f.Board
	justSettled := b.Settled != nil && b.Settled != bell.settled
	justHeld := b.Count(board.Held) > bell.held
	bell.settled, bell.held = b.Settled, b.Count(board.Held)
	if calls := justSettled || justHeld; calls && b.Elapsed(f.Now()) >= longRun {
		return tea.Raw("\a")
	}
	return nil
}
