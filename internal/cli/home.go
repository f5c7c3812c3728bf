package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/internal/cli/homehost"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/ui"
)

// addHome has the root command, given no other, open the home screen.
func (a *app) addHome(root *cobra.Command) {
	var (
		from             source
		readOnly, reveal bool
	)
	root.Flags().SortFlags = false
	shared := pflag.NewFlagSet("source", pflag.ContinueOnError)
	shared.SortFlags = false
	from.addLocation(shared)
	from.addValues(shared)
	shared.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "image" { // an image is chosen on the screen
			root.Flags().AddFlag(flag)
		}
	})
	from.addEnvironment(root, "use the manifest's environment `NAME` (default $SLIPWAY_ENVIRONMENT)")
	_ = root.MarkFlagFilename("file", "yaml", "yml", "json", "jsonnet")
	root.Flags().BoolVar(&readOnly, "read-only", false, "remove every key that writes")
	root.Flags().BoolVar(&reveal, "reveal", false, "show container environment values, which are masked by default")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if !canDraw() || os.Getenv("CI") != "" {
			return cmd.Help()
		}
		dir, err := stateDir()
		if err != nil {
			return err
		}
		loading, err := from.options(nil)
		if err != nil {
			return err
		}
		if !loading.ReadsFiles() && loading.Environment != "" {
			return errors.New("-e chooses one of a manifest's environments, and with --cluster no manifest is read; name one with -f, or leave -e out")
		}
		loading.Open = new(pipeCache).open
		opts := from.hostOptions(loading, a.access(), dir)
		opts.ReadOnly, opts.Examples = readOnly, a.files
		a.showHome(cmd.Context(), opts, reveal)
		return nil
	}
}

// hostOptions has each run that the home screen starts journaled with the flags that would start it here.
func (s *source) hostOptions(loading config.Options, reach access.Options, stateDir string) homehost.Options {
	return homehost.Options{Source: loading, Access: reach, StateDir: stateDir, Origin: func(opts config.Options) engine.Origin {
		run := source{opts: opts}
		if opts.ReadsFiles() {
			run.vars, run.extStr, run.extCode = s.vars, s.extStr, s.extCode
		}
		return run.origin()
	}}
}

// demoHome opens the home screen on the simulated account.
func (a *app) demoHome(ctx context.Context, shown *output) error {
	if printed := shown.format != "" && shown.format != ui.Console; printed || !canDraw() {
		return errors.New("the home screen needs a terminal; `slipway demo` works without one, and `slipway sandbox home` serves the same account")
	}
	if shown.eventsPath != "" || shown.summary != "" {
		return errors.New("the home screen is no single run, so it takes neither --events nor --summary")
	}
	a.showHome(ctx, homehost.Options{Access: a.access(), Examples: a.files, OnlyDemo: true}, shown.reveal)
	return nil
}

func (a *app) showHome(ctx context.Context, opts homehost.Options, reveal bool) {
	signals := catchSignals(ctx, false)
	defer signals.release()
	h := homehost.New(signals.interrupted, opts)
	signals.yieldTo(h)
	var err error
	a.exitCode, err = ui.Home(signals.interrupted, ui.Options{
		Host: h, In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Reveal: reveal, Simulated: opts.OnlyDemo,
	})
	if err != nil {
		complain(err)
	}
}

// hostWatch gives the console of a watch its Host, and returns the engine for the watch to start on.
func (s *session) hostWatch(signals *signalHandler, loading config.Options, reach access.Options, stateDir string) (*engine.Engine, error) {
	opts := s.hostOptions(loading, reach, stateDir)
	opts.ReadOnly, opts.Examples = s.req.ReadOnly, s.examples
	h := homehost.New(signals.interrupted, opts)
	if prompt := h.SignIn(signals.starting, h.First()); prompt != nil {
		prompt.SetStdin(os.Stdin)
		prompt.SetStdout(os.Stdout)
		if err := prompt.Run(); err != nil {
			return nil, err
		}
	}
	s.shown.Host = h
	return h.Engine(), nil
}
