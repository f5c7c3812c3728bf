package ecs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/spec"
)

// A company is what a step needs to know of the other steps. It is worked out on first use,
// because most steps that the engine asks for are never planned.
type company struct {
	byID     func() map[string]*spec.Step
	families func() census
}

// A census says which steps the files put in which family.
type census map[familyKey][]member

type familyKey struct {
	where  spec.AWS
	family string
}

type member struct {
	step *spec.Step
	// containers are the names that its files give, if they do.
	containers string
}

func keyOf(s *spec.Step, family string) familyKey {
	where := s.AWS
	where.Cluster = ""
	return familyKey{where, family}
}

func newCompany(m *spec.Manifest, run []*spec.Step) *company {
	return &company{
		byID: sync.OnceValue(func() map[string]*spec.Step {
			byID := make(map[string]*spec.Step, len(m.Steps))
			for _, s := range m.Steps {
				byID[s.ID()] = s
			}
			return byID
		}),
		families: sync.OnceValue(func() census { return takeCensus(run) }),
	}
}

func takeCensus(run []*spec.Step) census {
	c := census{}
	for _, s := range run {
		want := s.Definition
		switch s.Kind {
		case spec.KindService:
			want = &s.Service.Definition
		case spec.KindTask:
			want = s.Task.Definition
		}
		if want == nil {
			continue
		}
		var request struct {
			Family               string
			ContainerDefinitions []struct{ Name string }
		}
		// A document that does not parse is reported when its own step is planned.
		_ = json.Unmarshal(want.Request, &request)
		_ = json.Unmarshal(want.Containers, &request.ContainerDefinitions)
		family := cmp.Or(want.Family, request.Family)
		if family == "" && s.Kind == spec.KindService {
			continue // it keeps the family that it runs now, whichever that is
		}
		var names []string
		for _, container := range request.ContainerDefinitions {
			names = append(names, container.Name)
		}
		slices.Sort(names)
		key := keyOf(s, cmp.Or(family, s.Name))
		c[key] = append(c[key], member{s, strings.Join(names, ", ")})
	}
	return c
}

// named is how many of the run's steps the files put in a family.
func (c *company) named(s *spec.Step, family string) int {
	return len(c.families()[keyOf(s, family)])
}

// sharedFamily warns of another service that has other containers in the same family.
func (c *company) sharedFamily(s *spec.Step, family string, containers []string) []string {
	// A few are enough to find one, and a family can have thousands.
	const looked = 20
	members := c.families()[keyOf(s, family)]
	for _, other := range members[:min(len(members), looked)] {
		if other.step != s && other.step.Kind == spec.KindService && other.containers != "" && other.containers != strings.Join(containers, ", ") {
			return []string{fmt.Sprintf("family %s is shared with %s, which has other containers: a tool that deploys the family's newest revision would mix them up",
				family, other.step.ID())}
		}
	}
	return nil
}
