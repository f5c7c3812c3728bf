package home

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// drawEmpty stands in for the rows while there are none: it says why, and what to do.
func (h *Home) drawEmpty(c *screen.Canvas) []string {
	const margin, widest = "   ", 96
	th, v := c.Theme, h.visit
	say := func(tone theme.Tone, paragraph string) []string {
		return theme.Hang(margin, th.Paint(tone, text.Clean(paragraph)), min(c.Width-2, widest))
	}
	var problem []string
	switch {
	case v.problem != "":
		for line := range strings.SplitSeq(v.problem, "\n") {
			problem = append(problem, say(theme.Warn, line)...)
		}
	case v.watch != nil && v.watch.Board.Confirmed:
		problem = say(theme.Normal, "There are no services here. One that is created shows up within a minute.")
	default:
		return append([]string{""}, say(theme.Muted, "Reading what is there…")...)
	}
	var ways []string
	for _, way := range h.waysOut() {
		if way.Blocked == "" && way.Help != "" {
			ways = append(ways, theme.Hang(margin+theme.Pad(th.Paint(theme.Accent, way.Name), len("enter  ")), way.Help, c.Width-2)...)
		}
	}
	heading := slices.Concat([]string{""}, say(theme.Strong, "Nothing to show yet"), c.Gap())
	problem = problem[:min(len(problem), max(1, c.Height-len(heading)-len(ways)-1))]
	return slices.Concat(heading, problem, []string{""}, ways)
}

// waysOut are the keys of a screen without rows.
func (h *Home) waysOut() []keys.Binding {
	noHost := theme.When(h.host == nil, "This console shows one place only.")
	return []keys.Binding{
		h.goToKey(),
		{Key: keys.TryAgain, Hint: "try again", Blocked: cmp.Or(noHost, theme.When(h.visit.watch != nil, "The place is being watched.")), Run: h.visit.openNow},
		{Key: keys.Demo, Hint: "demo", Blocked: cmp.Or(noHost, theme.When(h.visit.place.Demo, "This is the demo.")),
			Run: keys.Local(func() { h.goTo(host.Place{Demo: true}) })},
	}
}
