package board

import (
	"slices"

	"github.com/slipway/slipway/engine/event"
)

// Places are where a run acts.
type Places struct {
	// AWS and Azure hold each distinct target once, without its resource, in the order first seen.
	AWS, Azure []event.Target
	// The others hold the distinct parts of those targets.
	Accounts, Regions, Clusters, Subscriptions, ResourceGroups Set

	seen map[event.Target]bool
}

func (p *Places) add(t event.Target) {
	t.ResourceID = ""
	if t == (event.Target{}) || p.seen[t] {
		return
	}
	if p.seen == nil {
		p.seen = map[event.Target]bool{}
	}
	p.seen[t] = true
	if t.Account+t.Region+t.Cluster != "" {
		p.AWS = append(p.AWS, t)
	}
	if t.Subscription+t.ResourceGroup != "" {
		p.Azure = append(p.Azure, t)
	}
	p.Accounts.add(t.Account)
	p.Regions.add(t.Region)
	p.Clusters.add(t.Cluster)
	p.Subscriptions.add(t.Subscription)
	p.ResourceGroups.add(t.ResourceGroup)
}

// A Set holds names in the order in which they were first seen.
type Set []string

func (s *Set) add(name string) {
	if name != "" && !slices.Contains(*s, name) {
		*s = append(*s, name)
	}
}

// Several reports whether there is more than one name, so that each row must say which is its own.
func (s Set) Several() bool { return len(s) > 1 }
