package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/doctor"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/ui"
)

func (a *app) doctor() *cobra.Command {
	var (
		from   source
		out    output
		policy bool
	)
	cmd := &cobra.Command{
		Use:     "doctor [STEP...]",
		GroupID: groupStart,
		Short:   "Show who you are, and which features your role allows",
		Long: `Show who you are wherever the steps act, and try each read that they use. It writes nothing, so
write permissions are not tested. It exits 1 if a read that deploying needs is denied or fails.
It works with a manifest, with --cluster, and with neither.`,
		Example: `  slipway doctor
  slipway doctor --cluster prod --profile ci
  slipway doctor --policy > policy.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := out.open(); err != nil {
				return err
			}
			files, err := from.options(args)
			opts := doctor.Options{Access: a.access(), Config: files, NoManifest: nothingToLoad(files)}
			switch {
			case err != nil:
			case policy:
				a.exitCode, err = printPolicy(cmd.Context(), opts)
			default:
				a.exitCode, err = printReport(cmd.Context(), opts, out.format)
			}
			if err != nil && !policy && out.format == ui.JSON {
				a.exitCode, err = out.refuse(cmd.Context(), err), nil
			}
			return err
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&policy, "policy", false, "print the IAM policy that the steps need, as JSON")
	from.addTo(cmd)
	out.addPrintedTo(cmd)
	return cmd
}

// nothingToLoad reports whether neither the command line nor the working directory gives steps.
func nothingToLoad(opts config.Options) bool {
	if opts.Cluster != "" || len(opts.Files)+len(opts.Services)+len(opts.Images) > 0 {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(spec.ManifestFiles, spec.EcspressoFiles), func(name string) bool {
		_, err := os.Lstat(name)
		return !errors.Is(err, fs.ErrNotExist)
	})
}

func printPolicy(ctx context.Context, opts doctor.Options) (exitCode int, err error) {
	policy, err := doctor.NeededPolicy(ctx, opts)
	if err != nil {
		return 0, err
	}
	for _, note := range policy.Notes {
		fmt.Fprintln(os.Stderr, "note:", note)
	}
	if policy.Incomplete {
		exitCode = event.ExitFailed
	}
	return exitCode, printOut(policy.Document)
}

func printReport(ctx context.Context, opts doctor.Options, format ui.Format) (exitCode int, err error) {
	report, err := doctor.Check(ctx, opts)
	if err != nil {
		return 0, err
	}
	if len(report.Problems()) > 0 {
		exitCode = event.ExitFailed
	}
	if format != ui.JSON {
		return exitCode, printOut(report.String())
	}
	lines, err := reportLines(report, exitCode)
	if err != nil {
		return 0, err
	}
	return exitCode, printOut(lines)
}

// reportLines returns a JSON line for each place, and then the event that ends every command.
func reportLines(report doctor.Report, exitCode int) (string, error) {
	finished := &event.RunFinished{ExitCode: exitCode, Problems: report.Problems()}
	head := finished.Head()
	head.Run, head.Time = journal.NewID(), time.Now().UTC()
	var lines strings.Builder
	for _, place := range report.Places {
		if err := json.NewEncoder(&lines).Encode(struct {
			Type string    `json:"type"`
			Time time.Time `json:"time"`
			Run  string    `json:"run"`
			doctor.Place
		}{"access", head.Time, head.Run, place}); err != nil {
			return "", err
		}
	}
	last, err := event.Marshal(finished)
	return lines.String() + string(last) + "\n", err
}
