package theme

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Width returns the number of cells that s takes.
func Width(s string) int { return ansi.StringWidth(s) }

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(0, n)) }

// Pad returns s with spaces added to make at least width cells.
func Pad(s string, width int) string { return s + Spaces(width-Width(s)) }

// Cut returns s in at most width cells, with an ellipsis for what is left out.
func Cut(s string, width int) string {
	if width <= 0 {
		return ""
	}
	if len(s) <= width {
		return s
	}
	return ansi.Truncate(s, width, "…")
}

// Fit returns s in exactly width cells.
func Fit(s string, width int) string { return Pad(Cut(s, width), width) }

// Squeeze is [Cut] for a name: it leaves out the middle, since long names tend to differ at the end.
func Squeeze(s string, width int) string {
	whole := Width(s)
	if whole <= width || width < 8 {
		return Cut(s, width)
	}
	tail := ansi.TruncateLeft(s, whole-width/2, "")
	return ansi.Truncate(s, width-Width(tail)-1, "") + "…" + tail
}

// Between returns left and right at the two ends of width cells. If both do not fit, left is cut.
func Between(left, right string, width int) string {
	if right == "" {
		return Fit(left, width)
	}
	return Fit(Fit(left, width-Width(right)-1)+" "+right, width)
}

// Hang breaks text to fit after prefix in width cells, and indents what runs over to match. If the
// prefix leaves little room, the text goes beneath it. A width of 0 is that of a file, and breaks nothing.
func Hang(prefix, text string, width int) []string {
	indent := Width(prefix)
	if width == 0 || indent+Width(text) <= width {
		return []string{prefix + text}
	}
	if indent > max(0, width*2/3) {
		return append([]string{strings.TrimRight(prefix, " ")}, Hang(Spaces(min(4, width/2)), text, width)...)
	}
	return hangBeside(prefix, text, width)
}

func hangBeside(prefix, text string, width int) []string {
	indent := Width(prefix)
	if width == 0 {
		return []string{prefix + text}
	}
	lines := wrap(text, max(2, width-indent))
	var tone string
	for i, line := range lines {
		// Each line must carry its own tone, since any of them may be the first on the screen.
		line = tone + line
		if tone = openTone(line); tone != "" {
			line += endTone
		}
		lines[i], prefix = prefix+line, Spaces(indent)
	}
	return lines
}

// wrap breaks text at spaces, so that a name with hyphens stays whole. Only a word that is longer than
// a line is broken: after a slash or a hyphen if it has one.
func wrap(text string, width int) []string {
	var lines []string
	var line string
	var used int
	for i, word := range strings.Split(text, " ") {
		cells := Width(word)
		switch {
		case i > 0 && used+1+cells <= width:
			line, used = line+" "+word, used+1+cells
			continue
		case i > 0 && word == "":
			continue
		case i > 0:
			lines = append(lines, line)
		}
		if line, used = word, cells; cells > width {
			parts := strings.Split(ansi.Wrap(word, width, "/"), "\n")
			lines, line = append(lines, parts[:len(parts)-1]...), parts[len(parts)-1]
			used = Width(line)
		}
	}
	return append(lines, line)
}

// openTone returns the sequence of a tone that the line starts and does not end.
func openTone(line string) string {
	start := strings.LastIndex(line, "\x1b[")
	if start < 0 || strings.HasPrefix(line[start:], endTone) {
		return ""
	}
	return line[start : start+strings.IndexByte(line[start:], 'm')+1]
}

// Flow is [Hang] for a list of facts: it breaks between them if it can.
func Flow(prefix string, facts []string, separator string, width int) []string {
	var lines []string
	var line string
	for _, fact := range facts {
		if longer := Join(separator, line, fact); line == "" || width == 0 || Width(prefix+longer) <= width {
			line = longer
			continue
		}
		lines, line, prefix = append(lines, Hang(prefix, line, width)...), fact, Spaces(Width(prefix))
	}
	return append(lines, Hang(prefix, line, width)...)
}

// Indent puts prefix before each of the lines, in place.
func Indent(prefix string, lines []string) []string {
	for i := range lines {
		lines[i] = prefix + lines[i]
	}
	return lines
}

// Less returns what is left of a width that may be 0, as for [Hang], after n cells.
func Less(width, n int) int {
	if width == 0 {
		return 0
	}
	return max(1, width-n)
}

// Bar returns a gauge of width cells that is filled to n of total. It is full only when n is total,
// and empty only when n is 0.
func (t *Theme) Bar(tone Tone, n, total, width int) string {
	filled := Share(n, total, width)
	return t.Paint(tone, strings.Repeat("━", filled)) + t.Paint(Rule, strings.Repeat("─", width-filled))
}

// Share returns the cells out of width that stand for n of total.
func Share(n, total, width int) int {
	switch {
	case n <= 0 || total <= 0:
		return 0
	case n >= total:
		return width
	}
	return min(width, max(1, int(float64(n)/float64(total)*float64(width))))
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// When returns s if the condition holds, and else nothing.
func When(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

// FirstFit returns the first form that fits, or else the last.
func FirstFit(width int, forms ...string) string {
	for _, form := range forms {
		if Width(form) <= width {
			return form
		}
	}
	return forms[len(forms)-1]
}
