package console

import (
	"slices"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/panes"
)

const (
	wheelLines    = 3
	longestFilter = 200
)

// scrolled returns the page that the movement keys scroll, or nil if they move the cursor.
func (m *model) scrolled() *page {
	switch m.screen() {
	case onDialog:
		return &m.dialog.page
	case onHelp:
		return &m.manual
	case onPlan:
		return &m.plan
	case onDetails:
		return &m.pane
	}
	return nil
}

func (m *model) move(by int) {
	if p := m.scrolled(); p != nil {
		p.move(by)
	} else {
		m.list.move(by)
	}
}

func (m *model) pageHeight() int {
	if p := m.scrolled(); p != nil {
		return max(1, p.height-1)
	}
	return max(1, len(m.frame.rows)-1)
}

func (m *model) scrollHint() string {
	p := m.scrolled()
	return when(p != nil && p.last() > 0, "scroll")
}

func (m *model) followHint() string {
	return when(m.screen() == onDetails && m.pane.follows && m.pane.away, "follow")
}

func (m *model) onWheel(wheel tea.MouseWheelMsg) {
	by := map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: +1}[wheel.Button]
	switch {
	case m.scrolled() != nil:
		m.move(by * wheelLines)
	case m.backdrop() == onBoard && wheel.Y >= m.frame.firstRow+len(m.frame.rows):
		m.pane.move(by * wheelLines)
	default:
		m.list.move(by)
	}
}

func (m *model) onClick(click tea.MouseClickMsg) {
	if at := click.Y - m.frame.firstRow; m.scrolled() == nil && at >= 0 && at < len(m.frame.rows) {
		m.list.cursor = m.frame.rows[at]
		m.list.sync(m.Board, m.now)
	}
}

func (m *model) back() {
	switch {
	case m.help:
		m.help = false
	case m.view != onBoard:
		m.view = onBoard
	default:
		m.chosen = ""
		m.clearFilter()
	}
}

func (m *model) backHint() string {
	if m.screen() != onBoard {
		return "back"
	}
	return when(m.list.filter != "", "clear filter")
}

func (m *model) toggleChart() {
	if m.view == onChart {
		m.view = onBoard
	} else {
		m.view = onChart
	}
}

func (m *model) chartHint() string { return when(m.view == onBoard, "chart") }

// shownPane returns the pane on the screen, if there is one.
func (m *model) shownPane() panes.Pane {
	switch row := m.list.cursor; {
	case row == nil || m.backdrop()&onPanes == 0:
		return ""
	case slices.Contains(panes.Of(row), m.chosen):
		return m.chosen
	default:
		return panes.Best(row)
	}
}

func (m *model) turnPane(by int) {
	all := panes.Of(m.list.cursor)
	m.chosen = all[(slices.Index(all, m.shownPane())+by+len(all))%len(all)]
}

func (m *model) goToProblem(direction int) {
	switch row := m.list.problem(direction); {
	case row != nil:
		m.list.cursor, m.chosen = row, ""
	case m.list.filter != "":
		m.refuse("No step that passes the filter needs attention.")
	default:
		m.refuse("No step needs attention.")
	}
}

func (m *model) problemHint() string {
	b := m.Board
	others := b.Count(board.Held) + b.Count(board.Failing) + b.Count(board.RollingBack) + b.Count(board.Bad) - b.CountVerdict(event.Skipped)
	if row := m.list.cursor; row != nil && row.NeedsAttention() {
		others--
	}
	return when(others > 0, "next problem")
}

func (m *model) typeFilter(typed string) {
	if m.screen() == onFilter && len(m.list.filter)+len(typed) <= longestFilter {
		m.list.setFilter(m.list.filter+text.Clean(typed), m.Board, m.now)
	}
}

func (m *model) eraseFilter() {
	_, size := utf8.DecodeLastRuneInString(m.list.filter)
	m.list.setFilter(m.list.filter[:len(m.list.filter)-size], m.Board, m.now)
}

func (m *model) clearFilter() {
	m.list.typing = false
	m.list.setFilter("", m.Board, m.now)
}
