package screen

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/theme"
)

// problemsOnly is the term that matches what needs attention.
const problemsOnly = "!"

// A Filter narrows a list to what matches every word of a text. It is also the screen on which
// that is typed.
type Filter struct {
	console Console
	field   *Field
	terms   []string
	// changed is called after each change of the text, and move for the arrows.
	changed func()
	move    func(by int)
}

// NewFilter returns a filter that everything passes.
func NewFilter(console Console, changed func(), move func(by int)) *Filter {
	const longest = 200
	return &Filter{console: console, field: NewField(longest), changed: changed, move: move}
}

// Active reports whether anything can fail to match.
func (f *Filter) Active() bool { return len(f.terms) > 0 }

// Matches reports whether something that these words describe passes.
func (f *Filter) Matches(words string, needsAttention bool) bool {
	words = strings.ToLower(words)
	for _, term := range f.terms {
		asProblem := term == problemsOnly && needsAttention
		if !asProblem && !strings.Contains(words, term) {
			return false
		}
	}
	return true
}

// Summary says how much passes, if there is a filter.
func (f *Filter) Summary(passing, total int) string {
	return theme.When(f.Active(), fmt.Sprintf("/%s: %d of %d", theme.Cut(text.Clean(f.field.Value()), 20), passing, total))
}

// Clear lets everything pass again.
func (f *Filter) Clear() {
	f.field.Clear()
	f.apply()
}

func (f *Filter) apply() {
	f.terms = strings.Fields(strings.ToLower(f.field.Value()))
	f.changed()
}

// Opener is the key that starts typing.
func (f *Filter) Opener() keys.Binding {
	return keys.Binding{Key: keys.Filter, Hint: "filter", Run: keys.Local(func() { f.console.Open(f) })}
}

// Layer implements Screen.
func (*Filter) Layer() Layer { return Sheet }

// Bindings implements Screen.
func (f *Filter) Bindings() []keys.Binding {
	return []keys.Binding{
		{Key: keys.Submit, Hint: "keep", Run: keys.Local(func() { f.console.Close(f) })},
		{Key: keys.Escape, Hint: "clear", Run: keys.Local(func() {
			f.Clear()
			f.console.Close(f)
		})},
		{Key: keys.Previous, Run: keys.Local(func() { f.move(-1) })},
		{Key: keys.Next, Run: keys.Local(func() { f.move(+1) })},
	}
}

// Refresh implements Screen.
func (*Filter) Refresh(bool) tea.Cmd { return nil }

// Draw implements Screen.
func (*Filter) Draw(*Canvas) []string { return nil }

// Input implements Listener.
func (f *Filter) Input(msg tea.Msg) tea.Cmd {
	if f.field.Input(msg) {
		f.apply()
	}
	return nil
}

// Prompt implements Prompted.
func (f *Filter) Prompt(c *Canvas) string {
	example := theme.When(f.field.Value() == "" && c.Width >= Roomy, " a name, a state, or ! for problems")
	return c.Theme.Paint(theme.Accent, "/") + f.field.Draw(c.Width/2) + c.Theme.Paint(theme.Muted, example)
}
