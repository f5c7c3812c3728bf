package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui"
)

func (a *app) history() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:     "history [RUN]",
		GroupID: groupRelease,
		Short:   "List past runs, or print one run's timeline and verdicts",
		Example: `  slipway history
  slipway history 20261225-093140 -o json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := openStore()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return listRuns(store, out.format)
			}
			past, err := store.Open(args[0])
			if err != nil {
				return err
			}
			if err := out.open(); err != nil {
				return err
			}
			if out.show(cmd.Context(), replay(timeline(past)...)); out.lost {
				a.exitCode = exitOutputLost
			}
			return nil
		},
	}
	out.addPrintedTo(cmd)
	return cmd
}

// timeline joins the parts of a run before and after each resume, and drops its confirmation prompts.
func timeline(past *journal.Run) []event.Event {
	var events []event.Event
	for i, e := range past.Events {
		switch e := e.(type) {
		case *event.ConfirmationNeeded:
			continue
		case *event.RunStarted:
			if i > 0 {
				events = append(events, &event.Note{Header: e.Header, Text: "the run was resumed"})
				continue
			}
		case *event.RunFinished:
			if e != past.Finished {
				continue
			}
		}
		events = append(events, e)
	}
	return events
}

// A listedRun is one row of the history, and one line of its JSON.
type listedRun struct {
	Type  string     `json:"type"`
	Time  time.Time  `json:"time"`
	Run   string     `json:"run"`
	Verb  event.Verb `json:"verb"`
	Dir   string     `json:"dir"`
	Steps []string   `json:"steps"`
	// State is "running", "interrupted" or "finished".
	State    string                `json:"state"`
	ExitCode *int                  `json:"exit_code"`
	Verdicts map[event.Verdict]int `json:"verdicts"`
}

func list(store journal.Store, past *journal.Run) listedRun {
	row := listedRun{
		Type: "run", Time: past.Time, Run: past.Run, Verb: past.Verb, Dir: past.Dir, Steps: past.Steps,
		State: "finished", Verdicts: map[event.Verdict]int{},
	}
	if past.Finished != nil {
		row.ExitCode = &past.Finished.ExitCode
	}
	switch {
	case past.Finished == nil && store.Active(past.Run):
		row.State = "running"
	case past.Interrupted():
		row.State = "interrupted"
	}
	last := map[string]event.Verdict{}
	for _, e := range past.Events {
		if finished, ok := e.(*event.StepFinished); ok {
			last[finished.Step] = finished.Verdict
		}
	}
	for _, verdict := range last {
		row.Verdicts[verdict]++
	}
	return row
}

// listRuns names a journal that it cannot read, and goes on.
func listRuns(store journal.Store, format ui.Format) error {
	var rows []listedRun
	for past, err := range store.All {
		if err != nil {
			complain(err)
		} else {
			rows = append(rows, list(store, past))
		}
	}
	if format == ui.JSON {
		lines := json.NewEncoder(os.Stdout)
		for _, row := range rows {
			if err := lines.Encode(row); err != nil {
				return err
			}
		}
		return nil
	}
	if len(rows) == 0 {
		fmt.Fprintln(os.Stderr, "There are no runs in", text.Clean(store.Dir))
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTARTED\tCOMMAND\tSTATE\tEXIT\tVERDICTS\tFOLDER")
	for _, row := range rows {
		cells := row.cells()
		for i, cell := range cells {
			cells[i] = text.Clean(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func (r listedRun) cells() []string {
	exit := "-"
	if r.ExitCode != nil {
		exit = strconv.Itoa(*r.ExitCode)
	}
	var counts []string
	open := len(r.Steps)
	for _, verdict := range slices.Sorted(maps.Keys(r.Verdicts)) {
		counts = append(counts, fmt.Sprintf("%d %s", r.Verdicts[verdict], verdict))
		open -= r.Verdicts[verdict]
	}
	if open > 0 {
		counts = append(counts, fmt.Sprintf("%d open", open))
	}
	return []string{r.Run, r.Time.Local().Format("2006-01-02 15:04"), string(r.Verb), r.State, exit, strings.Join(counts, ", "), r.Dir}
}
