package homehost

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/muesli/cancelreader"

	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/text"
)

// interruptLag covers an interrupt that is noticed just after the program that it ended.
const interruptLag = time.Second

// OwnsInterrupts reports whether Ctrl+C is meant for a prompt, a shell or a port forward, and so must
// not end the console.
func (h *Host) OwnsInterrupts() bool {
	ended := h.lastEnded.Load()
	justEnded := ended != nil && time.Since(*ended) < interruptLag
	return h.running.Load() > 0 || justEnded
}

// newProgram returns one that owns the interrupts while it runs.
func (h *Host) newProgram(run func(terminal) error) host.Program {
	return &program{run: func(t terminal) error {
		h.running.Add(1)
		defer func() {
			h.lastEnded.Store(new(time.Now()))
			h.running.Add(-1)
		}()
		return run(t)
	}}
}

// A program implements host.Program.
type program struct {
	terminal terminal
	run      func(terminal) error
}

func (p *program) Run() error           { return p.run(p.terminal) }
func (p *program) SetStdin(r io.Reader) { p.terminal.in = r }

// SetStdout sees through the console's wrapping: the plugin takes the terminal's size from its output.
func (p *program) SetStdout(w io.Writer) {
	if file, ok := w.(term.File); ok && file.Fd() == os.Stdout.Fd() {
		w = os.Stdout
	}
	p.terminal.out = w
}

// SetStderr does nothing: all output goes to the terminal, wherever the process's errors do.
func (*program) SetStderr(io.Writer) {}

// A terminal is the operator's, while the console has let go of it.
type terminal struct {
	in  io.Reader
	out io.Writer
}

// tell prints a message of slipway's own. Like all lines here, it ends with a carriage return, so
// that it does not depend on the terminal's mode.
func (t terminal) tell(message string) {
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprint(t.out, "slipway: "+text.Clean(line)+"\r\n")
	}
}

// pause keeps what has been printed in sight until the operator has read it.
func (t terminal) pause(ctx context.Context) {
	_, _ = t.ask(ctx, "Press enter to go back to slipway. ") // however it ends, the console is next
}

// ask reads one line and no more, so that later keys reach the console. On a real terminal, Ctrl+C
// and the end of ctx cut it short.
func (t terminal) ask(ctx context.Context, prompt string) (string, error) {
	if t.in == nil || ctx.Err() != nil {
		return "", io.EOF
	}
	in := t.in
	if file, ok := in.(term.File); ok && term.IsTerminal(file.Fd()) {
		reader, err := cancelreader.NewReader(in)
		if err != nil {
			return "", err
		}
		defer reader.Close()
		ctx, release := signal.NotifyContext(ctx, os.Interrupt)
		defer release()
		defer context.AfterFunc(ctx, func() { reader.Cancel() })()
		in = reader
	}
	fmt.Fprint(t.out, prompt)
	var line []byte
	for key := make([]byte, 1); ; line = append(line, key[0]) {
		if _, err := io.ReadFull(in, key); err != nil {
			fmt.Fprint(t.out, "\r\n")
			return "", err
		}
		if key[0] == '\n' || key[0] == '\r' {
			return string(line), nil
		}
	}
}
