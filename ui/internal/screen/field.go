package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A Field is one line of text that the operator types.
type Field struct{ input textinput.Model }

// NewField returns a field that takes up to limit characters.
func NewField(limit int) *Field {
	input := textinput.New()
	input.CharLimit = limit
	input.KeyMap.Paste.SetEnabled(false) // it would run a program; the terminal's own paste works
	input.SetVirtualCursor(false)
	input.Focus()
	return &Field{input}
}

// Value returns what has been typed.
func (f *Field) Value() string { return f.input.Value() }

// Clear empties the field.
func (f *Field) Clear() { f.input.Reset() }

// Input takes a key or pasted text, and reports whether the value has changed.
func (f *Field) Input(msg tea.Msg) bool {
	before := f.Value()
	f.input, _ = f.input.Update(msg)
	return f.Value() != before
}

// PasteFault says why Input would alter or cut what a message pastes, if it would. A plan hides a
// variable's value, so nobody would see that.
func (f *Field) PasteFault(msg tea.Msg) string {
	paste, isPaste := msg.(tea.PasteMsg)
	switch content := strings.TrimSpace(paste.Content); {
	case !isPaste:
	case strings.ContainsFunc(content, unicode.IsControl):
		return "Nothing was pasted: the text has several lines, a tab or another control character."
	case utf8.RuneCountInString(f.Value()+content) > f.input.CharLimit:
		return fmt.Sprintf("Nothing was pasted: the text would be longer than %d characters.", f.input.CharLimit)
	}
	return ""
}

// Draw returns the text with its cursor, in at most width cells.
func (f *Field) Draw(width int) string {
	runes := []rune(f.Value())
	at := min(f.input.Position(), len(runes))
	before, after := text.Clean(string(runes[:at])), text.Clean(string(runes[at:]))
	before = theme.Squeeze(before, width-1-min(theme.Width(after), width/3))
	return before + "█" + theme.Cut(after, width-1-theme.Width(before))
}
