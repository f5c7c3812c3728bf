package runview

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

const (
	markWidth = len("_x ")
	timeWidth = len(" 00m00s")
	spinEvery = 500 * time.Millisecond
	// goodDetail is the width in which a rollout shows its revisions and every count.
	goodDetail   = 48
	widestDetail = 130
)

// A Painter draws the rows of one board at one moment.
type Painter struct {
	Canvas *screen.Canvas
	Board  *board.Board
	Now    time.Time
}

func (p Painter) details() middle { return middle{"DETAIL", widestDetail, p.Detail} }

// columns are the widths of a row's cells, each with the gap that follows it.
type columns struct {
	gap, step, where, state, detail int
	// brief says that the place is shortened to leave room for the detail.
	brief bool
}

func (p Painter) columns(widestID, widestMiddle int) columns {
	c := columns{gap: 1}
	if p.Canvas.Width >= screen.Roomy {
		c.gap = 2
	}
	c.step = max(len("STEP"), min(widestID, p.Canvas.Width*3/10)) + c.gap
	c.state = phrase.WhatWidth + c.gap
	rest := max(0, p.Canvas.Width-markWidth-c.step-c.state-timeWidth-1)
	if width := p.whereWidth(false); width > 0 && p.Canvas.Width >= screen.Roomy {
		if c.brief = rest-width-c.gap < goodDetail; c.brief {
			width = min(p.whereWidth(true), rest/2-c.gap)
		}
		c.where = max(width, len("WHERE")) + c.gap
	}
	c.detail = min(rest-c.where, widestMiddle)
	return c
}

// whereWidth is the width of the longest place, worked out from the places and not from every row.
func (p Painter) whereWidth(brief bool) (widest int) {
	places := &p.Board.Places
	for _, target := range slices.Concat(places.AWS, places.Azure) {
		widest = max(widest, theme.Width(phrase.Apart(places, target, brief)))
	}
	return widest
}

// StepName fits a step's id in width cells. It shortens the kind before the name.
func StepName(id string, width int) string {
	kind, name, _ := strings.Cut(id, "/")
	if theme.Width(id) <= width || name == "" {
		return theme.Squeeze(id, width)
	}
	kind = theme.Cut(kind, max(len("ser."), width-theme.Width(name)-1))
	return kind + "/" + theme.Squeeze(name, width-theme.Width(kind)-1)
}

func (p Painter) line(row *board.Row, c columns, wide middle, selected bool) string {
	th := p.Canvas.Theme
	state, tone := phrase.State(row, p.Now)
	pointer, name := " ", StepName(row.ID, c.step-c.gap)
	if selected {
		pointer, name = th.Paint(theme.Accent, "▸"), th.Paint(theme.Strong, name)
	}
	if row.Result == nil && !row.Began.IsZero() {
		p.Canvas.Moves(time.Second)
	}
	line := pointer + th.Paint(tone, p.Mark(row)) + " " + theme.Pad(name, c.step) +
		theme.Pad(th.Paint(theme.Muted, theme.Squeeze(phrase.RowApart(p.Board, row, c.brief), c.where-c.gap)), c.where) +
		theme.Pad(th.Paint(tone, theme.Cut(state, c.state-c.gap)), c.state) +
		theme.Fit(wide.draw(row, c.detail), c.detail) +
		th.Paint(theme.Muted, fmt.Sprintf("%*s ", timeWidth, phrase.Elapsed(row, p.Now)))
	if selected {
		return th.Select(line)
	}
	return line
}

var verdictMarks = map[event.Verdict]string{
	event.Succeeded: "✓", event.Unchanged: "=", event.RolledBack: "↩", event.Failed: "✗",
	event.Aborted: "⊘", event.Superseded: "≠", event.Skipped: "–",
}

// Mark returns the sign of what a step is doing.
func (p Painter) Mark(row *board.Row) string {
	if row.Result != nil {
		if mark, known := verdictMarks[row.Result.Verdict]; known {
			return mark
		}
		return "?"
	}
	if backoff, _ := row.Backoff(p.Now); backoff != nil {
		p.Canvas.Moves(time.Second)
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
	p.Canvas.Moves(spinEvery)
	return [...]string{"◐", "◓", "◑", "◒"}[max(0, p.Now.Sub(p.Board.Started))/spinEvery%4]
}
