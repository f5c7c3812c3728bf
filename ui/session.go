package ui

import (
	"context"
	"io"
	"sync"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/printer"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A session is one call of Show: one reader of the run's events, and one board.
type session struct {
	run    Run
	opts   Options
	stream <-chan event.Event
	board  *board.Board

	out, err, events *printer.Writer
	revealed         map[*event.Planned][]event.Change
	detachOnce       sync.Once
}

func newSession(run Run, opts Options) *session {
	return &session{
		run: run, opts: opts, stream: run.Events(), board: &board.Board{},
		out: printer.NewWriter(opts.Out), err: printer.NewWriter(opts.Err), events: printer.NewWriter(opts.Events),
		revealed: map[*event.Planned][]event.Change{},
	}
}

func (s *session) show(ctx context.Context) error {
	first, ok := <-s.stream
	if !ok {
		return nil
	}
	if started, ok := first.(*event.RunStarted); ok && board.Live(board.ShownAs(started)) && s.opts.Format == Console && s.opts.Out != nil {
		s.board.Apply(s.record(first))
		if started.Verb == event.VerbWatch {
			return s.watch(ctx)
		}
		return s.console(ctx)
	}
	s.print(ctx, first)
	return nil
}

// record cleans an event and copies it to the events file. All else sees only what it returns.
func (s *session) record(e event.Event) event.Event {
	e = board.Clean(e)
	s.events.JSON(e)
	return e
}

// drain folds the rest of the events without showing them.
func (s *session) drain() {
	for e := range s.stream {
		s.board.Apply(s.record(e))
	}
}

// detach ends the run without changing any cloud. It does not wait, since a run may take no command
// until its events have been read, and a run that refuses has ended already.
func (s *session) detach(ctx context.Context) {
	s.detachOnce.Do(func() {
		go func() { _ = s.run.Do(context.WithoutCancel(ctx), event.Detach{}) }()
	})
}

// plain returns a printer of the session's run to w.
func (s *session) plain(w *printer.Writer, terminal io.Writer) *printer.Plain {
	p := newPlain(w, terminal, s.opts.Environ)
	p.Err, p.Board, p.Revealed, p.Simulated = s.err, s.board, s.revealed, s.opts.Simulated
	return p
}

// newPlain returns a printer to w, in colour if the terminal behind it takes colour.
func newPlain(w *printer.Writer, terminal io.Writer, environ []string) *printer.Plain {
	p := &printer.Plain{Out: w}
	if colorprofile.Detect(terminal, environ) >= colorprofile.ANSI {
		p.Theme = theme.Basic()
	}
	if file, ok := terminal.(term.File); ok {
		p.Width, _, _ = term.GetSize(file.Fd()) // it stays 0 for a pipe or a file
	}
	return p
}
