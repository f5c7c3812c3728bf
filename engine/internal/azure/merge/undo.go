package merge

import (
	"errors"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/cloud/armapi"
)

// A Delta is what a write changes in a security group. Journals keep it as JSON.
type Delta struct {
	Rules []edit[armapi.Doc] `json:"rules,omitempty"`
	Tags  []edit[*string]    `json:"tags,omitempty"`
}

// An edit has a nil Before for an addition, and a nil After for a removal.
type edit[T any] struct {
	Name   string `json:"name"`
	Before T      `json:"before"`
	After  T      `json:"after"`
}

// Empty reports whether nothing changes.
func (d Delta) Empty() bool { return len(d.Rules)+len(d.Tags) == 0 }

// Touched returns a group of the rules that d changes or removes, as they were.
func (d Delta) Touched() armapi.Doc {
	var rules []armapi.Doc
	for _, e := range d.Rules {
		if e.Before != nil {
			rules = append(rules, e.Before)
		}
	}
	group := armapi.Doc{}
	group.Ensure("properties").SetChildren(keyRules, rules)
	return group
}

// Then combines d with the delta of a later attempt at the same write. If both change an item, the
// first change did not last, so the later attempt's Before is the one to keep.
func (d Delta) Then(next Delta) Delta {
	return Delta{Rules: overlay(d.Rules, next.Rules), Tags: overlay(d.Tags, next.Tags)}
}

func overlay[T any](earlier, later []edit[T]) []edit[T] {
	again := map[string]bool{}
	for _, e := range later {
		again[fold(e.Name)] = true
	}
	return append(slices.DeleteFunc(slices.Clone(earlier), func(e edit[T]) bool { return again[fold(e.Name)] }), later...)
}

// Undo returns the goal that reverts d. It skips each rule or tag that has changed since d was
// written.
func (d Delta) Undo() Goal {
	return func(live armapi.Doc) (*Result, error) {
		if live == nil {
			return nil, errors.New("it no longer exists")
		}
		g := startGroup(live, "")
		leave := func(what ...string) {
			g.Skipped = append(g.Skipped, strings.Join(what, " ")+" has changed since slipway wrote it, and is left as it is")
		}
		for _, e := range d.Rules {
			switch now := g.byName[fold(e.Name)]; {
			case sameRule(now, e.Before):
			case !sameRule(now, e.After):
				leave("rule", e.Name)
			case e.Before == nil:
				g.remove(e.Name)
			default:
				g.put(readRule(e.Before), e.Before.Clone())
			}
		}
		for _, e := range d.Tags {
			switch _, now := tag(g.Body, e.Name); {
			case sameTag(now, e.After):
				g.setTag(e.Name, e.Before)
			case !sameTag(now, e.Before):
				leave("tag", e.Name)
			}
		}
		return g.finish()
	}
}
