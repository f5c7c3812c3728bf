package board

import "github.com/slipway/slipway/engine/event"

// Places are the distinct parts of a run's targets.
type Places struct {
	Accounts, Regions, Clusters, Subscriptions, ResourceGroups Set
}

func (p *Places) add(t event.Target) {
	p.Accounts.add(t.Account)
	p.Regions.add(t.Region)
	p.Clusters.add(t.Cluster)
	p.Subscriptions.add(t.Subscription)
	p.ResourceGroups.add(t.ResourceGroup)
}

// A Set holds names in the order in which they were first seen.
type Set struct {
	Names []string
	seen  map[string]bool
}

func (s *Set) add(name string) {
	if name == "" || s.seen[name] {
		return
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[name], s.Names = true, append(s.Names, name)
}

// Several reports whether there is more than one name, so that each row must say which is its own.
func (s Set) Several() bool { return len(s.Names) > 1 }
