package panes

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// latestEvents is how much of the timeline may follow a cause, where there is room.
const latestEvents = 8

// Cause says what has gone wrong, the evidence, and where that leaves the step.
var Cause = &Pane{Name: "Cause", Ticks: true, draw: plain(cause)}

func cause(in Input) []string {
	th, row := in.Theme, in.Row
	var lines []string
	if row.Stale != nil {
		lines = in.say(theme.Warn, theme.Join(": ",
			"Reads have failed since "+phrase.Clock(row.Stale.Time)+", so what is shown may be old", row.Stale.Detail))
	}
	if backoff, left := row.Backoff(in.Now); backoff != nil {
		lines = append(lines, in.say(theme.Warn, phrase.Facts(phrase.Reason(backoff), phrase.NextAttempt(backoff, left)))...)
	}
	explain := attempt
	if row.Watched {
		explain = condition
	}
	if lines = append(lines, explain(in, in.Height-len(lines))...); len(lines) == 0 {
		return in.aside("Nothing has gone wrong.")
	}
	if room := min(in.Height-len(lines)-2, latestEvents); room >= 3 {
		lines = append(lines, "", th.Paint(theme.Muted, "Latest events"))
		entries := timelineEntries(row, row.History)
		for _, e := range entries[max(0, len(entries)-room):] {
			prefix, text := e.parts(in)
			lines = append(lines, theme.Cut(prefix+text, in.Width))
		}
	}
	return lines
}

// attempt explains the row's try, in a pane that has some room left.
func attempt(in Input, room int) []string {
	if in.Row.Cause == nil {
		return currentState(in)
	}
	lines := in.say(theme.Bad, in.Row.Cause.Summary)
	return paragraphs(append(lines, evidence(in, room-len(lines))...), currentState(in))
}

// evidence drops the earliest log lines if a brief pane is short of room, since a container's last
// lines say why it stopped.
func evidence(in Input, room int) []string {
	cause := *in.Row.Cause
	lines := phrase.Evidence(in.Theme, &cause, in.Width)
	for in.Brief && len(lines) > room && len(cause.Logs) > 1 {
		cause.Logs = cause.Logs[1:]
		lines = phrase.Evidence(in.Theme, &cause, in.Width)
		if room > len(lines)-len(cause.Logs)+1 { // there is room for more than the last line
			left := phrase.Count(len(in.Row.Cause.Logs)-len(cause.Logs), "earlier line")
			lines = slices.Insert(lines, 0, in.Theme.Paint(theme.Rule, "│ ")+in.Theme.Paint(theme.Muted, "… enter shows "+left))
		}
	}
	return lines
}

func currentState(in Input) []string {
	th, row := in.Theme, in.Row
	switch result := row.Result; {
	case result != nil:
		outcome, rest := phrase.ShortOutcome(row)
		if row.Cause != nil && outcome == row.Cause.Summary {
			outcome = rest
		}
		verdict := th.Paint(phrase.VerdictTone(result.Verdict), phrase.Words(result.Verdict))
		lines := theme.Flow("", []string{verdict, phrase.Label("serving", th.Paint(theme.Strong, phrase.WithImages(row, result.Serving))), outcome}, phrase.Dot, in.Width)
		for _, warning := range result.Warnings {
			lines = append(lines, phrase.Warning(th, warning, in.Width)...)
		}
		return lines
	case row.Rollback != nil:
		line := theme.Join(" to ", "Rolling back", phrase.WithImages(row, row.Rollback.To))
		if r := row.Rollout; r != nil && r.To == row.Rollback.To {
			line += fmt.Sprintf(": %d of %d tasks running", r.Running, r.Desired)
		}
		return in.say(theme.Warn, line+".")
	case row.Rollout != nil && row.Rollout.Failed > 0:
		breaker := "The circuit breaker is off."
		if row.Rollout.Threshold > 0 {
			breaker = fmt.Sprintf("The circuit breaker trips at %d.", row.Rollout.Threshold)
		}
		return in.say(theme.Normal, phrase.Count(row.Rollout.Failed, "task")+" failed so far. "+breaker)
	}
	return nil
}
