package engine

import (
	"fmt"

	"github.com/slipway/slipway/internal/journal"
)

// checkEnvironment refuses to resume or undo a run in another environment than its own. past may be
// nil. Where the run or the files have none, the checks of each step's place decide.
func (r *Run) checkEnvironment(past *journal.Run) error {
	if past == nil || past.CouldBeIn(r.manifest.Environment) {
		return nil
	}
	return fmt.Errorf("run %s was in the environment %s, not in %s; leave out -e", past.Run, past.Environment, r.manifest.Environment)
}
