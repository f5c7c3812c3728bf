package panes

import (
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Diff is a step's plan.
var Diff = &Pane{Name: "Diff", draw: plain(diff)}

func diff(in Input) []string {
	plan := in.Row.Plan
	if plan == nil {
		return in.aside("This step has no plan.")
	}
	sign, tone := phrase.Sign(plan.Action)
	lines := theme.Hang(in.Theme.Paint(tone, sign)+" ", in.Theme.Paint(theme.Strong, phrase.WithImages(in.Row, phrase.Intent(plan))), in.Width)
	lines = append(lines, phrase.PlanBody(in.Theme, plan, in.Revealed, in.Width)...)
	if target := phrase.Target(plan.Target); target != "" {
		lines = append(lines, in.aside("in "+target)...)
	}
	return lines
}
