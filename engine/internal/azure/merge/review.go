package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/cloud/armapi"
	"github.com/slipway/slipway/internal/ruleowner"
	"github.com/slipway/slipway/internal/spec"
)

const (
	// manyRules is the lower of the limits that Azure has published for a group.
	manyRules = 1000
	// maxTrials bounds the search for closed traffic, which grows with the product of a rule's lists.
	maxTrials = 20_000
)

var (
	adminPorts = []ports{{22, 22}, {3389, 3389}}
	// publicRanges represent the whole Internet: ranges too wide for any list of one's own addresses to
	// include.
	publicRanges = []address{parseAddress("8.0.0.0/8"), parseAddress("2000::/8")}
)

// ReviewGroup returns what an operator should know before r is written over live.
func ReviewGroup(want *spec.NSG, live armapi.Doc, r *Result) (warnings, notes []string) {
	ours, changed := namesOf(want), map[string]bool{}
	for _, e := range r.Delta.Rules {
		changed[fold(e.Name)] = true
		if owner := ruleowner.Of(e.Name); owner != "" && e.Before != nil {
			warnings = append(warnings, fmt.Sprintf("rule %s belongs to %s, which may refuse this change or undo it", e.Name, owner))
		}
	}
	filters := filtersOf(r.Body)
	warnings = slices.Concat(warnings, ReviewExposure(live, r.Body), shadowed(filters, ours))
	if len(filters) > manyRules {
		warnings = append(warnings, fmt.Sprintf("the group will hold %d rules, and Azure may refuse more than %d", len(filters), manyRules))
	}

	var kept, users []string
	for _, f := range filters {
		if !ours[fold(f.Name)] && !changed[fold(f.Name)] {
			kept = append(kept, withOwner(f.Name))
		}
	}
	if kept != nil {
		notes = append(notes, fmt.Sprintf("keeps %s not in the manifest: %s", Count(len(kept), "rule"), List(kept)))
	}
	for _, link := range slices.Concat(live.Properties().Children("subnets"), live.Properties().Children("networkInterfaces")) {
		if id, ok := armapi.ParseID(link.Text("id")); ok {
			users = append(users, id.Label())
		}
	}
	if users != nil && len(changed) > 0 {
		notes = append(notes, "affects "+List(users))
	}
	return warnings, notes
}

// shadowed finds the rules that an earlier one covers, where either is ours.
func shadowed(filters []filter, ours map[string]bool) (warnings []string) {
	for i, late := range filters {
		lateIsOurs := ours[fold(late.Name)]
		eitherIsOurs := func(early filter) bool { return lateIsOurs || ours[fold(early.Name)] }
		for _, early := range filters[:i] {
			if early.covers(late.flow) && strings.EqualFold(early.Direction, late.Direction) && eitherIsOurs(early) {
				warnings = append(warnings, fmt.Sprintf("rule %s can never match: %s (%s at priority %d) covers all its traffic",
					withOwner(late.Name), early.Name, fold(early.Access), early.Priority))
				break
			}
		}
	}
	return warnings
}

// ReviewExposure warns of the admin ports that open to the Internet, and of the inbound traffic that
// is blocked, when one set of rules replaces another. from is nil for a new group.
func ReviewExposure(from, to armapi.Doc) []string {
	before, after := firewallOf(from), firewallOf(to)
	warnings := opened(before, after)
	if from != nil {
		warnings = append(warnings, closed(before, after)...)
	}
	return warnings
}

func opened(before, after firewall) (warnings []string) {
	for _, port := range adminPorts {
		for _, rule := range after {
			world := flow{protocol: "tcp", sources: publicRanges, destinations: rule.destinations, sourcePorts: rule.sourcePorts, ports: []ports{port}}
			if rule.allows() && slices.ContainsFunc(publicRanges, func(public address) bool {
				world.sources = []address{public}
				return rule.covers(world) && after.admits(world) && !before.admits(world)
			}) {
				warnings = append(warnings, fmt.Sprintf("rule %s opens port %s to the world", rule.Name, port))
				break
			}
		}
	}
	return warnings
}

// closed warns of inbound traffic that is allowed before and denied after. It tests each allow rule
// of before against each deny rule of after, unless both are unchanged.
func closed(before, after firewall) (warnings []string) {
	allowStays, denyStays := unchangedRules(before, after), unchangedRules(after, before)
	c := comparison{before: before, after: after, edges: portEdges(after)}
	for i, allow := range before {
		for j, deny := range after {
			bothUnchanged := allowStays[i] && denyStays[j]
			if !allow.allows() || deny.allows() || bothUnchanged {
				continue
			}
			both, overlap := allow.intersect(deny.flow)
			if !overlap {
				continue
			}
			if denied := c.newlyDenied(both); denied != "" {
				warnings = append(warnings, fmt.Sprintf("closes %s, which rule %s allows now", denied, withOwner(allow.Name)))
				break
			}
			if c.trials > maxTrials {
				return append(warnings, "these rules are too large to check for every way in that they close")
			}
		}
	}
	return warnings
}

// unchangedRules reports for each rule of w whether other has it too.
func unchangedRules(w, other firewall) []bool {
	byName := map[string]armapi.Doc{}
	for _, rule := range other {
		byName[fold(rule.Name)] = rule.doc
	}
	stays := make([]bool, len(w))
	for i, rule := range w {
		stays[i] = sameRule(rule.doc, byName[fold(rule.Name)])
	}
	return stays
}

// portEdges returns each port at which a firewall's answer may change, in order.
func portEdges(w firewall) []int {
	var edges []int
	for _, rule := range w {
		for _, span := range rule.ports {
			edges = append(edges, span.low, span.high+1)
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

type comparison struct {
	before, after firewall
	edges         []int
	trials        int
}

// newlyDenied describes the part of f that is allowed before and denied after, or returns "".
func (c *comparison) newlyDenied(f flow) string {
	var sources, spans []string
	pieces := c.splitAtEdges(f.ports)
	for _, source := range f.sources {
		for _, destination := range f.destinations {
			for _, piece := range pieces {
				if c.trials++; c.trials > maxTrials {
					break
				}
				trial := flow{f.protocol, []address{source}, []address{destination}, f.sourcePorts, []ports{piece}}
				if !c.after.admits(trial) && c.before.admits(trial) {
					sources, spans = appendNew(sources, source.text), appendNew(spans, piece.String())
				}
			}
		}
	}
	if sources == nil {
		return ""
	}
	return fmt.Sprintf("%s port %s from %s", strings.ReplaceAll(f.protocol, "*", "any protocol on"), List(joinSpans(spans)), List(sources))
}

// splitAtEdges splits port ranges at the edges, so that the firewall treats all ports of a piece
// alike.
func (c *comparison) splitAtEdges(spans []ports) (pieces []ports) {
	for _, span := range spans {
		for _, edge := range c.edges {
			if span.low < edge && edge <= span.high {
				pieces, span.low = append(pieces, ports{span.low, edge - 1}), edge
			}
		}
		pieces = append(pieces, span)
	}
	return pieces
}

// joinSpans puts neighbouring pieces together again.
func joinSpans(spans []string) (joined []string) {
	var last ports
	for _, text := range spans {
		span, _ := parsePorts(text)
		if joined != nil && span.low == last.high+1 {
			span.low, joined = last.low, joined[:len(joined)-1]
		}
		joined, last = append(joined, span.String()), span
	}
	return joined
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// ReviewFirstGroup warns of the common ports (22, 443, 3389) that close when a subnet or NIC that had
// no security group gets this one.
func ReviewFirstGroup(group armapi.Doc) []string {
	var closedPorts []string
	inboundRules := firewallOf(group)
	for _, port := range []ports{{22, 22}, {443, 443}, {3389, 3389}} {
		if !slices.ContainsFunc(inboundRules, func(rule filter) bool {
			trial := flow{"tcp", rule.sources, rule.destinations, rule.sourcePorts, []ports{port}}
			return rule.doc != nil && rule.allows() && rule.covers(trial) && inboundRules.admits(trial)
		}) {
			closedPorts = append(closedPorts, port.String())
		}
	}
	if closedPorts == nil {
		return nil
	}
	return []string{"has no rule that allows port " + List(closedPorts) + ", which will be closed from outside the virtual network"}
}
