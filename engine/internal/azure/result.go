package azure

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/azure/merge"
	"github.com/slipway/slipway/engine/internal/step"
)

// warnOfSurprises names what a write replaced that the plan did not show.
func (c *convergence) warnOfSurprises(changes []event.Change) {
	warn := func(warning string) {
		if !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
	if c.idle {
		warn(c.id.Label() + " had nothing to do in the plan, but has changed since and was written")
	}
	shown := map[string]*string{}
	for _, change := range c.changes {
		shown[change.Path] = change.From
	}
	for _, change := range changes {
		if from := shown[change.Path]; change.From != nil && (from == nil || *from != *change.From) {
			warn(fmt.Sprintf("%s had become %s since the plan, and was overwritten", change.Path, *change.From))
		}
	}
}

// result reports the try. final is nil unless the goal was reached.
func (c *convergence) result(final *merge.Result) step.Result {
	result := step.Result{Warnings: c.warnings}
	wrote := c.memo.sent.possibly()
	if final == nil {
		if wrote {
			result.Lasting = c.id.Label() + " may hold the write that was sent"
		}
		return result
	}
	result.Verdict, result.Warnings = event.Unchanged, append(result.Warnings, final.Left...)
	if wrote || c.undoes != "" {
		done := c.memo
		done.sent = landed
		c.remember(done)
	}
	if !wrote {
		return result
	}
	result.Verdict, result.Lasting = event.Succeeded, c.id.Label()+" was changed"
	if !c.existed {
		result.Lasting = c.id.Label() + " was created"
	}
	result.Detail = c.wrote + " in " + merge.Count(max(c.writes, 1), "write")
	if c.wrote == "" {
		result.Detail = "the interrupted write had landed"
	} else if c.undoes != "" {
		result.Detail = "put back " + result.Detail
	}
	if step.Aborted(c.env) {
		result.Warnings = append(result.Warnings, "the abort came too late: Azure cannot cancel a write, and this one landed")
	}
	return result
}
