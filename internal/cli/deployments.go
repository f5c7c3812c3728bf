package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
)

func (a *app) deployments() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "deployments STEP",
		GroupID: groupOperate,
		Short:   "List a service's deployments: what changed, and who registered it",
		Long: `List a service's deployments, newest first, from ECS's own record of the last 90 days: when each
began, how long it took, its revision, images and outcome, what it changed, and who registered the
revision and with what message.`,
		Example: `  slipway deployments backend
  slipway deployments --cluster prod web --limit 5 -o json`,
	}
	s := a.command(cmd, event.VerbDeployments)
	s.addPrintedTo(cmd)
	s.addFiles(cmd)
	cmd.Flags().IntVar(&s.req.Limit, "limit", engine.DefaultLimit, "list at most `N` deployments")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if s.req.Limit < 1 {
			return fmt.Errorf("--limit %d would list nothing: give 1 or more, as in --limit 5", s.req.Limit)
		}
		return nil
	}
	return cmd
}
