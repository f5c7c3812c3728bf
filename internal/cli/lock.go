package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
)

func (a *app) lock() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lock [STEP...] -m WHY",
		GroupID: groupOperate,
		Short:   "Keep deploys off some services, or off a whole cluster",
		Long: `Lock the services named or, with none, their whole cluster. slipway then refuses to deploy or restart
them, or to change their variables, on any machine. rollback, abort and scale still work. A lock is
kept in tags, and binds no other tool.`,
		Example: `  slipway lock web -m "incident 4711" --for 2h
  slipway lock --cluster prod -m "holiday freeze"`,
	}
	s := a.command(cmd, event.VerbLock)
	cmd.Flags().StringVarP(&s.req.Message, "message", "m", "", "the reason, as `TEXT` that whoever is refused will read; required")
	cmd.Flags().DurationVar(&s.req.LockFor, "for", 0, "end the lock after `DURATION` (default: when it is unlocked)")
	s.addWriting(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("for") && s.req.LockFor == 0 {
			return errors.New("--for needs a length such as 2h; leave it out for a lock with no end")
		}
		return nil
	}
	return cmd
}

func (a *app) unlock() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unlock [STEP...]",
		GroupID: groupOperate,
		Short:   "Lift the lock of some services, or of a whole cluster",
		Long: `Lift the locks of the services named or, with none, that of their cluster, whoever set them. Neither
lifts the other, and the plan says which locks still hold.`,
		Example: `  slipway unlock web
  slipway unlock --cluster prod --yes`,
	}
	a.command(cmd, event.VerbUnlock).addWriting(cmd)
	return cmd
}

// addYielding defines the flags of a command that gives way to locks and to other rollouts.
func (s *session) addYielding(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.req.IgnoreLock, "ignore-lock", false, "roll a service even if it is locked")
	addChoice(cmd, &s.req.IfBusy, "if-busy", "", "what to do while another rollout is under way (default replace)",
		engine.BusyReplace, engine.BusyWait, engine.BusyRefuse)
}

// addMessage defines the flag of a command that can register a revision.
func (s *session) addMessage(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&s.req.Message, "message", "m", "", "keep `TEXT`, the git commit and the CI run's address on each new revision")
}
