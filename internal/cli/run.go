package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine/event"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run STEP -- COMMAND...",
		GroupID: groupOperate,
		Short:   "Run a command in a new task, on a service's revision and network",
		Long: `Run a command in a new task, on the revision that a service serves and on its network, and show the
output. The command takes the place of the container's own, and gets no shell and no input. slipway
exits 0 if the container does, and 1 if it exits with any other code.`,
		Example: `  slipway run backend -- bin/rails db:migrate:status
  slipway run --cluster prod web -c app --yes -- sh -c 'bin/reindex && bin/warm'`,
	}
	s := a.command(cmd, event.VerbRun)
	cmd.Flags().StringVarP(&s.req.Container, "container", "c", "", "the container `NAME`, if the service has several")
	s.addWriting(cmd)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; the command and its own flags go after --: see `slipway run --help`", err)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch dash := cmd.ArgsLenAtDash(); {
		case dash < 0:
			return errors.New("the command goes after --, as in `slipway run STEP -- bin/migrate --status`")
		case dash != 1:
			return errors.New("name one service before --, as in `slipway run STEP -- bin/migrate --status`")
		}
		if err := s.checkLiveRevisionFlags(cmd); err != nil {
			return err
		}
		s.req.Steps, s.req.Command = args[:1:1], args[1:]
		return a.run(cmd.Context(), s)
	}
	return cmd
}

// checkLiveRevisionFlags checks the flags of a command that starts from the revision which a service runs.
func (s *session) checkLiveRevisionFlags(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("container") && strings.TrimSpace(s.req.Container) == "":
		return errors.New("--container is empty: give a container's name, or leave the flag out")
	case len(s.opts.Images) > 0:
		return fmt.Errorf("%s uses the images that the service runs: leave --image out, or deploy that image first", cmd.Name())
	}
	return nil
}
