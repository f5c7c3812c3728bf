package ui

import (
	"io"
	"iter"
	"os"
	"strconv"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/printer"
)

// A PastRun is one row of [ListRuns].
type PastRun struct {
	Run     string
	Started time.Time
	Verb    event.Verb
	// State is a word such as "finished" or "interrupted".
	State string
	// User is the local user, and Callers are the ARNs that the run signed in as.
	User    string
	Callers []string
	Places  []event.Target
	// Environment is the one of the manifest's that the run was in, if any.
	Environment string
	// Dir is the folder where the run was started.
	Dir    string
	Events []event.Event
}

// ListRuns writes a table of runs that fits the terminal behind out, or has one line a run if there
// is none. It writes nothing if there are no runs, and keeps no run's events.
func ListRuns(out io.Writer, runs iter.Seq[PastRun]) error {
	w := printer.NewWriter(out)
	plain := newPlain(w, out, os.Environ())
	table := [][]string{{"RUN", "STARTED", "COMMAND", "ENVIRONMENT", "STATE", "EXIT", "VERDICTS", "IMAGES", "PLACE", "USER", "FOLDER"}}
	for run := range runs {
		run, b := board.Clean(run), &board.Board{}
		for _, e := range run.Events {
			b.Apply(e)
		}
		exit := "-"
		if b.Finished != nil {
			exit = strconv.Itoa(b.Finished.ExitCode)
		}
		table = append(table, []string{
			run.Run, run.Started.Local().Format("2006-01-02 15:04"), string(run.Verb), run.Environment, run.State, exit,
			phrase.Facts(phrase.Verdicts(&plain.Theme, b), phrase.Some(b.Open(), "open")),
			printer.RunImages(b), printer.RunPlaces(run.Places), printer.RunUser(run.User, run.Callers), run.Dir,
		})
	}
	if len(table) > 1 {
		plain.Table(table)
	}
	return lost("output", w)
}
