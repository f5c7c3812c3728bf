package console

import (
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/slipway/slipway/ui/internal/theme"
)

// The smallest terminal that is drawn on.
const leastWidth, leastHeight = 40, 10

// A terminal is what is known of the one that the console is on.
type terminal struct {
	width, height int
	theme         theme.Theme
	profile       colorprofile.Profile
	background    *tea.BackgroundColorMsg
	unicode       bool
}

func (t *terminal) tooSmall() bool { return t.width < leastWidth || t.height < leastHeight }

// update takes the messages in which the terminal describes itself.
func (t *terminal) update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		t.width, t.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		t.profile = msg.Profile
		t.chooseTheme()
	case tea.BackgroundColorMsg:
		t.background = &msg
		t.chooseTheme()
	}
}

func (t *terminal) chooseTheme() {
	switch {
	case t.profile < colorprofile.ANSI:
		t.theme = theme.Mono()
	case t.profile == colorprofile.ANSI || t.background == nil:
		t.theme = theme.Basic()
	default:
		t.theme = theme.For(t.background.IsDark())
	}
}
