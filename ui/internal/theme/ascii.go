package theme

import (
	"runtime"
	"strings"
	"unicode/utf8"
)

// Unicode reports whether the locale is UTF-8.
func Unicode(getenv func(string) string) bool {
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := strings.ToLower(getenv(name)); locale != "" {
			return strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
		}
	}
	return runtime.GOOS == "windows" // which has no such variables
}

// standIns holds an ASCII character for each glyph that the console draws.
var standIns = map[rune]byte{
	'✓': '+', '✗': 'x', '↩': '<', '○': 'o', '◆': '*', '◔': '~', '⊘': '/', '≠': '#', '–': '-',
	'◐': '|', '◓': '/', '◑': '-', '◒': '\\', '▸': '>', '→': '>', '←': '<', '↑': '^', '↓': 'v', '·': '-', '…': '~',
	'█': '#', '╌': ':', '■': '#', '□': '.', '━': '=', '─': '-', '│': '|', '«': '<', '×': 'x',
	'●': '*', '▾': 'v', '›': '>', '╭': '+', '╮': '+', '╰': '+', '╯': '+',
	'▁': '_', '▂': '.', '▃': ':', '▄': '=', '▅': '+', '▆': '*', '▇': '%', '▲': '^',
}

// ASCII returns s without any other character, in the same number of cells.
func ASCII(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch standIn, known := standIns[r]; {
		case r < utf8.RuneSelf:
			b.WriteRune(r)
		case known:
			b.WriteByte(standIn)
		default:
			b.WriteString(strings.Repeat("?", Width(string(r))))
		}
	}
	return b.String()
}
