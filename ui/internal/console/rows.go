package console

import (
	"fmt"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

const (
	markWidth = len("_x ")
	timeWidth = len(" 00m00s")
	spinEvery = 500 * time.Millisecond
	// widestDetail keeps a row's time within reach of the eye on a very wide screen.
	widestDetail = 130
	// roomy is the width from which rows have wide gaps and say where they act.
	roomy = 80
)

// columns are the widths of a row's cells, each with the gap that follows it.
type columns struct{ gap, step, where, state, detail int }

func (m *model) columns() columns {
	c := columns{gap: 1}
	if m.width >= roomy {
		c.gap = 2
		if width := m.whereWidth(); width > 0 {
			c.where = min(max(width, len("WHERE")), m.width/5+2) + c.gap
		}
	}
	c.step = max(len("STEP"), min(m.list.widest, m.width*3/10)) + c.gap
	c.state = phrase.WhatWidth + c.gap
	c.detail = max(0, m.width-markWidth-c.step-c.where-c.state-timeWidth-1)
	if m.view != onChart {
		c.detail = min(c.detail, widestDetail)
	}
	return c
}

// whereWidth is the width of the longest place, worked out from the places and not from every row.
func (m *model) whereWidth() int {
	p, total := &m.Board.Places, -1
	for _, set := range []board.Set{p.Accounts, p.Regions, p.Clusters, p.Subscriptions, p.ResourceGroups} {
		if set.Several() {
			var widest int
			for _, name := range set.Names {
				widest = max(widest, theme.Width(name))
			}
			total += 1 + widest
		}
	}
	return total
}

// A cell draws the wide middle of a row.
type cell func(row *board.Row, width int) string

// table returns the headings and exactly height lines of rows.
func (m *model) table(height int, heading string, middle cell) []string {
	c, l := m.columns(), &m.list
	m.frame.rows = l.window(height)
	headings := theme.Spaces(markWidth) + theme.Fit("STEP", c.step) + theme.Fit("WHERE", c.where) + theme.Fit("STATE", c.state)
	filter := when(l.filter != "", fmt.Sprintf("/%s: %d of %d", theme.Cut(l.filter, 20), len(l.rows), len(m.Board.Rows)))
	aside := theme.Join("  ", filter, place(l.top, height, len(l.rows)), "TIME")
	width := markWidth + c.step + c.where + c.state + c.detail + timeWidth
	headings = firstFit(width-theme.Width(aside)-1, headings+heading, strings.TrimRight(headings, " "))
	lines := []string{m.theme.Paint(theme.Muted, theme.Between(headings, aside, width))}
	for _, row := range m.frame.rows {
		lines = append(lines, m.rowLine(row, c, middle))
	}
	if len(l.rows) == 0 {
		empty := "No step passes the filter."
		if l.filter == "" {
			empty = "No steps yet."
		}
		lines = append(lines, theme.Spaces(markWidth)+m.theme.Paint(theme.Muted, empty))
	}
	return fill(lines, 1+height)
}

func (m *model) rowLine(row *board.Row, c columns, middle cell) string {
	th := &m.theme
	state, tone := phrase.State(row, m.now)
	pointer, name := " ", theme.Squeeze(row.ID, c.step-c.gap)
	if row == m.list.cursor {
		pointer, name = th.Paint(theme.Accent, "▸"), th.Paint(theme.Strong, name)
	}
	if row.Result == nil && !row.Began.IsZero() {
		m.frame.moves(time.Second)
	}
	line := pointer + th.Paint(tone, m.mark(row)) + " " + theme.Pad(name, c.step) +
		theme.Pad(th.Paint(theme.Muted, theme.Squeeze(phrase.Where(m.Board, row), c.where-c.gap)), c.where) +
		theme.Pad(th.Paint(tone, theme.Cut(state, c.state-c.gap)), c.state) +
		theme.Fit(middle(row, c.detail), c.detail) +
		th.Paint(theme.Muted, fmt.Sprintf("%*s ", timeWidth, phrase.Elapsed(row, m.now)))
	if row == m.list.cursor {
		return th.Select(line)
	}
	return line
}

var verdictMarks = map[event.Verdict]string{
	event.Succeeded: "✓", event.Unchanged: "=", event.RolledBack: "↩", event.Failed: "✗",
	event.Aborted: "⊘", event.Superseded: "≠", event.Skipped: "–",
}

func (m *model) mark(row *board.Row) string {
	if row.Result != nil {
		if mark, known := verdictMarks[row.Result.Verdict]; known {
			return mark
		}
		return "?"
	}
	if backoff, _ := row.Backoff(m.now); backoff != nil {
		m.frame.moves(time.Second)
		return "◔"
	}
	switch row.Class() {
	case board.Waiting:
		return "○"
	case board.Held:
		return "◆"
	case board.Failing:
		return "!"
	case board.RollingBack:
		return "↩"
	}
	if row.Stale != nil {
		return "?"
	}
	m.frame.moves(spinEvery)
	return [...]string{"◐", "◓", "◑", "◒"}[max(0, m.now.Sub(m.Board.Started))/spinEvery%4]
}

// rowDetail says the most useful thing about a step that fits.
func (m *model) rowDetail(row *board.Row, width int) string {
	th := &m.theme
	if row.Stale != nil {
		m.frame.moves(time.Second)
		return th.Paint(theme.Warn, phrase.Facts("stale for "+phrase.Duration(m.now.Sub(row.Stale.Time)), row.Stale.Detail))
	}
	if row.Result != nil {
		return m.resultDetail(row)
	}
	if backoff, left := row.Backoff(m.now); backoff != nil {
		if left < 11*time.Second {
			m.frame.moves(100 * time.Millisecond)
		}
		return firstFit(width,
			phrase.Facts(phrase.Reason(backoff), th.Paint(theme.Warn, phrase.NextAttempt(backoff, left))),
			phrase.Facts(th.Paint(theme.Warn, phrase.Delay(left)), phrase.Reason(backoff)))
	}
	if row.Phase.Until.After(m.now) {
		m.frame.moves(time.Second)
	}
	phase := phrase.Phase(&row.Phase, m.now)
	switch class := row.Class(); {
	case row.Confirming():
		return "waits for y or n"
	case class == board.Held:
		var traffic string
		if row.Rollout != nil {
			traffic = phrase.Traffic(row.Rollout)
		}
		return phrase.Facts(th.Paint(theme.Accent, when(!m.Board.ReadOnly, "c continues")), traffic, phase)
	case class == board.Waiting && phase == "" && row.Plan != nil:
		return th.Paint(theme.Muted, phrase.Intent(row.Plan))
	case class == board.Waiting:
		return th.Paint(theme.Muted, phase)
	case row.Rollout != nil:
		return m.rolloutDetail(row, width)
	case len(row.States) > 0 && row.Phase.Phase == event.PhaseProvisioning:
		return row.Resource + ": " + strings.Join(row.States, " → ")
	case len(row.Logs) > 0:
		return phrase.Facts(phase, th.Paint(theme.Muted, row.Logs[len(row.Logs)-1].Text))
	}
	return phase
}

func (m *model) resultDetail(row *board.Row) string {
	th, result := &m.theme, row.Result
	warnings := th.Paint(theme.Warn, when(len(result.Warnings) > 0, phrase.Count(len(result.Warnings), "warning")))
	switch result.Verdict {
	case event.Succeeded:
		var revisions string
		if !strings.Contains(result.Detail, result.Serving) {
			revisions = phrase.Move(row.From, result.Serving)
		}
		return phrase.Facts(revisions, warnings, result.Detail, th.Paint(theme.Muted, strings.Join(row.States, " → ")))
	case event.Unchanged, event.Skipped:
		return phrase.Facts(warnings, th.Paint(theme.Muted, phrase.Facts(result.Serving, phrase.Outcome(result))))
	}
	gist, _ := phrase.Gist(row)
	return phrase.Facts(phrase.Label("serving", th.Paint(theme.Strong, result.Serving)), gist)
}

// rolloutDetail gives up the gauges and then the revisions before it gives up a number.
func (m *model) rolloutDetail(row *board.Row, width int) string {
	const gaugeWidth, mostPips = 8, 10
	th, r := &m.theme, row.Rollout
	revisions, tone := phrase.Move(row.From, row.To), theme.Busy
	if row.Rollback != nil {
		revisions, tone = phrase.Move(row.To, row.Rollback.To), theme.Warn
	}
	tasks := fmt.Sprintf("%d/%d", r.Running, r.Desired)
	gauge := th.Bar(tone, r.Running, r.Desired, gaugeWidth) + " " + tasks
	failures := th.Paint(theme.Bad, phrase.Failures(r))
	breaker := failures
	if r.Failed > 0 && r.Threshold > 0 {
		pips := min(r.Threshold, mostPips)
		lit := theme.Share(r.Failed, r.Threshold, pips)
		breaker = "breaker " + th.Paint(theme.Bad, strings.Repeat("■", lit)) + th.Paint(theme.Rule, strings.Repeat("□", pips-lit)) + " " + failures
	}
	left := phrase.Left(row.Phase.Until, m.now)
	counts := func(parts ...string) string { return theme.Join("  ", append(parts, left, phrase.Traffic(r))...) }
	line := firstFit(width, counts(revisions, gauge, breaker), counts(revisions, tasks, failures), counts(tasks, failures))

	aside := phrase.Some(r.Pending, "pending")
	if row.Cause != nil {
		aside = row.Cause.Summary
	} else if row.Phase.Phase == event.PhaseAborting {
		aside = row.Phase.Detail
	}
	if room := width - theme.Width(line); room > 2+min(theme.Width(aside), 12) {
		line = theme.Join("  ", line, th.Paint(theme.Muted, aside))
	}
	return line
}

// firstFit returns the first form that fits, or else the last.
func firstFit(width int, forms ...string) string {
	for _, form := range forms {
		if theme.Width(form) <= width {
			return form
		}
	}
	return forms[len(forms)-1]
}
