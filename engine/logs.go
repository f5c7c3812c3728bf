package engine

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/interleave"
)

// grepWindow is how far back a pattern is looked for by default: every line has to be fetched.
const grepWindow = time.Hour

// shapeLogs adds to the job what only a logs run has.
func (r *Run) shapeLogs() error {
	q := r.req
	if q.Tail < 0 {
		return errors.New("--tail takes a number of lines, 1 or more")
	}
	r.job.Tail, r.job.Lines = q.Tail, interleave.NewGroup(q.Tail)
	if q.Grep == "" {
		return nil
	}
	pattern, err := regexp.Compile(q.Grep)
	if err != nil {
		return fmt.Errorf(`--grep: %w; put a \ before a character to look for it as it is`, err)
	}
	// Matching what is shown, and nothing else, keeps a pattern from testing guesses at a masked value.
	r.job.Match = func(line string) bool { return pattern.MatchString(r.stream.ScrubLogLine(line)) }
	if q.Since == 0 {
		r.job.Since = grepWindow
		r.stream.Send(&event.Note{Text: "--grep looks through the last hour; --since sets another time."})
	}
	return nil
}
