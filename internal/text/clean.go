// Package text makes text from clouds and files safe to show.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// commandMarks start a command to a CI runner: "::" for GitHub Actions at the start of a line,
// and the others anywhere in one, for older runners, Azure Pipelines and TeamCity.
var commandMarks = strings.NewReplacer("##[", "## [", "##vso[", "## vso[", "##teamcity[", "## teamcity[")

// Clean returns s as one line that no terminal, log viewer or CI runner will act on. Line breaks
// and tabs become spaces; other control characters and bidirectional controls are
// spelled out, as in \x1b; invalid bytes become U+FFFD. Cleaning twice changes nothing more.
func Clean(s string) string {
	if strings.ContainsFunc(s, unsafe) {
		s = spellOut(s)
	}
	if strings.Contains(s, "##") {
		s = commandMarks.Replace(s)
	}
	if rest := strings.TrimLeftFunc(s, unicode.IsSpace); isWorkflowCommand(rest) {
		s = s[:len(s)-len(rest)] + ": " + rest[1:]
	}
	return s
}

// isWorkflowCommand tells "::error::text" from the IPv6 prefix "::/0".
func isWorkflowCommand(s string) bool {
	name, ok := strings.CutPrefix(s, "::")
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(name))
	return ok && unicode.IsLetter(first) && strings.Contains(name, "::")
}

func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.IsControl(r) ||
		unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func spellOut(s string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			b.WriteByte(' ')
		case r == utf8.RuneError || !unsafe(r):
			b.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}
