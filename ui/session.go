package ui

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/console"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/printer"
	"github.com/slipway/slipway/ui/internal/runview"
	"github.com/slipway/slipway/ui/internal/screen"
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
		return s.console(ctx, first)
	}
	s.print(ctx, first)
	return nil
}

// console shows the run on the terminal, and leaves its summary in the scrollback.
func (s *session) console(ctx context.Context, first event.Event) error {
	s.board.Apply(s.record(first))
	feeds, readOnly := feed.NewSet(), s.board.ReadOnly
	run := feeds.Follow(s.run, s.stream, s.board, s.record)
	err := console.Show(ctx, console.Options{
		Root: func(c screen.Console) screen.Root {
			return runview.NewBoard(runview.Env{Console: c, Values: runview.NewValues(s.opts.Reveal), Simulated: s.opts.Simulated}, run)
		},
		Feeds: feeds, ReadOnly: readOnly, In: s.opts.In, Out: s.opts.Out, Environ: s.opts.Environ,
	})
	if err != nil {
		err = fmt.Errorf("the console stopped, so slipway detached from the run: %w", err)
		s.detach(ctx)
	}
	<-run.Done()
	s.plain(s.out, s.opts.Out).Summary()
	return err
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

// plain returns a printer to w, in colour if the terminal behind it takes colour.
func (s *session) plain(w *printer.Writer, terminal io.Writer) *printer.Plain {
	p := &printer.Plain{Out: w, Err: s.err, Board: s.board, Revealed: s.revealed, Simulated: s.opts.Simulated}
	if colorprofile.Detect(terminal, s.opts.Environ) >= colorprofile.ANSI {
		p.Theme = theme.Basic()
	}
	if file, ok := terminal.(term.File); ok {
		p.Width, _, _ = term.GetSize(file.Fd()) // it stays 0 for a pipe or a file
	}
	return p
}
