package console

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

const (
	markWidth = len("_x ")
	timeWidth = len(" 00m00s")
	spinEvery = 500 * time.Millisecond
	// goodDetail is the width in which a rollout shows its revisions and every count.
	goodDetail = 48
	// widestDetail keeps a row's time column close to the rest of it on a very wide screen.
	widestDetail = 130
	// roomy is the width from which rows have wide gaps and say where they act.
	roomy = 80
)

// columns are the widths of a row's cells, each with the gap that follows it.
type columns struct {
	gap, step, where, state, detail int
	// brief says that the place is shortened to leave room for the detail.
	brief bool
}

func (m *model) columns() columns {
	c := columns{gap: 1}
	if m.width >= roomy {
		c.gap = 2
	}
	c.step = max(len("STEP"), min(m.list.widest, m.width*3/10)) + c.gap
	c.state = phrase.WhatWidth + c.gap
	rest := max(0, m.width-markWidth-c.step-c.state-timeWidth-1)
	if width := m.whereWidth(false); width > 0 && m.width >= roomy {
		if c.brief = rest-width-c.gap < goodDetail; c.brief {
			width = min(m.whereWidth(true), rest/2-c.gap)
		}
		c.where = max(width, len("WHERE")) + c.gap
	}
	c.detail = rest - c.where
	if m.view != onChart {
		c.detail = min(c.detail, widestDetail)
	}
	return c
}

// whereWidth is the width of the longest place, worked out from the places and not from every row.
func (m *model) whereWidth(brief bool) (widest int) {
	p := &m.Board.Places
	for _, target := range slices.Concat(p.AWS, p.Azure) {
		widest = max(widest, theme.Width(phrase.Apart(p, target, brief)))
	}
	return widest
}

// stepName fits a step's id in width cells. It shortens the kind before the name.
func stepName(row *board.Row, width int) string {
	kind, name, _ := strings.Cut(row.ID, "/")
	if theme.Width(row.ID) <= width || name == "" {
		return theme.Squeeze(row.ID, width)
	}
	kind = theme.Cut(kind, max(len("ser."), width-theme.Width(name)-1))
	return kind + "/" + theme.Squeeze(name, width-theme.Width(kind)-1)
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
	pointer, name := " ", stepName(row, c.step-c.gap)
	if row == m.list.cursor {
		pointer, name = th.Paint(theme.Accent, "▸"), th.Paint(theme.Strong, name)
	}
	if row.Result == nil && !row.Began.IsZero() {
		m.frame.moves(time.Second)
	}
	line := pointer + th.Paint(tone, m.mark(row)) + " " + theme.Pad(name, c.step) +
		theme.Pad(th.Paint(theme.Muted, theme.Squeeze(phrase.RowApart(m.Board, row, c.brief), c.where-c.gap)), c.where) +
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

// firstFit returns the first form that fits, or else the last.
func firstFit(width int, forms ...string) string {
	for _, form := range forms {
		if theme.Width(form) <= width {
			return form
		}
	}
	return forms[len(forms)-1]
}
