// Package screen is the contract between the console and its screens, and the parts that screens
// are made of. The console calls a screen on one goroutine, and with the boards locked.
package screen

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/ui/internal/keys"
)

// A Screen is one small model on the console's stack. The one on top has the keyboard.
type Screen interface {
	Layer() Layer
	// Bindings are its keys, in the order of the footer, which drops the later ones when it is short
	// of room. Of two for one press, the first counts.
	Bindings() []keys.Binding
	// Refresh catches up with the boards, and asks for what the screen needs. It is called after
	// every message, and a last time, out of view, when the screen is closed.
	Refresh(inView bool) tea.Cmd
	// Draw returns at most c.Height lines.
	Draw(c *Canvas) []string
}

// A Layer says how a screen lies on those below it.
type Layer int

// The layers.
const (
	// View takes the whole console, and gives way to a question.
	View Layer = iota
	// Modal takes the whole console, and is not interrupted.
	Modal
	// Sheet is a Modal that covers only as many lines at the bottom as it draws.
	Sheet
)

// A Titled screen draws the first line, for itself and for those above it that do not.
type Titled interface {
	Title(c *Canvas) string
}

// A Prompted screen starts the footer with what is being typed.
type Prompted interface {
	Prompt(c *Canvas) string
}

// A Listener gets the keys that it has not bound, pasted text, and the mouse.
type Listener interface {
	Input(msg tea.Msg) tea.Cmd
}

// A Root is the screen at the bottom of the stack. It ends the console with tea.Quit.
type Root interface {
	Screen
	Titled
	// Leave is for q. LeaveHint is that key's label.
	Leave() tea.Cmd
	LeaveHint() string
	// Notes are shown at the top of the help.
	Notes() []string
}

// A Console is what a screen may ask of the console. Each call takes effect at once, so that a key
// which is typed ahead reaches the screen that it was meant for.
type Console interface {
	// Context ends with the console.
	Context() context.Context
	Open(s Screen)
	// Offer opens a screen unless the operator is in the middle of something, and reports whether it did.
	Offer(s Screen) bool
	Close(s Screen)
	// Tell shows a line above the footer for a few seconds. Refuse shows one until the next key.
	Tell(news string)
	Refuse(reason string)
}

// A Done is the message by which work that may block gets back to the console, which calls it.
type Done func() tea.Cmd

// Later does work off the console's goroutine, and then gives its results to then, on that goroutine.
func Later[T any](work func() (T, error), then func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		value, err := work()
		return Done(func() tea.Cmd { return then(value, err) })
	}
}

// Sleep reports whether the time has passed before the context ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// WheelLines is how far a page scrolls for a notch of the wheel.
const WheelLines = 3

// Notches returns -1 for a turn of the wheel upwards, and +1 for one downwards.
func Notches(wheel tea.MouseWheelMsg) int {
	return map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: +1}[wheel.Button]
}
