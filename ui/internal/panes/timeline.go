package panes

import (
	"slices"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Timeline is what has happened to a step, in order. For a watched service it begins with ECS's past events.
var Timeline = &Pane{Name: "Timeline", Follows: true, supplements: "ECS's past events", draw: plain(timeline),
	ask: func(row *board.Row, _ View) (event.Query, time.Duration) {
		if !isWatchedService(row) {
			return nil, 0
		}
		return event.MessagesQuery{Step: row.ID}, 30 * time.Second
	},
}

// An entry is a line of a step's timeline.
type entry struct {
	at time.Time
	phrase.Line
}

// timelineEntries words a row's events.
func timelineEntries(row *board.Row, events []event.Event) []entry {
	var entries []entry
	var watch watchWording
	for _, e := range events {
		line := phrase.EventOf(row, e)
		if row.Watched {
			line = watch.reword(e, line)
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

// A watchWording rewords, in order, the lines of a step that slipway neither plans nor starts.
type watchWording struct {
	// atRest says that the try found no deployment under way, so that it saw none roll out or succeed.
	atRest bool
}

func (w *watchWording) reword(e event.Event, line phrase.Line) phrase.Line {
	switch e := e.(type) {
	case *event.StepStarted:
		return phrase.Line{}
	case *event.Planned:
		if w.atRest = e.Summary == "steady"; w.atRest {
			return phrase.Line{}
		}
		if len(e.Changes) == 0 {
			line.What = "found"
		}
	case *event.Phase, *event.Rollout:
		if w.atRest {
			return phrase.Line{}
		}
	case *event.StepFinished:
		if w.atRest && e.Verdict.OK() {
			line.Tone, line.What = theme.Muted, "found"
		}
		w.atRest = false
	}
	return line
}

// withPast returns the row's entries and those of ECS's log, by time.
func withPast(in Input) []entry {
	if in.Answer == nil {
		return timelineEntries(in.Row, in.Row.History)
	}
	var entries []entry
	for _, message := range in.Answer.Messages {
		entries = append(entries, entry{message.Time, phrase.Event(&message)})
	}
	entries = append(entries, timelineEntries(in.Row, slices.DeleteFunc(slices.Clone(in.Row.History), in.isInLog))...)
	slices.SortStableFunc(entries, func(a, b entry) int { return a.at.Compare(b.at) })
	return entries
}

// isInLog reports whether the answer has a message that the watch has passed on too. ECS repeats its
// words, so one that was passed on since the answer counts only if it is of about that time.
func (in Input) isInLog(e event.Event) bool {
	const pollDelay = 15 * time.Second
	seen, isMessage := e.(*event.ServiceMessage)
	return isMessage && slices.ContainsFunc(in.Answer.Messages, func(logged event.ServiceMessage) bool {
		sameTime := !seen.Time.After(in.AnsweredAt) || seen.Time.Sub(logged.Time) < pollDelay
		return sameTime && logged.Message == seen.Message
	})
}

// parts returns what stands in columns, and the text that wraps beside it.
func (e entry) parts(in Input) (prefix, text string) {
	clock, what := in.Theme.Paint(theme.Muted, phrase.Clock(e.at))+"  ", in.Theme.Paint(e.Tone, e.What)
	if in.Width < roomy {
		return clock, theme.Join("  ", what, e.Text)
	}
	return clock + theme.Pad(what, phrase.WhatWidth) + "  ", e.Text
}

// timeline names the day wherever it changes, unless all is of today.
func timeline(in Input) []string {
	dayOf := func(t time.Time) string { return t.Local().Format("Monday 2 January") }
	var lines []string
	day := dayOf(in.Now)
	for _, e := range withPast(in) {
		if dayOf(e.at) != day {
			day = dayOf(e.at)
			lines = append(lines, in.Theme.Paint(theme.Strong, day))
		}
		prefix, text := e.parts(in)
		lines = append(lines, theme.Hang(prefix, text, in.Width)...)
	}
	if len(lines) == 0 {
		return in.aside("Nothing has happened yet.")
	}
	return lines
}
