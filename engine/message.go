package engine

import (
	"context"
	"path/filepath"

	"github.com/slipway/slipway/internal/stamp"
	"github.com/slipway/slipway/internal/stepkind"
)

// newStamp returns the run's message and its source, as tags and the journal may hold them. A run
// with no message stamps nothing, and so needs no permission to.
func (r *Run) newStamp(ctx context.Context) stamp.Revision {
	if r.req.Message == "" {
		return stamp.Revision{}
	}
	var commit, ciRun string
	if !stepkind.OfVerb(r.req.Verb).Locks {
		commit, ciRun = stamp.Source(ctx, r.manifestDir())
	}
	secrets := r.secrets()
	safe := func(text string) string { return stamp.Value(secrets.Hide(text)) }
	return stamp.Revision{Message: safe(r.req.Message), Commit: safe(commit), CIRun: safe(ciRun)}
}

// manifestDir is empty if no file gives the steps.
func (r *Run) manifestDir() string {
	if len(r.manifest.Steps) == 0 || r.manifest.Steps[0].At.File == "" {
		return ""
	}
	dir := filepath.Dir(r.manifest.Steps[0].At.File)
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(r.req.Origin.Dir, dir)
}
