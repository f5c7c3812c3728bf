package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine/event"
)

func (a *app) scale() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "scale STEP[=N]...",
		GroupID: groupOperate,
		Short:   "Set a service's desired count or autoscaling bounds, and wait for it",
		Long: `Set a service's desired count, and wait until that many tasks run. --min and --max first move the
bounds of its autoscaling. With them N may be left out: a count outside the range is moved into it.`,
		Example: `  slipway scale backend=6 worker=0
  slipway scale --cluster prod web=12 --yes
  slipway scale api --min 10 --max 40`,
	}
	s := a.command(cmd, event.VerbScale)
	s.addWriting(cmd)
	s.addPolicies(cmd)
	cmd.Flags().Func("min", "move the autoscaling minimum to `N`", setBound(&s.req.Min))
	cmd.Flags().Func("max", "move the autoscaling maximum to `N`", setBound(&s.req.Max))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s.req.Counts, s.req.Steps = map[string]int32{}, nil
		bounded := s.req.Min != nil || s.req.Max != nil
		for _, arg := range args {
			name, number, counted := strings.Cut(arg, "=")
			s.req.Steps = append(s.req.Steps, name)
			if !counted && bounded {
				continue
			}
			count, err := strconv.ParseUint(number, 10, 31)
			if _, twice := s.req.Counts[name]; err != nil || twice {
				return fmt.Errorf("%q: give each step once, as STEP=N with a count of 0 or more, or as STEP with --min or --max", arg)
			}
			s.req.Counts[name] = int32(count)
		}
		return a.run(cmd.Context(), s)
	}
	return cmd
}

func setBound(bound **int32) func(string) error {
	return func(number string) error {
		count, err := strconv.ParseUint(number, 10, 31)
		if err != nil {
			return errors.New("give a count of 0 or more")
		}
		*bound = new(int32(count))
		return nil
	}
}
