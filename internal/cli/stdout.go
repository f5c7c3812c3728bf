package cli

import (
	"fmt"
	"os"

	"github.com/charmbracelet/x/term"

	"github.com/slipway/slipway/engine/event"
)

// A checkedFile remembers that a write failed, for the writers that do not say so. It can still be
// recognised as a terminal.
type checkedFile struct {
	term.File
	err error
}

func newStdout() *checkedFile { return &checkedFile{File: os.Stdout} }

func (f *checkedFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("write the output: %w", err)
	}
	return n, err
}

// exitOutputLost ends a command whose product is its output, if that could not be written. Such a
// command writes to no cloud, which is what the code promises.
const exitOutputLost = event.ExitRefused

// printOut prints to standard output, for a command that shows no run.
func printOut(content string) error {
	out := newStdout()
	_, _ = fmt.Fprint(out, content)
	return out.err
}
