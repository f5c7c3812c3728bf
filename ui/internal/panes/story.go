package panes

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// cause says what went wrong, the evidence, and where that leaves the step.
func cause(in Input) []string {
	th, row := in.Theme, in.Row
	var lines []string
	if row.Stale != nil {
		lines = append(lines, th.Paint(theme.Warn, theme.Join(": ",
			"Reads have failed since "+phrase.Clock(row.Stale.Time)+", so what is shown may be old", row.Stale.Detail)))
	}
	if backoff, left := row.Backoff(in.Now); backoff != nil {
		lines = append(lines, th.Paint(theme.Warn, phrase.Facts(phrase.Reason(backoff), phrase.NextAttempt(backoff, left))))
	}
	if row.Cause != nil {
		lines = append(lines, th.Paint(theme.Bad, row.Cause.Summary))
		lines = append(lines, phrase.Evidence(th, row.Cause)...)
	}
	if standing := standing(th, row); len(standing) > 0 {
		if row.Cause != nil {
			lines = append(lines, "")
		}
		lines = append(lines, standing...)
	}
	if len(lines) == 0 {
		return in.aside("Nothing has gone wrong.")
	}
	lines = theme.Wrap(lines, in.Width)
	if room := in.Height - len(lines) - 2; room >= 3 {
		latest := timeline(in, room)
		lines = append(append(lines, "", th.Paint(theme.Muted, "Latest events")), latest[max(0, len(latest)-room):]...)
	}
	return lines
}

func standing(th *theme.Theme, row *board.Row) []string {
	switch result := row.Result; {
	case result != nil:
		outcome := phrase.Outcome(result)
		if row.Cause != nil && outcome == row.Cause.Summary {
			outcome = ""
		}
		verdict := th.Paint(phrase.VerdictTone(result.Verdict), phrase.Words(result.Verdict))
		lines := []string{phrase.Facts(verdict, phrase.Label("serving", th.Paint(theme.Strong, result.Serving)), outcome)}
		for _, warning := range result.Warnings {
			lines = append(lines, phrase.Warning(th, warning))
		}
		return lines
	case row.Rollback != nil:
		line := theme.Join(" to ", "Rolling back", row.Rollback.To)
		if r := row.Rollout; r != nil && r.To == row.Rollback.To {
			line += fmt.Sprintf(": %d of %d tasks running", r.Running, r.Desired)
		}
		return []string{th.Paint(theme.Warn, line+".")}
	case row.Rollout != nil && row.Rollout.Failed > 0:
		breaker := "The circuit breaker is off."
		if row.Rollout.Threshold > 0 {
			breaker = fmt.Sprintf("The circuit breaker trips at %d.", row.Rollout.Threshold)
		}
		return []string{fmt.Sprintf("%s failed so far. %s", phrase.Count(row.Rollout.Failed, "task"), breaker)}
	}
	return nil
}

// timeline returns the lines of the latest events, up to a number of them.
func timeline(in Input, latest int) []string {
	var lines []string
	entry := func(e event.Event, line phrase.Line) {
		what := in.Theme.Paint(line.Tone, line.What)
		if in.Width >= 80 {
			what = theme.Pad(what, phrase.WhatWidth+1)
		}
		prefix := in.Theme.Paint(theme.Muted, phrase.Clock(e.Head().Time)) + "  "
		if theme.Width(prefix+what) < in.Width/3 {
			lines = append(lines, theme.Hang(prefix+what+" ", line.Text, in.Width)...)
		} else {
			lines = append(lines, theme.Hang(prefix, what+" "+line.Text, in.Width)...)
		}
	}
	for _, e := range in.Row.History[max(0, len(in.Row.History)-latest):] {
		if line := phrase.Event(e); line != (phrase.Line{}) {
			entry(e, line)
		}
		if result, ok := e.(*event.StepFinished); ok {
			for _, warning := range result.Warnings {
				entry(e, phrase.Line{Tone: theme.Warn, What: "warning", Text: warning})
			}
		}
	}
	if len(lines) == 0 {
		return in.aside("Nothing has happened yet.")
	}
	return lines
}

func diff(in Input) []string {
	plan := in.Row.Plan
	if plan == nil {
		return in.aside("This step has no plan.")
	}
	sign, tone := phrase.Sign(plan.Action)
	lines := []string{in.Theme.Paint(tone, sign) + " " + in.Theme.Paint(theme.Strong, phrase.Intent(plan))}
	lines = append(lines, phrase.PlanBody(in.Theme, plan, in.Revealed, in.Width)...)
	if target := phrase.Target(plan.Target); target != "" {
		lines = append(lines, in.Theme.Paint(theme.Muted, "in "+target))
	}
	return theme.Wrap(lines, in.Width)
}

func logs(in Input) []string {
	entries := in.Row.Logs
	if len(entries) == 0 {
		entries = in.Answer.Logs
	}
	if len(entries) == 0 {
		return in.aside("No log lines yet.")
	}
	var lines []string
	for _, entry := range entries {
		source := phrase.LogSource(entry)
		if in.Width < 80 {
			source, _, _ = strings.Cut(source, " ")
		}
		lines = append(lines, theme.Hang(in.Theme.Paint(theme.Muted, source)+"  ", entry.Text, in.Width)...)
	}
	return lines
}
