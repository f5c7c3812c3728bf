package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/panes"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// The layout.
const (
	leastWidth, leastHeight = 40, 10
	// tall is the height from which the parts of the screen have empty lines between them.
	tall = 24
)

// A frame is what is on the screen.
type frame struct {
	text string
	// screen is none if the terminal is too small for one.
	screen screen
	// rows are the steps in view, from line firstRow down.
	rows     []*board.Row
	firstRow int
	// movesEvery is how often the frame changes with no event or key. Zero is never.
	movesEvery time.Duration
}

// moves notes that something just drawn changes at this interval.
func (f *frame) moves(every time.Duration) {
	if f.movesEvery == 0 || every < f.movesEvery {
		f.movesEvery = every
	}
}

func (m *model) draw() {
	m.frame = frame{}
	lines := theme.Hang("", "The terminal is too small for slipway. q detaches.", m.width)
	if m.width >= leastWidth && m.height >= leastHeight {
		m.frame.screen = m.screen()
		lines = m.layout()
	}
	for i, line := range lines {
		if lines[i] = theme.Cut(line, m.width); !m.unicode {
			lines[i] = theme.ASCII(lines[i])
		}
	}
	m.frame.text = strings.Join(lines[:min(len(lines), m.height)], "\n")
}

// layout returns exactly one line for each of the screen's.
func (m *model) layout() []string {
	height := m.height - 2
	var body []string
	switch m.backdrop() {
	case onHelp:
		body = m.helpScreen(height)
	case onPlan:
		body = m.planScreen(height)
	case onChart:
		body = m.chartScreen(height)
	case onDetails:
		body = m.detailsScreen(height)
	default:
		body = m.boardScreen(height)
	}
	body = fill(body, height)
	sheet := m.flashLines()
	if m.dialog != nil {
		sheet = append(m.dialogBox(height-len(sheet)), sheet...)
	}
	copy(body[max(0, height-len(sheet)):], sheet)
	return append(append([]string{m.title()}, body...), m.footer())
}

// fill returns exactly height lines.
func fill(lines []string, height int) []string {
	return append(lines, make([]string, max(0, height-len(lines)))...)[:height]
}

// gap returns an empty line if the screen can spare one.
func (m *model) gap() []string {
	if m.height < tall {
		return nil
	}
	return []string{""}
}

// steps returns the progress line and the table, which takes the lines that it needs out of height.
func (m *model) steps(height int, heading string, middle cell) []string {
	lines := append([]string{m.progress()}, m.gap()...)
	m.frame.firstRow = len(lines) + 2 // the title and the column headings
	rows := max(1, min(len(m.Board.Rows), height-len(lines)-1-len(m.gap())))
	return slices.Concat(lines, m.table(rows, heading, middle), m.gap())
}

func (m *model) boardScreen(height int) []string {
	note := append(m.gap(), m.noteLine()...)
	height -= len(note)
	lines := m.steps(height-max(3, height/3), "DETAIL", m.rowDetail)
	return slices.Concat(fill(append(lines, m.paneLines(height-len(lines))...), height), note)
}

func (m *model) detailsScreen(height int) []string {
	if m.list.cursor == nil {
		return m.boardScreen(height)
	}
	lines := slices.Concat([]string{m.progress()}, m.gap(), []string{m.rowLine(m.list.cursor, m.columns(), m.rowDetail)}, m.gap())
	return append(lines, m.paneLines(height-len(lines)-len(m.gap()))...)
}

// paneLines returns the tabs and the pane of the step under the cursor.
func (m *model) paneLines(height int) []string {
	row, pane := m.list.cursor, m.shownPane()
	if row == nil {
		return nil
	}
	e := m.drawState()
	e.events, e.answers = row.Version, m.detail.answers
	if pane == panes.Cause {
		e.at, e.height = m.now, height // it holds a countdown, and fills the room that it has
	}
	lines := m.pane.show(subject{row: row, pane: pane}, e, height-1, func() []string {
		return pane.Draw(panes.Input{
			Theme: &m.theme, Row: row, Now: m.now, Width: e.width, Height: height - 1, Brief: m.view == onBoard,
			Answer: m.detail.answer, Problem: m.detail.problem, Revealed: m.values.revealed[row.Plan],
		})
	})
	var tabs strings.Builder
	for _, tab := range panes.Of(row) {
		if tab == pane {
			tabs.WriteString(m.theme.Paint(theme.Accent, "["+string(tab)+"]"))
		} else {
			tabs.WriteString(m.theme.Paint(theme.Muted, " "+string(tab)+" "))
		}
	}
	var name string
	if room := m.width - theme.Width(tabs.String()+" ──  ──  ─ ↑ 00–00 of 00 "); room >= 12 {
		name = m.theme.Paint(theme.Strong, stepName(row, room)) + " " + m.theme.Paint(theme.Rule, "──") + " "
	}
	aside := m.pane.place()
	if m.width < roomy {
		aside = cmp.Or(phrase.RowApart(m.Board, row, true), aside) // the rows have no room for it
	}
	return append([]string{m.rule(name+tabs.String(), aside)}, lines...)
}

func (m *model) drawState() drawState {
	return drawState{width: m.width - 2, values: m.values.version, theme: m.theme}
}

// rule returns a line across the screen with a heading and, if there is room, an aside on the right.
func (m *model) rule(heading, aside string) string {
	dashes := func(n int) string { return m.theme.Paint(theme.Rule, strings.Repeat("─", max(0, n))) }
	left := " " + dashes(2) + " " + heading + " "
	if heading == "" {
		left = " "
	}
	room := m.width - 1 - theme.Width(left)
	if aside = theme.Cut(aside, room-1); aside != "" {
		return left + dashes(room-1-theme.Width(aside)) + " " + m.theme.Paint(theme.Muted, aside)
	}
	return left + dashes(room)
}
