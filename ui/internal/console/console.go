// Package console is the live, full-screen view of a run.
//
// It draws a board that somebody else keeps up to date. Update only routes; whatever may block, which
// is every command and query, runs in a tea.Cmd; and one table of keys drives the handling, the
// footer and the help.
package console

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
)

// A Run takes the operator's commands and queries.
type Run interface {
	Do(context.Context, event.Command) error
	Ask(context.Context, event.Query) (event.Answer, error)
}

// Options say what to show, and where.
type Options struct {
	Run Run
	// Board is read only under Lock, which is never held during I/O. Changed receives after the board
	// has changed, and is closed when the run has ended.
	Board   *board.Board
	Lock    sync.Locker
	Changed <-chan struct{}

	In                io.Reader
	Out               io.Writer
	Environ           []string
	Reveal, Simulated bool
}

func (o *Options) getenv(name string) (value string) {
	for _, entry := range o.Environ {
		if v, ok := strings.CutPrefix(entry, name+"="); ok {
			value = v
		}
	}
	return value
}

// Show runs the console until Changed is closed. It returns sooner if the operator insists on
// leaving, or with an error if the terminal fails or the console panics. The terminal is restored
// in every case.
func Show(ctx context.Context, opts Options) error {
	// The console outlives its caller's context: it is the run's end that ends it.
	alive, die := context.WithCancelCause(context.WithoutCancel(ctx))
	defer die(nil)

	// The size is that of the terminal if there is one to ask.
	width, _ := strconv.Atoi(opts.getenv("COLUMNS"))
	height, _ := strconv.Atoi(opts.getenv("LINES"))
	_, err := tea.NewProgram(newModel(alive, opts),
		tea.WithContext(alive), tea.WithoutSignalHandler(), tea.WithEnvironment(opts.Environ),
		tea.WithInput(opts.In), tea.WithOutput(watch(opts.Out, die)),
		tea.WithWindowSize(cmp.Or(width, 80), cmp.Or(height, 24)), tea.WithFPS(framesPerSecond),
	).Run()
	return cmp.Or(context.Cause(alive), err)
}

// watch reports a failed write, which Bubble Tea keeps to itself until the program ends.
func watch(out io.Writer, failed func(error)) io.Writer {
	w := watchedWriter{out, failed}
	if file, ok := out.(term.File); ok {
		return watchedFile{file, w}
	}
	return w
}

type watchedWriter struct {
	out    io.Writer
	failed func(error)
}

func (w watchedWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	if err != nil {
		w.failed(err)
	}
	return n, err
}

// A watchedFile can still be recognised as a terminal.
type watchedFile struct {
	term.File
	writer watchedWriter
}

func (f watchedFile) Write(p []byte) (int, error) { return f.writer.Write(p) }
