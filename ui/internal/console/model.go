package console

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/panes"
	"github.com/slipway/slipway/ui/internal/theme"
)

const (
	framesPerSecond = 30
	// longRun is how long a run must have taken before the bell rings for it.
	longRun = 30 * time.Second
)

// A screen is what has the keyboard. Screens are bits, so that a key can name several.
type screen uint

const (
	onBoard screen = 1 << iota
	onDetails
	onChart
	onHelp
	onPlan
	onDialog
	onFilter
)

type model struct {
	Options
	ctx context.Context

	width, height int
	theme         theme.Theme
	profile       colorprofile.Profile
	background    *tea.BackgroundColorMsg
	unicode       bool
	clock         board.Clock
	now           time.Time

	// view is onBoard, onDetails or onChart. The other screens lie over it.
	view   screen
	help   bool
	list   list
	dialog *dialog
	flash  flash
	// chosen is the pane that the operator picked. Until then each step shows panes.Best.
	chosen panes.Pane

	pane, plan, manual page
	detail             loader
	values             values
	// answered holds the plans whose answer is on its way. The run's is nil.
	answered map[*event.Planned]bool

	detaching bool
	// settled and held are the run's state when it was last checked whether to ring the bell.
	settled *event.RunSettled
	held    int

	// tickDue is when the tick that is on its way will arrive, if one is.
	tickDue time.Time
	frame   frame
	keys    []section
}

type (
	changedMsg struct{ ended bool }
	tickMsg    struct{ due time.Time }
)

func newModel(ctx context.Context, opts Options) *model {
	return &model{
		Options: opts, ctx: ctx, view: onBoard, keys: keyTable(), unicode: theme.Unicode(opts.getenv),
		values: values{wanted: opts.Reveal}, answered: map[*event.Planned]bool{},
	}
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd { return tea.Batch(m.awaitChange, tea.RequestBackgroundColor) }

// Update implements [tea.Model]. It draws the frame as well, so that the board cannot change
// between handling a key and drawing the result.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.Lock.Lock()
	defer m.Lock.Unlock()
	m.now = m.clock.Read(m.Board, time.Now())
	m.list.sync(m.Board, m.now)

	cmd := m.route(msg)
	loads := tea.Batch(m.loadDetail(), m.loadConsequence(), m.loadValues())
	m.draw()
	return m, tea.Batch(cmd, loads, m.scheduleTick())
}

func (m *model) route(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case changedMsg:
		return m.onChange(msg)
	case tickMsg:
		if msg.due.Equal(m.tickDue) {
			m.tickDue = time.Time{}
		}
	case tea.KeyPressMsg:
		return m.onKey(msg)
	case tea.PasteMsg:
		m.typeFilter(msg.Content)
	case tea.MouseWheelMsg:
		m.onWheel(msg)
	case tea.MouseClickMsg:
		m.onClick(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		m.profile = msg.Profile
		m.chooseTheme()
	case tea.BackgroundColorMsg:
		m.background = &msg
		m.chooseTheme()
	case answerMsg:
		m.onAnswer(msg)
	case valuesMsg:
		m.onValues(msg)
	case doneMsg:
		m.onDone(msg)
	}
	return nil
}

// View implements [tea.Model].
func (m *model) View() tea.View {
	view := tea.NewView(m.frame.text)
	view.AltScreen, view.MouseMode = true, tea.MouseModeCellMotion
	return view
}

// awaitChange lets a burst of events cost one frame.
func (m *model) awaitChange() tea.Msg {
	if !sleep(m.ctx, time.Second/framesPerSecond) {
		return nil
	}
	_, open := <-m.Changed
	return changedMsg{ended: !open}
}

func (m *model) onChange(msg changedMsg) tea.Cmd {
	if msg.ended {
		return tea.Quit
	}
	b := m.Board
	if !b.Confirming && len(b.Questions) == 0 {
		clear(m.answered)
	}
	calls := b.Settled != nil && b.Settled != m.settled || b.Count(board.Held) > m.held
	m.settled, m.held = b.Settled, b.Count(board.Held)
	if calls && b.Elapsed(m.now) >= longRun {
		return tea.Batch(m.awaitChange, tea.Raw("\a"))
	}
	return m.awaitChange
}

// scheduleTick asks for the next frame in which something will have moved by itself.
func (m *model) scheduleTick() tea.Cmd {
	every := m.frame.movesEvery
	if every == 0 {
		return nil
	}
	wait := every - m.now.Sub(m.Board.Started)%every
	due := time.Now().Add(wait)
	if !m.tickDue.IsZero() && m.tickDue.Sub(due) < every/2 {
		return nil
	}
	m.tickDue = due
	return func() tea.Msg {
		sleep(m.ctx, wait)
		return tickMsg{due}
	}
}

// sleep reports whether the time has passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (m *model) chooseTheme() {
	switch {
	case m.profile < colorprofile.ANSI:
		m.theme = theme.Mono()
	case m.profile == colorprofile.ANSI || m.background == nil:
		m.theme = theme.Basic()
	default:
		m.theme = theme.For(m.background.IsDark())
	}
}

func (m *model) screen() screen {
	switch {
	case m.dialog != nil:
		return onDialog
	case m.list.typing:
		return onFilter
	}
	return m.backdrop()
}

// backdrop returns the screen that a dialog or the filter lies over.
func (m *model) backdrop() screen {
	if m.help {
		return onHelp
	}
	if _, open := m.question(); open {
		return onPlan
	}
	return m.view
}

// question returns the step whose plan waits for an answer. It is nil for the run's plan.
func (m *model) question() (row *board.Row, open bool) {
	if m.Board.Confirming {
		return nil, !m.answered[nil]
	}
	for _, row := range m.Board.Questions {
		if !m.answered[row.Plan] {
			return row, true
		}
	}
	return nil, false
}
