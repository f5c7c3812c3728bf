package ui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/console"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/home"
	"github.com/slipway/slipway/ui/internal/printer"
	"github.com/slipway/slipway/ui/internal/runview"
	"github.com/slipway/slipway/ui/internal/screen"
)

// console shows a run on the terminal, and leaves its summary in the scrollback, after the whole
// output of a one-off command.
func (s *session) console(ctx context.Context) error {
	// The board keeps only the latest lines of a command's output.
	var output []string
	keepsOutput := s.board.Verb == event.VerbRun
	feeds, readOnly := feed.NewSet(), s.board.ReadOnly
	run := feeds.Follow(s.run, s.stream, s.board, func(e event.Event) event.Event {
		e = s.record(e)
		if line, ok := e.(*event.Log); ok && keepsOutput {
			output = append(output, line.Text)
		}
		return e
	})
	err := showConsole(ctx, s.opts, feeds, readOnly, func(env runview.Env) screen.Root { return runview.NewBoard(env, run) })
	if err != nil {
		s.detach(ctx)
	}
	<-run.Done()
	for _, line := range output {
		s.out.Verbatim(line)
	}
	s.plain(s.out, s.opts.Out).Summary()
	return err
}

// watch shows a watch on the home screen, and leaves its summary after those of the runs started there.
func (s *session) watch(ctx context.Context) error {
	feeds, readOnly := feed.NewSet(), s.board.ReadOnly
	first := feeds.Follow(s.run, s.stream, s.board, s.record)
	_, err := showHome(ctx, s.opts, home.Options{Feeds: feeds, Watch: first}, readOnly)
	s.plain(s.out, s.opts.Out).Summary()
	return err
}

// Home shows the home screen of opts.Host until the operator leaves it or ctx ends, and then the
// summaries of the runs that were started there. The exit code is that of their verdicts together.
// It is for the slipway command: no other program can make a Host.
func Home(ctx context.Context, opts Options) (exitCode int, err error) {
	if opts.Host == nil {
		return event.ExitRefused, errors.New("the home screen needs a Host")
	}
	if opts.Environ == nil {
		opts.Environ = os.Environ()
	}
	return showHome(ctx, opts, home.Options{Feeds: feed.NewSet()}, opts.Host.ReadOnly())
}

func showHome(ctx context.Context, opts Options, given home.Options, readOnly bool) (exitCode int, err error) {
	given.Log = &home.Log{Summarize: func(b *board.Board, simulated bool) string { return summarize(opts, b, simulated) }}
	if given.Host = opts.Host; opts.Host != nil {
		given.Interrupted = ctx.Done()
	}
	err = showConsole(ctx, opts, given.Feeds, readOnly, func(env runview.Env) screen.Root {
		given.Env = env
		return home.New(given)
	})
	summaries, exitCode := given.Log.Close()
	out := printer.NewWriter(opts.Out)
	out.Print(strings.Join(summaries, "\n"))
	return exitCode, errors.Join(err, lost("output", out))
}

// summarize words a run that the home screen started, under a line that says which it was.
func summarize(opts Options, b *board.Board, simulated bool) string {
	var summary strings.Builder
	p := newPlain(printer.NewWriter(&summary), opts.Out, opts.Environ)
	p.Err, p.Board, p.Simulated = p.Out, b, simulated || opts.Simulated
	p.Heading()
	p.Summary()
	return summary.String()
}

func showConsole(ctx context.Context, opts Options, feeds *feed.Set, readOnly bool, root func(runview.Env) screen.Root) error {
	err := console.Show(ctx, console.Options{
		Root: func(c screen.Console) screen.Root {
			return root(runview.Env{Console: c, Values: runview.NewValues(opts.Reveal), ReadOnly: readOnly, Simulated: opts.Simulated})
		},
		Feeds: feeds, ReadOnly: readOnly, In: opts.In, Out: opts.Out, Environ: opts.Environ,
	})
	if err != nil {
		return fmt.Errorf("the console stopped, so slipway detached from the run: %w", err)
	}
	return nil
}
