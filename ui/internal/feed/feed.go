// Package feed keeps boards up to date from runs, for a console to draw.
//
// The events are folded here and not by the console, which is only told that a board has changed.
// So a stalled terminal neither delays a run nor builds a queue, and no event is lost if it dies.
package feed

import (
	"context"
	"sync"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
)

// A Run takes the operator's commands and queries. Both may block.
type Run interface {
	Do(context.Context, event.Command) error
	Ask(context.Context, event.Query) (event.Answer, error)
}

// A Set is the feeds of one console. Their boards are read only under its lock, which is never held
// during I/O.
type Set struct {
	sync.Mutex
	changed chan struct{}
}

// NewSet returns a set with no feed.
func NewSet() *Set { return &Set{changed: make(chan struct{}, 1)} }

// Changed receives after any board has changed.
func (s *Set) Changed() <-chan struct{} { return s.changed }

// A Feed is a run and what is known of it.
type Feed struct {
	Run   Run
	Board *board.Board
	// Version counts the events that have been folded.
	Version int

	ended bool
	done  chan struct{}
	clock board.Clock
}

// Follow folds a run's events into b until they end. Each passes through record, which must clean it.
func (s *Set) Follow(run Run, events <-chan event.Event, b *board.Board, record func(event.Event) event.Event) *Feed {
	f := &Feed{Run: run, Board: b, done: make(chan struct{})}
	go func() {
		defer close(f.done)
		defer s.change(func() { f.ended = true })
		for e := range events {
			e = record(e)
			s.change(func() {
				b.Apply(e)
				f.Version++
			})
		}
	}()
	return f
}

func (s *Set) change(apply func()) {
	s.Lock()
	apply()
	s.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Now returns the run's time. It needs the set's lock.
func (f *Feed) Now() time.Time { return f.clock.Read(f.Board, time.Now()) }

// Ended reports whether the run's events have ended. It needs the set's lock.
func (f *Feed) Ended() bool { return f.ended }

// Done is closed once the board will change no more.
func (f *Feed) Done() <-chan struct{} { return f.done }
