package theme

import (
	"slices"
	"strings"
)

const (
	// widestColumn keeps one very long cell of a file from pushing every row's later cells out of sight.
	widestColumn = 60
	// narrowestLast is the least room in which a last column is worth wrapping.
	narrowestLast = 24
	columnGap     = "  "
	beneathIndent = "    "
)

// Table aligns cells in columns. The first row is the heading, and a column that is empty below its
// heading is left out. With a width of 0 each row is one line.
//
// Otherwise the table fits the width, and nothing is cut. The widest columns after the first give way
// until the rest fit: their cells go beneath each row, after their heading. The last column wraps
// beside the others if there is room, and else goes beneath too.
func (t *Theme) Table(rows [][]string, width int) []string {
	return slices.Concat(t.TableRows(rows, width)...)
}

// TableRows is [Theme.Table] with the lines of each row apart, the heading's first.
func (t *Theme) TableRows(rows [][]string, width int) [][]string {
	layout := layOut(rows, width)
	lines := [][]string{{t.Paint(Muted, layout.heading())}}
	for _, row := range rows[1:] {
		lines = append(lines, layout.row(t, row))
	}
	return lines
}

type tableLayout struct {
	headings []string
	width    int
	// widths is 0 for a column that is empty, or that goes beneath the rows.
	widths []int
}

func layOut(rows [][]string, width int) tableLayout {
	l := tableLayout{headings: rows[0], width: width, widths: make([]int, len(rows[0]))}
	for _, row := range rows[1:] {
		for i, cell := range row {
			if cell != "" {
				l.widths[i] = max(l.widths[i], Width(l.headings[i]), Width(cell))
			}
		}
	}
	last := len(l.widths) - 1
	if width == 0 {
		for i := range last {
			l.widths[i] = min(l.widths[i], widestColumn)
		}
		return l
	}
	l.widths[0] = min(l.widths[0], width)
	for last > 0 && l.used()-len(columnGap) > width {
		movable := l.widths[1:last]
		movable[slices.Index(movable, slices.Max(movable))] = 0
	}
	if last > 0 && width-l.used() < min(l.widths[last], narrowestLast, width/2) {
		l.widths[last] = 0
	}
	return l
}

// used returns the width of the columns before the last, with their gaps.
func (l tableLayout) used() (cells int) {
	for _, width := range l.widths[:len(l.widths)-1] {
		if width > 0 {
			cells += width + len(columnGap)
		}
	}
	return cells
}

// columns returns the cells before the last that stand in columns.
func (l tableLayout) columns(row []string) string {
	var line strings.Builder
	for i, cell := range row[:len(row)-1] {
		if l.widths[i] > 0 {
			line.WriteString(Pad(cell, l.widths[i]) + columnGap)
		}
	}
	return line.String()
}

func (l tableLayout) heading() string {
	line := l.columns(l.headings)
	if last := len(l.headings) - 1; l.widths[last] > 0 {
		line += l.headings[last]
	}
	return strings.TrimRight(line, " ")
}

func (l tableLayout) row(t *Theme, row []string) []string {
	columns, last := l.columns(row), len(row)-1
	var beneath []string
	for i, cell := range row[:last] {
		if cell != "" && l.widths[i] == 0 {
			beneath = append(beneath, Join(" ", t.Paint(Muted, strings.ToLower(l.headings[i])), cell))
		}
	}
	var lines []string
	room := Less(l.width, Width(columns))
	if wraps := l.width == 0 || longestWord(row[last]) <= room; wraps && row[last] != "" && l.widths[last] > 0 {
		lines = hangBeside(columns, row[last], l.width)
	} else {
		lines, beneath = Hang("", strings.TrimRight(columns, " "), l.width), append(beneath, row[last])
	}
	if Join("", beneath...) == "" {
		return lines
	}
	return append(lines, Flow(beneathIndent, beneath, columnGap, l.width)...)
}

func longestWord(s string) (longest int) {
	for word := range strings.SplitSeq(s, " ") {
		longest = max(longest, Width(word))
	}
	return longest
}
