package panes

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/ui/internal/theme"
)

const columnGap = "  "

// A list is a table that can have a cursor. Its first row is the heading. The last cell of each row
// is a note, which goes beneath the row if it does not fit beside it.
type list [][]string

// without returns the list with the columns of some headings left empty.
func (l list) without(headings ...string) list {
	less := list{l[0]}
	for _, row := range l[1:] {
		row = slices.Clone(row)
		for _, heading := range headings {
			row[slices.Index(l[0], heading)] = ""
		}
		less = append(less, row)
	}
	return less
}

// aligned returns each row but for its note. It leaves out a column that is empty below its heading.
func (l list) aligned() []string {
	lines := make([]string, len(l))
	for column, heading := range l[0][:len(l[0])-1] {
		var width int
		for _, row := range l[1:] {
			width = max(width, theme.Width(row[column]))
		}
		if width == 0 {
			continue
		}
		width = max(width, len(heading))
		for i, row := range l {
			lines[i] += theme.Pad(row[column], width) + columnGap
		}
	}
	return lines
}

// drawList draws the first of some forms of a list that fits, or else the last. The cursor is on an
// item, or on none if it is negative. A brief pane has no cursor.
func drawList(in Input, cursor int, forms ...list) (d Drawing) {
	th, margin := in.Theme, theme.When(!in.Brief, "  ")
	var l list
	var columns []string
	for _, l = range forms {
		if columns = l.aligned(); theme.Width(margin+columns[0])-len(columnGap) <= in.Width {
			break
		}
	}
	heading, room := columns[0], in.Width-theme.Width(margin+columns[0])
	for i, row := range l[1:] {
		line, note := columns[i+1], row[len(row)-1]
		var beneath []string
		switch {
		case note == "":
		case theme.Width(note) <= room:
			line, heading = line+note, columns[0]+theme.When(len(l[0][len(row)-1]) <= room, l[0][len(row)-1])
		default:
			beneath = theme.Hang(margin+"    ", note, in.Width)
		}
		line = strings.TrimRight(line, " ")
		if i == cursor && !in.Brief {
			d.CursorFrom, d.CursorTo = len(d.Lines), len(d.Lines)+1+len(beneath)
			line = th.Select(theme.Fit(th.Paint(theme.Accent, "▸ ")+line, in.Width))
		} else {
			line = theme.Cut(margin+line, in.Width)
		}
		d.Lines = append(append(d.Lines, line), beneath...)
	}
	d.Head = []string{th.Paint(theme.Muted, theme.Cut(margin+strings.TrimRight(heading, " "), in.Width))}
	return d
}

// moved returns the item that a cursor comes to from a position. From a negative one it comes to the first.
func moved[Item any](items []Item, from, by int) Item {
	if from < 0 {
		return items[0]
	}
	return items[max(0, min(from+by, len(items)-1))]
}

// lost tells of a cursor whose item has gone. It stays on that until it is moved.
func (in Input) lost(item string) []string {
	return in.notice(item + " is no longer listed: move to choose another.")
}
