package console

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

const framesPerSecond = 30

// A model is the stack of screens, and what they share: the terminal, and the line above the footer.
// It implements screen.Console.
type model struct {
	ctx      context.Context
	feeds    *feed.Set
	readOnly bool
	terminal terminal
	root     screen.Root
	stack    []screen.Screen
	// closed are the screens that have yet to hear that they are out of view.
	closed []screen.Screen
	flash  flash
	frame  frame
	// tickDue is when the tick that is on its way will arrive, if one is.
	tickDue time.Time
}

type (
	changedMsg struct{}
	tickMsg    struct{ due time.Time }
)

func newModel(ctx context.Context, opts Options) *model {
	m := &model{ctx: ctx, feeds: opts.Feeds, readOnly: opts.ReadOnly, terminal: terminal{unicode: theme.Unicode(opts.getenv)}}
	m.root = opts.Root(m)
	m.stack = []screen.Screen{m.root}
	return m
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd { return tea.Batch(m.awaitChange, tea.RequestBackgroundColor) }

// Update implements [tea.Model]. It draws the frame as well, so that no board can change between
// handling a key and drawing the result.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.feeds.Lock()
	defer m.feeds.Unlock()
	// A key acts on the screens as they were drawn, so they catch up only after it.
	routed := m.route(msg)
	refreshed := m.refresh()
	m.draw()
	return m, tea.Batch(routed, refreshed, m.scheduleTick())
}

func (m *model) route(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case changedMsg:
		return m.awaitChange
	case tickMsg:
		if msg.due.Equal(m.tickDue) {
			m.tickDue = time.Time{}
		}
	case screen.Done:
		return msg()
	case tea.KeyPressMsg:
		return m.onKey(msg)
	case tea.PasteMsg, tea.MouseWheelMsg, tea.MouseClickMsg:
		return m.pass(msg)
	case tea.WindowSizeMsg:
		m.terminal.update(msg)
		// What is in view is known only once it has been drawn, so the screens get to refresh again.
		return func() tea.Msg { return tickMsg{} }
	default:
		m.terminal.update(msg)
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
	if !screen.Sleep(m.ctx, time.Second/framesPerSecond) {
		return nil
	}
	select {
	case <-m.feeds.Changed():
		return changedMsg{}
	case <-m.ctx.Done():
		return nil
	}
}

// scheduleTick asks for the next frame in which something will have moved by itself.
func (m *model) scheduleTick() tea.Cmd {
	every := m.frame.movesEvery
	if every == 0 {
		return nil
	}
	wait := every - m.frame.phase%every
	due := time.Now().Add(wait)
	if !m.tickDue.IsZero() && m.tickDue.Sub(due) < every/2 {
		return nil
	}
	m.tickDue = due
	return func() tea.Msg {
		screen.Sleep(m.ctx, wait)
		return tickMsg{due}
	}
}
