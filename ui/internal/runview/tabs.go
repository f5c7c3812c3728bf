package runview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/ui/internal/panes"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// tabs returns the line above the pane.
func (p *Panes) tabs(c *screen.Canvas) string {
	th, row := c.Theme, p.step.Row
	aside, room := p.page.Place(), c.Width-theme.Width(" ──  ")
	if p.covered && aside != "" {
		room -= theme.Width(" ─ ↑↓ 00–00 of 000")
	}
	if c.Width < screen.Roomy {
		aside = cmp.Or(phrase.RowApart(p.step.Board, row, true), aside) // the rows have no room for it
	}
	tabs := tabStrip(th, panes.Of(row), p.shown, room)
	var name string
	if room := c.Width - theme.Width(tabs+" ──  ──  ─ ↑ 00–00 of 00 "); room >= 12 {
		name = th.Paint(theme.Strong, StepName(row.ID, room)) + " " + th.Paint(theme.Rule, "──") + " "
	}
	if theme.Width(name+tabs+aside+" ──  ─ ") > c.Width && aside == p.page.Place() {
		aside = "" // a part of it would mislead
	}
	return c.Rule(name+tabs, aside)
}

// tabStrip fits the tabs to a width: by closing them up, and then by leaving out those furthest from
// the one shown.
func tabStrip(th *theme.Theme, all []*panes.Pane, shown *panes.Pane, width int) string {
	draw := func(from, to int, margin, gap string) string {
		var tabs []string
		for _, pane := range all[from:to] {
			if pane == shown {
				tabs = append(tabs, th.Paint(theme.Accent, "["+pane.Name+"]"))
			} else {
				tabs = append(tabs, th.Paint(theme.Muted, margin+pane.Name+margin))
			}
		}
		more := th.Paint(theme.Muted, "…")
		return theme.Join(" ", theme.When(from > 0, more), strings.Join(tabs, gap), theme.When(to < len(all), more))
	}
	from, to, at := 0, len(all), slices.Index(all, shown)
	strip := theme.FirstFit(width, draw(from, to, " ", ""), draw(from, to, "", " "))
	for theme.Width(strip) > width && to-from > 1 {
		if at-from > to-1-at {
			from++
		} else {
			to--
		}
		strip = draw(from, to, "", " ")
	}
	return strip
}
