package cli

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine/event"
)

func (a *app) stop() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stop STEP --task ID",
		GroupID: groupOperate,
		Short:   "Stop one task of a service, which ECS then replaces",
		Long: `Stop one task of a service, and wait until it has stopped. ECS starts another in its place. To replace
all tasks, with the new ones started first, use restart.`,
		Example: `  slipway stop worker --task 3f2a9c1b
  slipway stop --cluster prod web --task 3f2a9c1b --yes`,
	}
	s := a.command(cmd, event.VerbStop)
	cmd.Flags().StringVar(&s.req.Task, "task", "", "the task, by its `ID`, the start of that, or its ARN; required")
	s.addWriting(cmd)
	return cmd
}
