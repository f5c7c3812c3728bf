package screen

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
)

// A List is items, and a cursor among them.
type List[Item comparable] struct {
	// Cursor is an item and not a position, so nothing but a key can move it. It is the zero value in
	// an empty list.
	Cursor Item

	items  []Item
	top    int
	inView []Item
	// firstLine is the line of the terminal that the first item in view is on.
	firstLine int
}

// Items returns them all.
func (l *List[Item]) Items() []Item { return l.items }

// Set replaces the items. The cursor stays on its own if that is among them.
func (l *List[Item]) Set(items []Item) {
	l.items = items
	if slices.Contains(items, l.Cursor) {
		return
	}
	l.Cursor = *new(Item)
	l.Move(0)
}

func (l *List[Item]) position() int { return max(0, slices.Index(l.items, l.Cursor)) }

// Move moves the cursor by some items.
func (l *List[Item]) Move(by int) {
	if len(l.items) > 0 {
		l.Cursor = l.items[clamp(l.position()+by, len(l.items)-1)]
	}
}

// Seek moves the cursor to the next wanted item in a direction, going round the end, and reports
// whether there is one.
func (l *List[Item]) Seek(direction int, wanted func(Item) bool) bool {
	n, from := len(l.items), l.position()
	for i := 1; i <= n; i++ {
		if item := l.items[(from+n+i*direction)%n]; wanted(item) {
			l.Cursor = item
			return true
		}
	}
	return false
}

// Window scrolls as little as will show the cursor, and returns the items in view. They are to be
// drawn from a line of the canvas on.
func (l *List[Item]) Window(line, height int) []Item {
	const titleLines = 1
	at := l.position()
	l.top = clamp(max(min(l.top, at), at-height+1), len(l.items)-height)
	l.inView, l.firstLine = l.items[l.top:min(len(l.items), l.top+height)], line+titleLines
	return l.inView
}

// InView returns what Window last did.
func (l *List[Item]) InView() []Item { return l.inView }

// Place says which items are in view, if not all are.
func (l *List[Item]) Place() string { return place(l.top, len(l.inView), len(l.items)) }

// Bindings are the keys that move the cursor.
func (l *List[Item]) Bindings() []keys.Binding { return keys.Moving(l.Move, len(l.inView), "", "") }

// Mouse follows a click or the wheel. It reports false if the pointer is below the list.
func (l *List[Item]) Mouse(msg tea.Msg) bool {
	mouse, ok := msg.(tea.MouseMsg)
	if !ok {
		return true
	}
	at := mouse.Mouse().Y - l.firstLine
	if at >= len(l.inView) {
		return false
	}
	switch msg := msg.(type) {
	case tea.MouseWheelMsg:
		l.Move(Notches(msg))
	case tea.MouseClickMsg:
		if at >= 0 {
			l.Cursor = l.inView[at]
		}
	}
	return true
}
