package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/config"
)

// addEnvironment defines -e. A journal keeps the environment that a run was in, and not the flag.
func (s *source) addEnvironment(cmd *cobra.Command, usage string) {
	cmd.Flags().VarP(environmentFlag{s}, "environment", "e", usage)
	_ = cmd.RegisterFlagCompletionFunc("environment", s.completeEnvironments)
}

// An environmentFlag keeps its complaints for later, since pflag would echo the value: to docker, -e
// takes a variable, which may be a secret.
type environmentFlag struct{ source *source }

func (f environmentFlag) String() string { return f.source.opts.Environment }
func (environmentFlag) Type() string     { return "string" }

func (f environmentFlag) Set(name string) error {
	switch earlier := f.source.opts.Environment; {
	case name == "": // a script's empty variable must not leave the choice to SLIPWAY_ENVIRONMENT
		f.source.environmentErr = errors.New("-e is empty; give it the name of an environment, or leave it out")
	case earlier != "" && earlier != name:
		f.source.environmentErr = errors.New("-e is given twice, and a run is in one environment; remove one")
	}
	f.source.opts.Environment = name
	return nil
}

// defaultEnvironment is the one to use without -e.
func (s *source) defaultEnvironment() string {
	if s.earlier != nil {
		return s.earlier.Environment
	}
	return os.Getenv("SLIPWAY_ENVIRONMENT")
}

func (s *source) completeEnvironments(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names, _ := config.Environments(s.opts)
	return names, cobra.ShellCompDirectiveNoFileComp
}
