// Package console puts a stack of screens on a terminal.
//
// It draws boards that a feed keeps up to date. Update only routes; whatever may block, which is
// every command and query, runs in a tea.Cmd; and the top screen's bindings drive the handling of
// keys, the footer and the help.
package console

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"

	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/screen"
)

// Options say what to show, and where.
type Options struct {
	// Root makes the first screen, and Feeds hold the boards that the screens draw.
	Root  func(screen.Console) screen.Root
	Feeds *feed.Set
	// ReadOnly withdraws every key that writes.
	ReadOnly bool

	In      io.Reader
	Out     io.Writer
	Environ []string
}

func (o *Options) getenv(name string) (value string) {
	for _, entry := range o.Environ {
		if v, ok := strings.CutPrefix(entry, name+"="); ok {
			value = v
		}
	}
	return value
}

// Show runs the console until its root screen ends it. It returns sooner, with an error,
// if the terminal fails or the console panics. The terminal is restored
// in every case.
func Show(ctx context.Context, opts Options) error {
	// The console outlives its caller's context: it is its runs' end that ends it.
	alive, die := context.WithCancelCause(context.WithoutCancel(ctx))
	defer die(nil)

	// The size is that of the terminal if there is one to ask.
	width, _ := strconv.Atoi(opts.getenv("COLUMNS"))
	height, _ := strconv.Atoi(opts.getenv("LINES"))
	_, err := tea.NewProgram(guarded{newModel(alive, opts), die},
		tea.WithContext(alive), tea.WithoutSignalHandler(), tea.WithEnvironment(opts.Environ),
		tea.WithInput(opts.In), tea.WithOutput(watch(opts.Out, die)),
		tea.WithWindowSize(cmp.Or(width, 80), cmp.Or(height, 24)), tea.WithFPS(framesPerSecond),
	).Run()
	return cmp.Or(context.Cause(alive), err)
}

// A guarded model turns a panic, its own or a command's, into the error that ends the program. Bubble
// Tea would catch it too, but print it to the process's own standard error and keep the cause.
type guarded struct {
	tea.Model
	die func(error)
}

func (g guarded) Update(msg tea.Msg) (next tea.Model, cmd tea.Cmd) {
	defer g.catch()
	next = g
	_, cmd = g.Model.Update(msg)
	return next, g.guard(cmd)
}

func (g guarded) guard(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() tea.Msg {
		defer g.catch()
		msg := cmd()
		if batch, ok := msg.(tea.BatchMsg); ok {
			for i := range batch {
				batch[i] = g.guard(batch[i])
			}
		}
		return msg
	}
}

func (g guarded) catch() {
	if fault := recover(); fault != nil {
		g.die(fmt.Errorf("panic: %v\n%s", fault, debug.Stack()))
	}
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
