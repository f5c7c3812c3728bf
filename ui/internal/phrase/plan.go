package phrase

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/theme"
)

// PageWidth is the width that a plan is laid out for when it is not for a screen.
const PageWidth = 120

// Intent returns a plan in a few words.
func Intent(p *event.Planned) string {
	switch {
	case p.Summary != "":
		return p.Summary
	case p.Action == event.ActionNone:
		return "no changes"
	}
	return Facts(string(p.Action), Count(len(p.Changes), "change"))
}

// Places returns one line for each cloud that the run acts in.
func Places(th *theme.Theme, b *board.Board) []string {
	list := func(noun string, set board.Set) string {
		if set.Several() {
			noun += "s"
		}
		return Label(noun, th.Paint(theme.Strong, strings.Join(set.Names, ", ")))
	}
	var lines []string
	p := &b.Places
	if aws := Facts(list("account", p.Accounts), list("region", p.Regions), list("cluster", p.Clusters)); aws != "" {
		lines = append(lines, "AWS    "+aws)
	}
	if azure := Facts(list("subscription", p.Subscriptions), list("resource group", p.ResourceGroups)); azure != "" {
		lines = append(lines, "Azure  "+azure)
	}
	return lines
}

// Totals sums up a run's plan.
func Totals(th *theme.Theme, t board.Totals) string {
	sum := fmt.Sprintf("Plan: %d to create, %d to update, %d unchanged.", t.Create, t.Update, t.None)
	if t.Create+t.Update == 0 {
		sum = fmt.Sprintf("No changes: %s up to date.", Count(t.None, "step"))
	}
	sum = th.Paint(theme.Strong, sum)
	if t.Warnings > 0 {
		sum += " " + th.Paint(theme.Warn, Count(t.Warnings, "warning")+".")
	}
	return sum
}

// Plan returns the plans of the rows that have one, those with work first. A row's entry in revealed
// stands in for its masked changes.
func Plan(th *theme.Theme, b *board.Board, rows []*board.Row, revealed map[*event.Planned][]event.Change, width int) []string {
	const indent = "    "
	var work, idle []string
	for _, row := range rows {
		p := row.Plan
		if p == nil {
			continue
		}
		sign, tone := Sign(p.Action)
		head := th.Paint(tone, sign) + " " + th.Paint(theme.Strong, row.ID) + "  " + Intent(p)
		if where := Where(b, row); where != "" {
			head += th.Paint(theme.Muted, "  in "+where)
		}
		body := PlanBody(th, p, revealed[p], width-len(indent))
		for i := range body {
			body[i] = indent + body[i]
		}
		if p.Action == event.ActionNone {
			idle = append(append(idle, head), body...)
		} else {
			work = append(append(append(work, head), body...), "")
		}
	}
	if len(idle) > 0 {
		idle = append(idle, "")
	}
	return append(work, idle...)
}

// Sign returns the mark of an action.
func Sign(action event.Action) (string, theme.Tone) {
	switch action {
	case event.ActionCreate:
		return "+", theme.Good
	case event.ActionNone:
		return "=", theme.Muted
	}
	return "~", theme.Warn
}

// PlanBody returns a step's warnings, where a long diff cannot bury them, then its changes field by
// field, its notes and its place in the run.
func PlanBody(th *theme.Theme, p *event.Planned, revealed []event.Change, width int) []string {
	changes := p.Changes
	if len(revealed) > 0 {
		changes = revealed
	}
	var lines []string
	for _, warning := range p.Warnings {
		lines = append(lines, Warning(th, warning))
	}
	lines = append(lines, changeLines(th, changes, width)...)
	for _, note := range p.Notes {
		lines = append(lines, th.Paint(theme.Muted, "note: "+note))
	}
	if order := order(p); order != "" && p.Action != event.ActionNone {
		lines = append(lines, th.Paint(theme.Muted, order))
	}
	return lines
}

// Warning returns a warning as a line.
func Warning(th *theme.Theme, text string) string { return th.Paint(theme.Warn, "! warning: "+text) }

func order(p *event.Planned) string {
	var wave, gate string
	if p.Wave != 0 {
		wave = fmt.Sprintf("wave %d", p.Wave)
	}
	if p.Gate {
		gate = "waits for approval"
	}
	return Facts(wave, Label("after", Names(p.Needs)), gate)
}

// Names lists the first few names and counts the rest.
func Names(names []string) string {
	const few = 5
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

func changeLines(th *theme.Theme, changes []event.Change, width int) []string {
	var column int
	for _, c := range changes {
		if w := theme.Width(c.Path); w <= width/2 {
			column = max(column, w)
		}
	}
	var lines []string
	for _, c := range changes {
		path, from, to := theme.Pad(c.Path, column)+"  ", value(c.From), value(c.To)
		switch {
		case c.From == nil:
			lines = append(lines, th.Paint(theme.Good, "+ ")+path+th.Paint(theme.Good, to))
		case c.To == nil:
			lines = append(lines, th.Paint(theme.Bad, "- ")+path+th.Paint(theme.Bad, from))
		case theme.Width("~ "+path+from+" → "+to) > width:
			// One above the other, long values show where they differ.
			lines = append(lines, th.Paint(theme.Warn, "~ ")+c.Path,
				"    "+th.Paint(theme.Bad, "- "+from), "    "+th.Paint(theme.Good, "+ "+to))
		default:
			lines = append(lines, th.Paint(theme.Warn, "~ ")+path+th.Paint(theme.Muted, from)+" → "+to)
		}
	}
	return lines
}

func value(v *string) string {
	switch {
	case v == nil:
		return ""
	case *v == "":
		return `""`
	}
	return *v
}
