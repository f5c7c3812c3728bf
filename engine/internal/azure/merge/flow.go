package merge

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/cloud/armapi"
	"github.com/slipway/slipway/internal/spec"
)

// An address is a prefix, or else "*", a service tag or an application security group.
type address struct {
	text   string
	prefix netip.Prefix
	tag    string
}

func parseAddress(text string) address {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return address{text: text, prefix: prefix}
	}
	if addr, err := netip.ParseAddr(text); err == nil {
		return address{text: text, prefix: netip.PrefixFrom(addr, addr.BitLen())}
	}
	return address{text: text, tag: fold(text)}
}

// covers reports whether a includes all of b. The addresses of a service tag are not known, except
// for Internet.
func (a address) covers(b address) bool {
	switch {
	case a.tag == "*":
		return true
	case a.tag == "internet" && b.tag == "":
		return b.prefix.Addr().IsGlobalUnicast() && !b.prefix.Addr().IsPrivate()
	case a.tag != "":
		return a.tag == b.tag
	case b.tag != "":
		return b.tag == "internet" && a.prefix.Bits() == 0 && a.prefix.Addr().Is4()
	}
	return a.prefix.Bits() <= b.prefix.Bits() && a.prefix.Overlaps(b.prefix)
}

// ports is an inclusive range.
type ports struct{ low, high int }

var allPorts = ports{0, math.MaxUint16}

func parsePorts(text string) (ports, bool) {
	if text == "*" {
		return allPorts, true
	}
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	low, lowErr := strconv.Atoi(first)
	high, highErr := strconv.Atoi(last)
	return ports{low, high}, lowErr == nil && highErr == nil
}

func (p ports) covers(q ports) bool { return p.low <= q.low && q.high <= p.high }

func (p ports) String() string {
	switch {
	case p == allPorts:
		return "*"
	case p.low == p.high:
		return strconv.Itoa(p.low)
	}
	return fmt.Sprintf("%d-%d", p.low, p.high)
}

// A flow is a set of packets: every combination of its lists.
type flow struct {
	protocol              string
	sources, destinations []address
	sourcePorts, ports    []ports
}

func (f flow) covers(g flow) bool {
	coversProtocol := f.protocol == "*" || f.protocol == g.protocol
	return coversProtocol &&
		coversAll(f.ports, g.ports, ports.covers) && coversAll(f.sourcePorts, g.sourcePorts, ports.covers) &&
		coversAll(f.destinations, g.destinations, address.covers) && coversAll(f.sources, g.sources, address.covers)
}

func coversAll[T any](outer, inner []T, covers func(outer, inner T) bool) bool {
	for _, item := range inner {
		if !slices.ContainsFunc(outer, func(o T) bool { return covers(o, item) }) {
			return false
		}
	}
	return len(inner) > 0
}

// intersect returns the packets that are known to be in both, and false if there are none.
func (f flow) intersect(g flow) (flow, bool) {
	both := flow{protocol: f.protocol, ports: commonPorts(f.ports, g.ports), sourcePorts: commonPorts(f.sourcePorts, g.sourcePorts)}
	if f.protocol == "*" {
		both.protocol = g.protocol
	}
	protocolsDiffer := g.protocol != "*" && g.protocol != both.protocol
	if protocolsDiffer || both.ports == nil || both.sourcePorts == nil {
		return flow{}, false
	}
	both.sources, both.destinations = commonAddresses(f.sources, g.sources), commonAddresses(f.destinations, g.destinations)
	return both, both.sources != nil && both.destinations != nil
}

func commonPorts(a, b []ports) (common []ports) {
	for _, p := range a {
		for _, q := range b {
			if both := (ports{max(p.low, q.low), min(p.high, q.high)}); both.low <= both.high {
				common = append(common, both)
			}
		}
	}
	return common
}

func commonAddresses(a, b []address) (common []address) {
	for _, p := range a {
		for _, q := range b {
			if q.covers(p) {
				common = append(common, p)
			} else if p.covers(q) {
				common = append(common, q)
			}
		}
	}
	return common
}

// A filter is a rule as Azure applies it.
type filter struct {
	spec.Rule
	flow
	doc armapi.Doc
}

func newFilter(r spec.Rule) filter {
	addresses := func(lists ...[]string) (parsed []address) {
		for _, text := range slices.Concat(lists...) {
			parsed = append(parsed, parseAddress(text))
		}
		return parsed
	}
	ranges := func(texts []string) (parsed []ports) {
		for _, text := range texts {
			if span, ok := parsePorts(text); ok {
				parsed = append(parsed, span)
			}
		}
		return parsed
	}
	return filter{Rule: r, flow: flow{
		protocol: fold(r.Protocol), sourcePorts: ranges(r.SourcePorts), ports: ranges(r.DestinationPorts),
		sources: addresses(r.Sources, r.SourceGroups), destinations: addresses(r.Destinations, r.DestinationGroups),
	}}
}

func (f filter) allows() bool { return strings.EqualFold(f.Access, "Allow") }

// filtersOf returns a group's own rules, in the order of byPrecedence.
func filtersOf(group armapi.Doc) []filter {
	var filters []filter
	for _, doc := range group.Properties().Children(keyRules) {
		f := newFilter(readRule(doc))
		f.doc = doc
		filters = append(filters, f)
	}
	slices.SortStableFunc(filters, func(a, b filter) int { return byPrecedence(a.Rule, b.Rule) })
	return filters
}

// A firewall is a group's inbound rules in order, down to the fixed ones that end every group.
type firewall []filter

func firewallOf(group armapi.Doc) firewall {
	fixed := func(name, access, source, destination string) filter {
		all := []string{"*"}
		return newFilter(spec.Rule{
			Name: name, Access: access, Protocol: "*",
			Sources: []string{source}, Destinations: []string{destination}, SourcePorts: all, DestinationPorts: all,
		})
	}
	inbound := slices.DeleteFunc(filtersOf(group), func(f filter) bool { return !strings.EqualFold(f.Direction, "Inbound") })
	return append(inbound,
		fixed("AllowVnetInBound", "Allow", "VirtualNetwork", "*"),
		fixed("AllowAzureLoadBalancerInBound", "Allow", "AzureLoadBalancer", "*"),
		fixed("DenyAllInBound", "Deny", "*", "*"))
}

// admits reports whether the first rule that covers all of f allows it.
func (w firewall) admits(f flow) bool {
	i := slices.IndexFunc(w, func(rule filter) bool { return rule.covers(f) })
	return i >= 0 && w[i].allows()
}
