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

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// widestColumn keeps one very long cell from pushing every row's later cells out of sight.
const widestColumn = 60

// Table aligns cells in columns and returns one line for each row. The first row is the heading. A
// column that is empty below its heading is left out.
func (t *Theme) Table(rows [][]string) []string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows[1:] {
		for i, cell := range row {
			if cell != "" {
				widths[i] = max(widths[i], Width(rows[0][i]), min(Width(cell), widestColumn))
			}
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(Pad(cell, widths[i]) + "  ")
			}
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	lines[0] = t.Paint(Muted, lines[0])
	return lines
}
