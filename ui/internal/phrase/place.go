package phrase

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Target names every part of a target.
func Target(t event.Target) string {
	return Facts(Label("account", t.Account), t.Region, Label("cluster", t.Cluster),
		Label("subscription", t.Subscription), Label("resource group", t.ResourceGroup))
}

// Where names the parts of a row's target that differ between the steps of the run.
func Where(b *board.Board, row *board.Row) string { return RowApart(b, row, false) }

// RowApart is [Apart] for a row, which has no target until it is planned.
func RowApart(b *board.Board, row *board.Row, brief bool) string {
	if row.Plan == nil {
		return ""
	}
	return Apart(&b.Places, row.Plan.Target, brief)
}

// Apart names the parts of a target that differ between the run's. If brief is set and one part is
// enough to tell a cloud's targets apart, it names only that.
func Apart(p *board.Places, t event.Target, brief bool) string {
	subscription := t.Subscription
	if brief {
		subscription = ShortID(subscription)
	}
	var names []string
	for _, part := range []struct {
		name   string
		all    board.Set
		places int
	}{
		{t.Account, p.Accounts, len(p.AWS)}, {t.Region, p.Regions, len(p.AWS)}, {t.Cluster, p.Clusters, len(p.AWS)},
		{subscription, p.Subscriptions, len(p.Azure)}, {t.ResourceGroup, p.ResourceGroups, len(p.Azure)},
	} {
		switch {
		case part.name == "" || !part.all.Several():
		case brief && len(part.all) == part.places:
			return part.name
		default:
			names = append(names, part.name)
		}
	}
	return strings.Join(names, " ")
}

// A Place is an account's region or a subscription, with the clusters or resource groups in it.
type Place struct {
	Cloud string
	Facts []string
}

// Places returns every place that the run acts in, in an order that does not depend on which step
// was planned first.
func Places(th *theme.Theme, b *board.Board) []Place {
	fact := func(noun string, names ...string) string {
		if len(names) > 1 {
			noun += "s"
		}
		return Label(noun, th.Paint(theme.Strong, strings.Join(names, " ")))
	}
	var places []Place
	for _, in := range group(b.Places.AWS, func(t event.Target) (outer, string) { return outer{t.Account, t.Region}, t.Cluster }) {
		places = append(places, Place{"AWS", []string{fact("account", in.id), fact("region", in.region), fact("cluster", in.inner...)}})
	}
	for _, in := range group(b.Places.Azure, func(t event.Target) (outer, string) { return outer{id: t.Subscription}, t.ResourceGroup }) {
		places = append(places, Place{"Azure", []string{fact("subscription", in.id), fact("resource group", in.inner...)}})
	}
	if b.Environment != "" {
		for i := range places {
			places[i].Facts = slices.Insert(places[i].Facts, 0, fact("environment", b.Environment))
		}
	}
	return places
}

// Lines returns the place after the name of its cloud.
func (p Place) Lines(width int) []string {
	return theme.Flow(theme.Pad(p.Cloud, len("Azure  ")), p.Facts, Dot, width)
}

type outer struct{ id, region string }

type grouped struct {
	outer
	inner []string
}

func group(targets []event.Target, split func(event.Target) (outer, string)) []grouped {
	inners := map[outer][]string{}
	for _, t := range targets {
		key, name := split(t)
		inners[key] = append(inners[key], name)
	}
	var groups []grouped
	for key, names := range inners {
		slices.Sort(names)
		groups = append(groups, grouped{key, slices.DeleteFunc(names, func(name string) bool { return name == "" })})
	}
	slices.SortFunc(groups, func(a, b grouped) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.region, b.region)) })
	return groups
}

// OneOrCount returns the one name in a set, or counts them.
func OneOrCount(set board.Set, noun string) string {
	if set.Several() {
		return Count(len(set), noun)
	}
	return strings.Join(set, "")
}

// OnAzure says in a few words where a run acts on Azure, if it does.
func OnAzure(p *board.Places) string {
	subscription := OneOrCount(p.Subscriptions, "subscription")
	if !p.Subscriptions.Several() {
		subscription = ShortID(subscription)
	}
	return Label("Azure", theme.Join("/", subscription, OneOrCount(p.ResourceGroups, "group")))
}
