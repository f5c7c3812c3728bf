package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

var cleaned = map[string]string{
	"plain 日本語 👩‍💻":             "plain 日本語 👩‍💻",
	"\x1b[2J\x1b]0;title\a":     `\x1b[2J\x1b]0;title\x07`,
	"a\r\nb\tc\rd":              "a b c d",
	"\u009b31m \u202egnp.exe":   `\x9b31m \u202egnp.exe`,
	"bad \xff byte":             "bad \ufffd byte",
	"::error::boom":             ": :error::boom",
	"\n  ::add-mask::x":         "   : :add-mask::x",
	"x ##vso[task.complete]":    "x ## vso[task.complete]",
	"##[error] ##teamcity[a b]": "## [error] ## teamcity[a b]",
	"::/0":                      "::/0",
	"std::vector::at":           "std::vector::at",
}

func TestClean(t *testing.T) {
	for in, want := range cleaned {
		if got := Clean(in); got != want {
			t.Errorf("Clean(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzClean(f *testing.F) {
	for in := range cleaned {
		f.Add(in)
	}
	f.Fuzz(func(t *testing.T, in string) {
		got := Clean(in)
		harmful := strings.ContainsFunc(got, func(r rune) bool { return unsafe(r) && r != utf8.RuneError })
		if harmful || !utf8.ValidString(got) || Clean(got) != got || isWorkflowCommand(strings.TrimSpace(got)) {
			t.Errorf("Clean(%q) = %q", in, got)
		}
	})
}

func TestMask(t *testing.T) {
	mask := NewMask("hunter2", "hunter2-and-more", "true", `pa"ss\word`, "-----KEY-----\nc2VjcmV0\n")
	for in, want := range map[string]string{
		"password hunter2-and-more, hunter2": "password (hidden), (hidden)",
		"true":                               "true",
		`{"p":"pa\"ss\\word"}`:               `{"p":"(hidden)"}`,
		"line c2VjcmV0":                      "line (hidden)",
	} {
		if got := mask.Hide(in); got != want {
			t.Errorf("Hide(%q) = %q, want %q", in, got, want)
		}
	}
}
