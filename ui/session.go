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
		return s.console(ctx, first)
	}
	s.print(ctx, first)
	return nil
}

// console shows the run on the terminal, and leaves its summary in the scrollback, after the whole
// output of a one-off command.
//
// The events are folded here and not by the console, which is only told that the board has changed.
// So a stalled terminal neither delays the run nor builds a queue, and no event is lost if it dies.
func (s *session) console(ctx context.Context, first event.Event) error {
	var lock sync.Mutex
	changed, drained := make(chan struct{}, 1), make(chan struct{})
	s.board.Apply(s.record(first))
	// The board keeps only the latest lines of a command's output.
	var output []string
	keepsOutput := s.board.Verb == event.VerbRun
	go func() {
		defer close(drained)
		defer close(changed)
		for e := range s.stream {
			e = s.record(e)
			if line, ok := e.(*event.Log); ok && keepsOutput {
				output = append(output, line.Text)
			}
			lock.Lock()
			s.board.Apply(e)
			lock.Unlock()
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	err := console.Show(ctx, console.Options{
		Run: s.run, Board: s.board, Lock: &lock, Changed: changed,
		In: s.opts.In, Out: s.opts.Out, Environ: s.opts.Environ, Reveal: s.opts.Reveal, Simulated: s.opts.Simulated,
	})
	if err != nil {
		err = fmt.Errorf("the console stopped, so slipway detached from the run: %w", err)
		s.detach(ctx)
	}
	<-drained
	for _, line := range output {
		s.out.Verbatim(line)
	}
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
