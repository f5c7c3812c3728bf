package printer

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// briefImages names a revision's own image by its repository's last part and its tag, and counts the
// others. Its own is that of the container with the step's name or, failing that, with a usual one.
func briefImages(images event.Images, step string) string {
	names := slices.Sorted(maps.Keys(images))
	if len(names) == 0 {
		return ""
	}
	own := names[0]
	for _, name := range []string{"main", "app", path.Base(step)} {
		if _, found := images[name]; found {
			own = name
		}
	}
	reference, digest, _ := strings.Cut(images[own], "@")
	brief := path.Base(reference)
	if !strings.Contains(brief, ":") && digest != "" {
		brief += "@" + phrase.ShortID(strings.TrimPrefix(digest, "sha256:"))
	}
	if distinct := slices.Compact(slices.Sorted(maps.Values(images))); len(distinct) > 1 {
		brief += fmt.Sprintf(" +%d", len(distinct)-1)
	}
	return brief
}

// fits reports whether a table's rows take one line each. A width of 0 is that of a file.
func fits(th *theme.Theme, table [][]string, width int) bool {
	return width == 0 || !slices.ContainsFunc(th.Table(table, 0), func(line string) bool { return theme.Width(line) > width })
}

// rowLines returns the lines of each row of a table, the heading first. The columns for which there is
// no room go on a line of their own, so that no cell is cut.
func rowLines(th *theme.Theme, table [][]string, width int) [][]string {
	kept := slices.Clone(table)
	for len(kept[0]) > 1 && !fits(th, kept, width) {
		for i, row := range kept {
			kept[i] = row[:len(row)-1]
		}
	}
	rows := make([][]string, len(table))
	for i, line := range th.Table(kept, 0) {
		rows[i] = []string{line}
		if rest := table[i][len(kept[i]):]; i > 0 && theme.Join("", rest...) != "" {
			rows[i] = append(rows[i], theme.Flow(detailIndent, rest, "  ", width)...)
		}
	}
	return rows
}

// detailIndent sets what belongs to a row apart from the rows.
const detailIndent = "    "
