package runview

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A table is the rows of a run that pass the filter, and the cursor among them.
type table struct {
	env    Env
	feed   *feed.Feed
	list   screen.List[*board.Row]
	filter *screen.Filter
	// widest is the width of the longest of the first measured ids.
	widest, measured int
}

func newTable(env Env, s Step) *table {
	t := &table{env: env, feed: s.Feed}
	t.list.Cursor = s.Row
	t.filter = screen.NewFilter(env.Console, func() { t.show(nil) }, t.list.Move)
	return t
}

func (t *table) step() Step { return Step{t.feed, t.list.Cursor} }

// refresh catches up with the board. A step that no longer passes stays while the cursor is on it.
func (t *table) refresh() {
	rows := t.feed.Board.Rows
	for _, row := range rows[t.measured:] {
		t.widest = max(t.widest, theme.Width(row.ID))
	}
	t.measured = len(rows)
	t.show(t.list.Cursor)
}

func (t *table) show(kept *board.Row) {
	b := t.feed.Board
	if !t.filter.Active() {
		t.list.Set(b.Rows)
		return
	}
	now := t.feed.Now()
	t.list.Set(slices.DeleteFunc(slices.Clone(b.Rows), func(row *board.Row) bool {
		state, _ := phrase.State(row, now)
		return row != kept && !t.filter.Matches(row.ID+" "+state+" "+phrase.Where(b, row), row.NeedsAttention())
	}))
}

// problemKeys go to the steps that need attention, and call moved when they have.
func (t *table) problemKeys(moved func()) []keys.Binding {
	b := t.feed.Board
	others := b.Count(board.Held) + b.Count(board.Failing) + b.Count(board.RollingBack) + b.Count(board.Bad) - b.CountVerdict(event.Skipped)
	if row := t.list.Cursor; row != nil && row.NeedsAttention() {
		others--
	}
	return t.env.ProblemKeys(others > 0, t.filter, func(direction int) bool {
		found := t.list.Seek(direction, (*board.Row).NeedsAttention)
		if found {
			moved()
		}
		return found
	})
}

// ProblemKeys binds the keys that seek, in a direction, a step that needs attention.
func (e Env) ProblemKeys(anyOther bool, filter *screen.Filter, seek func(direction int) bool) []keys.Binding {
	seeking := func(direction int) func() tea.Cmd {
		return keys.Local(func() {
			if !seek(direction) {
				e.Console.Refuse("No step " + theme.When(filter.Active(), "that passes the filter ") + "needs attention.")
			}
		})
	}
	return []keys.Binding{
		{Key: keys.NextProblem, Hint: theme.When(anyOther, "next problem"), Run: seeking(+1)},
		{Key: keys.PreviousProblem, Run: seeking(-1)},
	}
}

// A middle is the wide column of the rows.
type middle struct {
	heading string
	// widest keeps a row's time close to the rest of it on a very wide screen.
	widest int
	draw   func(row *board.Row, width int) string
}

// draw returns the progress line and the rows, which take the lines that they need out of height.
func (t *table) draw(c *screen.Canvas, height int, m middle) []string {
	b, rows := t.feed.Board, Painter{c, t.feed.Board, t.feed.Now()}
	lines := append([]string{progress(c, b)}, c.Gap()...)
	height = max(1, min(len(b.Rows), height-len(lines)-1-len(c.Gap())))
	inView, cols := t.list.Window(len(lines)+1, height), rows.columns(t.widest, m.widest)

	headings := theme.Spaces(markWidth) + theme.Fit("STEP", cols.step) + theme.Fit("WHERE", cols.where) + theme.Fit("STATE", cols.state)
	aside := theme.Join("  ", t.filter.Summary(len(t.list.Items()), len(b.Rows)), t.list.Place(), "TIME")
	width := markWidth + cols.step + cols.where + cols.state + cols.detail + timeWidth
	headings = theme.FirstFit(width-theme.Width(aside)-1, headings+m.heading, strings.TrimRight(headings, " "))
	body := []string{c.Theme.Paint(theme.Muted, theme.Between(headings, aside, width))}
	for _, row := range inView {
		body = append(body, rows.line(row, cols, m, row == t.list.Cursor))
	}
	if len(inView) == 0 {
		empty := "No steps yet."
		if t.filter.Active() {
			empty = "No step passes the filter."
		}
		body = append(body, theme.Spaces(markWidth)+c.Theme.Paint(theme.Muted, empty))
	}
	return slices.Concat(lines, screen.Fill(body, 1+height), c.Gap())
}
