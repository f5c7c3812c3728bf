package home

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// essentialNames is how many of a place's names matter more than the counts: cluster, account and region.
const essentialNames = 3

// Title implements screen.Titled. The place is the last thing to give way.
func (h *Home) Title(c *screen.Canvas) string {
	th, room := c.Theme, c.Width-2
	places, modes := h.placeNames(th), h.env.Modes(th)
	brand, where := th.Paint(theme.Accent, "slipway"), phrase.Facts(places...)
	tallies, essentials := h.tallies(th), phrase.Facts(places[:min(len(places), essentialNames)]...)
	for _, left := range []string{theme.Join("  ", brand, where), where, essentials} {
		for _, tally := range tallies {
			if right := theme.Join("  ", tally, modes); theme.Width(left+"  "+right) <= room {
				return " " + theme.Between(left, right, room)
			}
		}
	}
	return " " + theme.Between(where, modes, room)
}

// placeNames are the most telling first.
func (h *Home) placeNames(th *theme.Theme) []string {
	place := h.visit.place
	b := &board.Board{}
	if h.visit.watch != nil {
		b = h.visit.watch.Board
	}
	// What was asked for stands in until a step on AWS has been read.
	names := []string{cmp.Or(place.Cluster, place.Environment), place.Region}
	if known := &b.Places; len(known.AWS) > 0 {
		names = []string{b.Environment, phrase.OneOrCount(known.Clusters, "cluster"), phrase.OneOrCount(known.Accounts, "account"), phrase.OneOrCount(known.Regions, "region")}
	}
	names = append(names, phrase.OnAzure(&b.Places))
	names = slices.Compact(slices.DeleteFunc(append(names, phrase.Label("profile", place.Profile)), func(name string) bool { return name == "" }))
	for i := range names {
		if names[i] = text.Clean(names[i]); i == 0 {
			names[i] = th.Paint(theme.Strong, names[i])
		}
	}
	return names
}

// tallies returns the counts of the entries by condition, the worst first, and then ever fewer of them.
func (h *Home) tallies(th *theme.Theme) []string {
	var counts []string
	for c, n := range h.rows.count() {
		if n > 0 {
			counts = append(counts, th.Paint(conditions[c].tone, phrase.Some(n, conditions[c].word)))
		}
	}
	tallies := []string{phrase.Facts(counts...)}
	for n := len(counts) - 1; n > 0; n-- {
		tallies = append(tallies, phrase.Facts(counts[:n]...))
	}
	return tallies
}
