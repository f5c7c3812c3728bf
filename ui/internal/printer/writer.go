// Package printer writes a run as plain lines, JSON lines and a Markdown summary.
package printer

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/phrase"
)

// A Writer writes whole lines. After a failure it writes nothing more, so that a closed pipe or a
// full disk costs one output and not the run.
type Writer struct {
	to     io.Writer
	err    error
	writes int
}

// NewWriter returns a Writer to w, which may be nil for no output.
func NewWriter(w io.Writer) *Writer { return &Writer{to: w} }

// Err returns the first failure.
func (w *Writer) Err() error { return w.err }

// Writes returns the number of writes so far.
func (w *Writer) Writes() int { return w.writes }

// Print writes s as it is.
func (w *Writer) Print(s string) {
	if w.to != nil && w.err == nil && s != "" {
		_, w.err = io.WriteString(w.to, s)
		w.writes++
	}
}

// JSON writes an event as one line.
func (w *Writer) JSON(e event.Event) {
	if w.to == nil {
		return
	}
	// Marshal refuses only event types defined outside package event, which readers would ignore anyway.
	if line, err := event.Marshal(e); err == nil {
		w.Print(string(line) + "\n")
	}
}

// plainSigns spells slipway's own signs in ASCII, which every log viewer can show.
var plainSigns = strings.NewReplacer(phrase.Dot, ", ", "→", "->", "│", "|")

// Lines writes lines for people to read.
func (w *Writer) Lines(lines ...string) {
	var block strings.Builder
	for _, line := range lines {
		block.WriteString(cleanLine(plainSigns.Replace(line)) + "\n")
	}
	w.Print(block.String())
}

// Verbatim writes a line of outside text, such as a log line, without turning its symbols into ASCII.
func (w *Writer) Verbatim(line string) { w.Print(cleanLine(line) + "\n") }

// cleanLine checks a finished line, because pieces that are clean apart can still spell a CI
// workflow command together.
func cleanLine(line string) string {
	bare := ansi.Strip(line)
	if clean := text.Clean(bare); clean != bare {
		return clean
	}
	return line
}
