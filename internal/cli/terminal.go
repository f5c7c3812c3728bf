package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/slipway/slipway/internal/text"
)

// canPrompt reports whether somebody can see a question and answer it.
func canPrompt() bool { return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stderr.Fd()) }

// canDraw reports whether the console can take over the terminal.
func canDraw() bool {
	return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) && os.Getenv("TERM") != "dumb"
}

// askForCode leaves the echo on, so that an interrupt cannot leave the terminal without it. A code
// is good for one use.
func askForCode(profile string) (string, error) {
	fmt.Fprintf(os.Stderr, "MFA code for profile %s: ", text.Clean(profile))
	var code string
	if _, err := fmt.Fscanln(os.Stdin, &code); err != nil {
		return "", fmt.Errorf("no MFA code was given: %w", err)
	}
	return strings.TrimSpace(code), nil
}
