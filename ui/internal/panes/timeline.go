package panes

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// latestEvents is how much of the timeline may follow a cause, where there is room.
const latestEvents = 8

// cause says what went wrong, the evidence, and where that leaves the step.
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
	current := currentState(in)
	if row.Cause != nil {
		if len(current) > 0 {
			current = append([]string{""}, current...)
		}
		lines = append(lines, in.say(theme.Bad, row.Cause.Summary)...)
		lines = append(lines, evidence(in, in.Height-len(lines))...)
	}
	if lines = append(lines, current...); len(lines) == 0 {
		return in.aside("Nothing has gone wrong.")
	}
	if room := min(in.Height-len(lines)-2, latestEvents); room >= 3 {
		lines = append(lines, "", th.Paint(theme.Muted, "Latest events"))
		entries := timelineEntries(row)
		for _, e := range entries[max(0, len(entries)-room):] {
			prefix, text := e.parts(in)
			lines = append(lines, theme.Cut(prefix+text, in.Width))
		}
	}
	return lines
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

// An entry is a line of a step's timeline.
type entry struct {
	at time.Time
	phrase.Line
}

func timelineEntries(row *board.Row) []entry {
	var entries []entry
	for _, e := range row.History {
		line := phrase.EventOf(row, e)
		if row.Watched {
			line = watched(e, line)
		}
		if line != (phrase.Line{}) {
			entries = append(entries, entry{e.Head().Time, line})
		}
		if result, ok := e.(*event.StepFinished); ok {
			for _, warning := range result.Warnings {
				entries = append(entries, entry{result.Time, phrase.Line{Tone: theme.Warn, What: "warning", Text: warning}})
			}
		}
	}
	// A cause comes again when only its evidence has grown.
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.Line == b.Line })
}

// watched rewords a line for a step that slipway neither plans nor starts.
func watched(e event.Event, line phrase.Line) phrase.Line {
	switch e := e.(type) {
	case *event.StepStarted:
		return phrase.Line{}
	case *event.Planned:
		if len(e.Changes) == 0 {
			line.What = "found"
		}
	}
	return line
}

// parts returns what stands in columns, and the text that wraps beside it.
func (e entry) parts(in Input) (prefix, text string) {
	clock, what := in.Theme.Paint(theme.Muted, phrase.Clock(e.at))+"  ", in.Theme.Paint(e.Tone, e.What)
	if in.Width < roomy {
		return clock, theme.Join("  ", what, e.Text)
	}
	return clock + theme.Pad(what, phrase.WhatWidth) + "  ", e.Text
}

func timeline(in Input) []string {
	var lines []string
	for _, e := range timelineEntries(in.Row) {
		prefix, text := e.parts(in)
		lines = append(lines, theme.Hang(prefix, text, in.Width)...)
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
	lines := theme.Hang(in.Theme.Paint(tone, sign)+" ", in.Theme.Paint(theme.Strong, phrase.WithImages(in.Row, phrase.Intent(plan))), in.Width)
	lines = append(lines, phrase.PlanBody(in.Theme, plan, in.Revealed, in.Width)...)
	if target := phrase.Target(plan.Target); target != "" {
		lines = append(lines, in.aside("in "+target)...)
	}
	return lines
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
		if in.Width < roomy {
			source, _, _ = strings.Cut(source, " ")
		}
		lines = append(lines, theme.Hang(in.Theme.Paint(theme.Muted, source)+"  ", entry.Text, in.Width)...)
	}
	return lines
}
