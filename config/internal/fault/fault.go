// Package fault collects what is wrong with a user's files, so that one run reports all of it.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/text"
)

const (
	// maxKept bounds the work spent on a file that is wrong throughout.
	maxKept  = 1000
	maxShown = 100
	// maxCount does the same for one fault that is met over and over.
	maxCount = 100_000
	// maxLength cuts a message that quotes something huge.
	maxLength = 1000
)

type entry struct {
	at      spec.Position
	message string
}

// problem returns e without its advice, since the same fault may come with other advice.
func (e entry) problem() entry {
	e.message, _, _ = strings.Cut(e.message, "; ")
	return e
}

// A set holds each entry once, since many steps can read one faulty file.
type set struct {
	entries []entry
	seen    map[entry]bool
}

func (s *set) add(at spec.Position, format string, args []any) {
	if len(s.entries) >= maxKept {
		return
	}
	e := entry{at, fmt.Sprintf(format, args...)}
	if s.seen[e.problem()] {
		return
	}
	if s.seen == nil {
		s.seen = map[entry]bool{}
	}
	s.seen[e.problem()] = true
	s.entries = append(s.entries, e)
}

// lines returns the entries file by file, from the top of each.
func (s *set) lines(mask text.Mask) []string {
	first := map[string]int{}
	for i, e := range slices.Backward(s.entries) {
		first[e.at.File] = i
	}
	var lines []string
	for _, e := range slices.SortedStableFunc(slices.Values(s.entries), func(a, b entry) int {
		return cmp.Or(first[a.at.File]-first[b.at.File], a.at.Line-b.at.Line, a.at.Column-b.at.Column)
	}) {
		line := mask.Hide(e.message)
		if len(line) > maxLength {
			line = strings.ToValidUTF8(line[:maxLength], "") + "…"
		}
		if where := e.at.String(); where != "" {
			line = where + ": " + line
		}
		lines = append(lines, text.Clean(line))
	}
	return lines
}

// A List is the faults and warnings found so far. The zero value is ready to use.
type List struct {
	faults, warnings set
	count, compared  int
}

// Add records a fault. Its message says what is wrong and, after a semicolon, how to mend it.
func (l *List) Add(at spec.Position, format string, args ...any) {
	l.count++
	l.faults.add(at, format, args)
}

// Warn records something that does not stop a run.
func (l *List) Warn(at spec.Position, format string, args ...any) { l.warnings.add(at, format, args) }

// Count is how often Add was called. Callers compare two readings to skip a check that would only
// restate an earlier fault.
func (l *List) Count() int { return l.count }

// Full reports whether further faults would go unrecorded, so that looking for them is waste.
func (l *List) Full() bool { return len(l.faults.entries) >= maxKept || l.count >= maxCount }

// Warnings returns the warnings, safe to show.
func (l *List) Warnings(mask text.Mask) []string { return l.warnings.lines(mask) }

// Err returns the faults, one a line and safe to show, or nil if there are none.
func (l *List) Err(mask text.Mask) error {
	lines := l.faults.lines(mask)
	if hidden := len(lines) - maxShown; hidden > 0 {
		bound := ""
		if l.Full() {
			bound = "at least "
		}
		lines = append(lines[:maxShown], fmt.Sprintf("and %s%d more; mend these first", bound, hidden))
	}
	errs := make([]error, len(lines))
	for i, line := range lines {
		errs[i] = errors.New(line)
	}
	return errors.Join(errs...)
}
