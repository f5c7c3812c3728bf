package keys

import (
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"
)

// A Binding is what a key does on a screen, as things stand.
type Binding struct {
	*Key
	// Hint is the key's label in the footer. With none it is not offered there.
	Hint string
	// Blocked says why the key cannot act now, if it cannot.
	Blocked string
	Run     func() tea.Cmd
}

// Matches reports whether a press is of this key.
func (k *Key) Matches(press tea.KeyPressMsg) bool { return slices.Contains(k.Presses, press.String()) }

// Local makes a Binding's Run of something that only changes what is shown.
func Local(change func()) func() tea.Cmd {
	return func() tea.Cmd {
		change()
		return nil
	}
}

// Far is more lines than anything has.
const Far = math.MaxInt32

// Moving binds the keys that move by lines, by pages of that height, and to the ends. The hints are
// those of Down and End.
func Moving(move func(lines int), height int, downHint, endHint string) []Binding {
	by := func(lines int) func() tea.Cmd { return Local(func() { move(lines) }) }
	page := max(1, height-1)
	return []Binding{
		{Key: Up, Run: by(-1)},
		{Key: Down, Hint: downHint, Run: by(+1)},
		{Key: PageUp, Run: by(-page)},
		{Key: PageDown, Run: by(+page)},
		{Key: Top, Run: by(-Far)},
		{Key: End, Hint: endHint, Run: by(Far)},
	}
}
