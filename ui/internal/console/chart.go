package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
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

// chartScreen answers "why is this slow?": where each step's time went, and which budgets run dry.
func (m *model) chartScreen(height int) []string {
	length := max(time.Second, m.Board.Elapsed(m.now))
	if m.Board.Open() > 0 {
		m.frame.moves(time.Second)
	}
	legend, budgets := m.legend(length), m.budgetLines()
	below := len(legend) + len(m.gap()) + min(1+len(budgets), height/3)
	lines := m.steps(height-below, "0s → "+phrase.Duration(length), func(row *board.Row, width int) string {
		return m.strip(row, length, width)
	})
	lines = slices.Concat(lines, legend, m.gap())
	aside := "tokens left, emptiest first"
	if room := height - len(lines) - 1; room < len(budgets) {
		aside = fmt.Sprintf("tokens left, the %d emptiest of %d", max(0, room), len(budgets))
	}
	return append(append(lines, m.rule(m.theme.Paint(theme.Strong, "API budgets"), aside)), budgets...)
}

// stretches calls visit with each of a row's activities and its bounds, measured from the run's start.
func (m *model) stretches(row *board.Row, length time.Duration, visit func(a board.Activity, from, to time.Duration)) {
	for i, span := range row.Spans {
		from, to := max(0, span.From.Sub(m.Board.Started)), min(length, m.now.Sub(m.Board.Started))
		if i+1 < len(row.Spans) {
			to = min(to, row.Spans[i+1].From.Sub(m.Board.Started))
		}
		if from < to {
			visit(span.Activity, from, to)
		}
	}
}

// strip draws a step's time in width cells. However short a wait was, it gets a cell.
func (m *model) strip(row *board.Row, length time.Duration, width int) string {
	if width <= 0 {
		return ""
	}
	cells := make([]board.Activity, width)
	cellAt := func(d time.Duration) int { return clamp(int(float64(d)/float64(length)*float64(width)), width-1) }
	m.stretches(row, length, func(a board.Activity, from, to time.Duration) {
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
		strip.WriteString(m.theme.Paint(style.tone, strings.Repeat(style.glyph, end-start)))
	}
	return strip.String()
}

// legend names the glyphs, each with the time that the step under the cursor spent on it.
func (m *model) legend(length time.Duration) []string {
	var spent [len(activityStyles)]time.Duration
	if row := m.list.cursor; row != nil {
		m.stretches(row, length, func(a board.Activity, from, to time.Duration) { spent[a] += to - from })
	}
	// The lines are broken as if every entry had a time, so that they hold still.
	const timeRoom = len(" 00m00s")
	lines, used := []string{""}, 0
	for activity, style := range activityStyles {
		if style.name == "" {
			continue
		}
		entry := "  " + m.theme.Paint(style.tone, style.glyph) + " " + m.theme.Paint(theme.Muted, style.name)
		width := theme.Width(entry) + timeRoom
		if used += width; used > m.width+timeRoom {
			lines, used = append(lines, ""), width
		}
		lines[len(lines)-1] += entry + when(spent[activity] >= 50*time.Millisecond, " "+phrase.Delay(spent[activity]))
	}
	return lines
}

func (m *model) budgetLines() []string {
	th, answer := &m.theme, m.detail.answer
	if answer == nil || len(answer.Budgets) == 0 {
		return []string{" " + th.Paint(theme.Muted, cmp.Or(m.detail.problem, "No budget has been used."))}
	}
	budgets := slices.Clone(answer.Budgets)
	slices.SortStableFunc(budgets, func(a, b event.Budget) int {
		return cmp.Or(b.Waiting-a.Waiting, a.Available*b.Capacity-b.Available*a.Capacity)
	})
	var widest int
	for i := range budgets {
		budgets[i].Name = m.budgetName(budgets[i].Name)
		widest = max(widest, min(theme.Width(budgets[i].Name), m.width*2/3-10))
	}
	lines := make([]string, len(budgets))
	for i, b := range budgets {
		var held string
		if left := phrase.Left(b.HeldUntil, m.now); left != "" {
			held = "held by the server, " + left
		}
		tone := theme.Good
		if b.Waiting > 0 || held != "" || b.Available*5 < b.Capacity {
			tone = theme.Warn
		}
		lines[i] = " " + theme.Join("  ", theme.Pad(theme.Squeeze(b.Name, widest), widest), th.Bar(tone, b.Available, b.Capacity, min(20, m.width/6)),
			fmt.Sprintf("%d/%d", b.Available, b.Capacity), th.Paint(theme.Warn, phrase.Facts(phrase.Some(b.Waiting, "waiting"), held)))
	}
	return lines
}

// budgetName leaves out the places that all the run's budgets share, and shortens a subscription.
func (m *model) budgetName(name string) string {
	p := &m.Board.Places
	for _, set := range []board.Set{p.Accounts, p.Regions} {
		if len(set) == 1 {
			name = strings.Replace(name, phrase.Dot+set[0], "", 1)
		}
	}
	for _, id := range p.Subscriptions {
		name = strings.Replace(name, " "+strings.ToLower(id), when(p.Subscriptions.Several(), " "+phrase.ShortID(id)), 1)
	}
	return name
}
