package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine/event"
)

func (a *app) logs() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs STEP...",
		GroupID: groupOperate,
		Short:   "Print the logs of services, merged by time across their tasks",
		Long: `Print the logs of one or more services, merged by time across their tasks. Without --since, --tail
or --grep, it starts with the last 100 lines of each container.`,
		Example: `  slipway logs backend --since 1h
  slipway logs backend worker --tail 50 --follow
  slipway logs --cluster prod web --grep '(?i)error|timeout'`,
	}
	s := a.command(cmd, event.VerbLogs)
	s.addPrintedTo(cmd)
	cmd.Flags().BoolVar(&s.req.Follow, "follow", false, "keep printing new lines until interrupted")
	cmd.Flags().DurationVar(&s.req.Since, "since", 0, "start `DURATION` ago")
	cmd.Flags().IntVar(&s.req.Tail, "tail", 0, "start with the last `N` lines in all, counted after --grep")
	cmd.Flags().StringVar(&s.req.Grep, "grep", "", "print only lines that match the regular expression `PATTERN`; implies --since 1h")
	cmd.Flags().StringVarP(&s.req.Container, "container", "c", "", "print only the lines of container `NAME`")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("tail") && s.req.Tail == 0 {
			return errors.New("--tail takes a number of lines, 1 or more; for new lines only, use --follow --since 1s")
		}
		return nil
	}
	return cmd
}
