package runview

import (
	"strings"
	"time"

	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// activityStyles draw the activities. Each has its own glyph, so the chart reads without colour.
var activityStyles = [...]struct {
	glyph, name string
	tone        theme.Tone
}{
	board.Idle:       {" ", "", theme.Normal},
	board.Queued:     {"·", "queued", theme.Muted},
	board.Rolling:    {"━", "rolling", theme.Busy},
	board.Calling:    {"■", "calls", theme.Busy},
	board.InLane:     {"╌", "lane or pacing", theme.Muted},
	board.Reverting:  {"«", "rollback", theme.Bad},
	board.BackingOff: {"×", "backoff", theme.Warn},
}

// stretches calls visit with each of a row's activities and its bounds, measured from the run's start.
func (p Painter) stretches(row *board.Row, length time.Duration, visit func(a board.Activity, from, to time.Duration)) {
	for i, span := range row.Spans {
		from, to := max(0, span.From.Sub(p.Board.Started)), min(length, p.Now.Sub(p.Board.Started))
		if i+1 < len(row.Spans) {
			to = min(to, row.Spans[i+1].From.Sub(p.Board.Started))
		}
		if from < to {
			visit(span.Activity, from, to)
		}
	}
}

// strip draws a step's time in width cells. However short a wait was, it gets a cell.
func (p Painter) strip(row *board.Row, length time.Duration, width int) string {
	if width <= 0 {
		return ""
	}
	cells := make([]board.Activity, width)
	cellAt := func(d time.Duration) int { return min(int(float64(d)/float64(length)*float64(width)), width-1) }
	p.stretches(row, length, func(a board.Activity, from, to time.Duration) {
		for i := cellAt(from); i <= cellAt(to-1); i++ {
			cells[i] = max(cells[i], a)
		}
	})
	var strip strings.Builder
	for start, end := 0, 0; start < width; start = end {
		for end < width && cells[end] == cells[start] {
			end++
		}
		style := activityStyles[cells[start]]
		strip.WriteString(p.Canvas.Theme.Paint(style.tone, strings.Repeat(style.glyph, end-start)))
	}
	return strip.String()
}

// legend names the glyphs, each with the time that the step under the cursor spent on it.
func (p Painter) legend(row *board.Row, length time.Duration) []string {
	var spent [len(activityStyles)]time.Duration
	if row != nil {
		p.stretches(row, length, func(a board.Activity, from, to time.Duration) { spent[a] += to - from })
	}
	// The lines are broken as if every entry had a time, so that they hold still.
	const timeRoom = len(" 00m00s")
	lines, used := []string{""}, 0
	for activity, style := range activityStyles {
		if style.name == "" {
			continue
		}
		entry := "  " + p.Canvas.Theme.Paint(style.tone, style.glyph) + " " + p.Canvas.Theme.Paint(theme.Muted, style.name)
		width := theme.Width(entry) + timeRoom
		if used += width; used > p.Canvas.Width+timeRoom {
			lines, used = append(lines, ""), width
		}
		lines[len(lines)-1] += entry + theme.When(spent[activity] >= 50*time.Millisecond, " "+phrase.Delay(spent[activity]))
	}
	return lines
}
