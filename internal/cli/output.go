package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/ui"
)

// An output is the flags that say how a run is shown.
type output struct {
	format              ui.Format
	eventsPath, summary string
	reveal              bool
	// drawable says that the command has a console.
	drawable bool

	shown  ui.Options
	stdout *checkedFile
	// lost says that some output could not be written.
	lost  bool
	files []*os.File
}

// addDrawnTo defines the flags of a command that has a console.
func (o *output) addDrawnTo(cmd *cobra.Command) {
	o.drawable = true
	addChoice(cmd, &o.format, "output", "o", "how to show the run (default: console on a terminal, else plain)", ui.Console, ui.Plain, ui.JSON)
	o.addFiles(cmd)
}

// addPrintedTo defines the flags of a command that only prints.
func (o *output) addPrintedTo(cmd *cobra.Command) {
	addChoice(cmd, &o.format, "output", "o", "how to print (console prints as plain does)", ui.Console, ui.Plain, ui.JSON)
}

func (o *output) addFiles(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.eventsPath, "events", "", "also write the events to `PATH`, as JSON lines")
	cmd.Flags().StringVar(&o.summary, "summary", "", "also append a Markdown summary to `PATH`")
}

func (o *output) addReveal(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.reveal, "reveal", false, "show container environment values, which are masked by default")
}

// open settles the format and opens the files, so that a bad path is refused before any write.
func (o *output) open() error {
	switch {
	case o.format == ui.Console && o.drawable && !canDraw():
		return errors.New("the console needs a terminal; use -o plain or -o json")
	case o.format == "" && o.drawable && canDraw():
		o.format = ui.Console
	case o.format == "" || o.format == ui.Console && !o.drawable:
		o.format = ui.Plain
	}
	o.shown.Format, o.shown.Reveal = o.format, o.reveal
	o.stdout = newStdout()
	o.shown.In, o.shown.Out, o.shown.Err = os.Stdin, o.stdout, os.Stderr
	// GitHub gives each step one summary file, which earlier commands may have written to.
	return errors.Join(
		o.openFile("--events", o.eventsPath, os.O_TRUNC, &o.shown.Events),
		o.openFile("--summary", o.summary, os.O_APPEND, &o.shown.Summary),
	)
}

func (o *output) openFile(flag, path string, mode int, into *io.Writer) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	*into, o.files = file, append(o.files, file)
	return nil
}

// show presents a run to its end, closes the files, and returns the run's exit code. An output that
// cannot be written is reported. It changes the code only of a command that does nothing but print.
func (o *output) show(ctx context.Context, run ui.Run) int {
	exitCode, err := ui.Show(ctx, run, o.shown)
	for _, file := range o.files {
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		complain(err)
	}
	o.lost = err != nil || o.stdout.err != nil
	if o.lost && !o.drawable {
		return cmp.Or(exitCode, exitOutputLost)
	}
	return exitCode
}

// refuse presents an error as a run that was refused, so that scripts and summaries see it too.
func (o *output) refuse(ctx context.Context, err error) int {
	if o.shown.Format == ui.Console {
		o.shown.Format = ui.Plain
	}
	return o.show(ctx, syntheticRun(&event.RunFinished{ExitCode: event.ExitRefused, Problems: strings.Split(err.Error(), "\n")}))
}

// A recording is a run whose events are all known.
type recording chan event.Event

var errRecording = errors.New("this run is over")

func replay(events ...event.Event) recording {
	r := make(recording, len(events))
	for _, e := range events {
		r <- e
	}
	close(r)
	return r
}

// syntheticRun returns the recording of a run that the engine never started.
func syntheticRun(events ...event.Event) recording {
	id := journal.NewID()
	for _, e := range events {
		e.Head().Run, e.Head().Time = id, time.Now().UTC()
	}
	return replay(events...)
}

func (r recording) Events() <-chan event.Event { return r }

func (recording) Do(context.Context, event.Command) error { return errRecording }

func (recording) Ask(context.Context, event.Query) (event.Answer, error) {
	return event.Answer{}, errRecording
}
