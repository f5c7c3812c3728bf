package console

import (
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A list is the rows that pass the filter, and the cursor among them.
type list struct {
	rows []*board.Row
	// cursor is a step and not a position, so nothing but a key can move it. It is nil in an empty list.
	cursor *board.Row
	top    int

	filter string
	typing bool

	// widest is the width of the longest of the first measured ids.
	widest, measured int
}

// sync catches up with the board. Without a filter it costs nothing for the rows that it has seen.
func (l *list) sync(b *board.Board, now time.Time) {
	for _, row := range b.Rows[l.measured:] {
		l.widest = max(l.widest, theme.Width(row.ID))
	}
	l.measured = len(b.Rows)

	l.rows = b.Rows
	if terms := l.terms(); len(terms) > 0 {
		l.rows = nil
		for _, row := range b.Rows {
			if row == l.cursor || matches(b, row, terms, now) {
				l.rows = append(l.rows, row)
			}
		}
	}
	if l.cursor == nil && len(l.rows) > 0 {
		l.cursor = l.rows[0]
	}
}

func (l *list) terms() []string { return strings.Fields(strings.ToLower(l.filter)) }

// problemsOnly is the term that matches the rows which need attention.
const problemsOnly = "!"

func matches(b *board.Board, row *board.Row, terms []string, now time.Time) bool {
	state, _ := phrase.State(row, now)
	words := strings.ToLower(row.ID + " " + state + " " + phrase.Where(b, row))
	for _, term := range terms {
		if !strings.Contains(words, term) && (term != problemsOnly || !row.NeedsAttention()) {
			return false
		}
	}
	return true
}

func (l *list) setFilter(filter string, b *board.Board, now time.Time) {
	l.filter = filter
	if l.cursor != nil && !matches(b, l.cursor, l.terms(), now) {
		l.cursor = nil
	}
	l.sync(b, now)
}

func (l *list) position() int {
	if l.cursor == nil {
		return 0
	}
	at, _ := slices.BinarySearchFunc(l.rows, l.cursor.Index, func(row *board.Row, index int) int { return row.Index - index })
	return at
}

func (l *list) move(by int) {
	if len(l.rows) > 0 {
		l.cursor = l.rows[clamp(l.position()+by, len(l.rows)-1)]
	}
}

// problem returns the next row in a direction that needs attention, going round the end, or nil.
func (l *list) problem(direction int) *board.Row {
	n, from := len(l.rows), l.position()
	for i := 1; i <= n; i++ {
		if row := l.rows[(from+n+i*direction)%n]; row.NeedsAttention() {
			return row
		}
	}
	return nil
}

// window scrolls as little as will show the cursor, and returns the rows in view.
func (l *list) window(height int) []*board.Row {
	at := l.position()
	l.top = clamp(max(min(l.top, at), at-height+1), len(l.rows)-height)
	return l.rows[l.top:min(len(l.rows), l.top+height)]
}

// clamp returns n within 0 and limit, or 0 if the limit is negative.
func clamp(n, limit int) int { return max(0, min(n, limit)) }
