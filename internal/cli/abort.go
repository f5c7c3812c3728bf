package cli

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine/event"
)

func (a *app) abort() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "abort STEP...",
		GroupID: groupOperate,
		Short:   "Stop anybody's rollout, and have ECS roll it back",
		Long: `Stop the rollout that is under way, whoever started it, and wait until the earlier revision serves.
It stops only the deployment that its plan shows. If that completes first, abort fails and leaves
it: use rollback.`,
		Example: `  slipway abort backend
  slipway abort --cluster prod web --yes`,
	}
	s := a.command(cmd, event.VerbAbort)
	s.addWriting(cmd)
	s.addPolicies(cmd)
	return cmd
}
