package console

import (
	"slices"

	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

func (m *model) planRows() []*board.Row {
	if row, _ := m.question(); row != nil {
		return []*board.Row{row}
	}
	return m.Board.Rows
}

// planScreen keeps where the run acts, and the totals, in sight while the changes scroll.
func (m *model) planScreen(height int) []string {
	th, e := &m.theme, m.drawState()
	heading, about := "Plan", subject{}
	question := phrase.Totals(th, m.Board.Plan)
	if row, _ := m.question(); row != nil {
		heading, about = "The plan has changed", subject{row: row, plan: row.Plan}
		question = th.Paint(theme.Strong, "Retry "+row.ID+" with this plan?")
	}
	lines := slices.Concat(m.gap(), m.placeLines(height/3), m.gap())
	below := append([]string{m.rule("", "")}, theme.Hang(" ", question, m.width-1)...)
	text := m.plan.show(about, e, max(1, height-len(lines)-len(below)-1), func() []string {
		plan := phrase.Plan(th, m.Board, m.planRows(), m.values.revealed, e.width)
		return plan[:max(0, len(plan)-1)]
	})
	lines = append(lines, m.rule(th.Paint(theme.Strong, heading), m.plan.place()))
	return append(append(lines, text...), below...)
}

// placeLines names where the run acts in at most height lines, and counts the places left out.
func (m *model) placeLines(height int) []string {
	var lines []string
	places := phrase.Places(&m.theme, m.Board)
	for i, place := range places {
		more, room := place.Lines(m.width-2), height
		if i < len(places)-1 {
			room-- // for the count
		}
		if len(lines)+len(more) > room {
			lines = append(lines, m.theme.Paint(theme.Warn, "and "+phrase.Count(len(places)-i, "more place")+": each step below names its own"))
			break
		}
		lines = append(lines, more...)
	}
	return theme.Indent(" ", lines)
}
