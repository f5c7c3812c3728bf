package runview

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A Board is the screen of one run: a row for each step, and the pane of the one under the cursor.
// It implements screen.Root and Source.
type Board struct {
	env       Env
	feed      *feed.Feed
	table     *table
	panes     *Panes
	questions Questions
	bell      Bell
	detaching bool
}

// NewBoard returns the screen of a run, which ends the console when the run ends.
func NewBoard(env Env, f *feed.Feed) *Board {
	return &Board{env: env, feed: f, table: newTable(env, Step{Feed: f}), panes: NewPanes(env)}
}

// Layer implements screen.Screen.
func (*Board) Layer() screen.Layer { return screen.View }

// Step implements Source.
func (b *Board) Step() Step { return b.table.step() }

// StepKeys implements Source.
func (b *Board) StepKeys() []keys.Binding {
	return append(b.env.Acts(b.Step()), b.table.problemKeys(b.panes.Unchoose)...)
}

// Bindings implements screen.Screen.
func (b *Board) Bindings() []keys.Binding {
	filter := b.table.filter
	back := keys.Binding{Key: keys.Back, Hint: theme.When(filter.Active(), "clear filter"), Run: keys.Local(func() {
		b.panes.Unchoose()
		filter.Clear()
	})}
	chart := keys.Binding{Key: keys.Chart, Hint: "chart", Run: keys.Local(func() { b.env.Console.Open(&chart{table: b.table, toDetails: b.openDetails}) })}
	return slices.Concat(b.StepKeys(), []keys.Binding{b.panes.Reveal(), back, b.panes.Opener(b)}, b.panes.Turning(),
		[]keys.Binding{filter.Opener(), chart}, b.table.list.Bindings())
}

func (b *Board) openDetails() tea.Cmd { return b.panes.Opener(b).Run() }

// Input implements screen.Listener.
func (b *Board) Input(msg tea.Msg) tea.Cmd {
	if !b.table.list.Mouse(msg) {
		b.panes.Wheel(msg)
	}
	return nil
}

// Refresh implements screen.Screen.
func (b *Board) Refresh(inView bool) tea.Cmd {
	if b.feed.Ended() {
		return tea.Quit
	}
	b.table.refresh()
	b.questions.Refresh(b.env, b.feed)
	return tea.Batch(b.panes.Refresh(b.Step(), inView), b.bell.Check(b.feed))
}

// Title implements screen.Titled.
func (b *Board) Title(c *screen.Canvas) string { return b.env.title(c, b.feed, places(b.feed.Board)) }

// Draw implements screen.Screen.
func (b *Board) Draw(c *screen.Canvas) []string {
	note := append(c.Gap(), NoteLine(c, b.Notes())...)
	height := c.Height - len(note)
	lines := b.table.draw(c, height-max(3, height/3), b.painter(c).details())
	return slices.Concat(screen.Fill(append(lines, b.panes.Draw(c, height-len(lines))...), height), note)
}

// Headline implements Source.
func (b *Board) Headline(c *screen.Canvas) []string {
	rows := b.painter(c)
	lines := append([]string{progress(c, b.feed.Board)}, c.Gap()...)
	if row := b.table.list.Cursor; row != nil {
		lines = append(lines, rows.line(row, rows.columns(b.table.widest, widestDetail), rows.details(), true))
	}
	return lines
}

func (b *Board) painter(c *screen.Canvas) Painter { return Painter{c, b.feed.Board, b.feed.Now()} }

// Notes implements screen.Root.
func (b *Board) Notes() []string { return phrase.Notes(b.feed.Board) }

// Leave asks the run to end, which ends the console. Asking twice gives the terminal back at once,
// for a run that is slow to end.
func (b *Board) Leave() tea.Cmd {
	if b.detaching {
		return tea.Quit
	}
	b.detaching = true
	b.env.Console.Tell("Detaching. Nothing in the cloud changes.")
	return b.env.Do(b.feed, event.Detach{}, "")
}

// LeaveHint implements screen.Root.
func (b *Board) LeaveHint() string {
	if b.feed.Board.Open() == 0 || b.feed.Board.Confirming {
		return "quit"
	}
	return "detach"
}
