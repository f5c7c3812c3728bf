package shape

import (
	"slices"

	"github.com/slipway/slipway/config/internal/tree"
	"github.com/slipway/slipway/internal/spec"
)

// An Omission is a required member that a block lacks.
type Omission struct {
	Member Member
	// Path has the keys that lead to the block, and At is where it stands.
	Path []string
	At   spec.Position
	// IsItem says that the block is an item of a list, and InList that it is one or lies inside one.
	IsItem, InList bool
}

// Omissions returns what n, which Conform has returned for s, lacks.
func Omissions(n *tree.Node, s *Shape) []Omission { return omissions(n, s, Omission{}) }

// omissions takes the place of n as an Omission without a Member.
func omissions(n *tree.Node, s *Shape, place Omission) (found []Omission) {
	switch {
	case s.Kind == List:
		place.IsItem, place.InList = true, true
		for _, item := range n.Elements() {
			found = append(found, omissions(item, s.Elem, place)...)
		}
	case s.Kind == Struct && n.Is(tree.Map):
		for _, m := range s.Members {
			value := n.Get(m.Name)
			if value == nil && m.Required {
				place.Member, place.At = m, n.At
				found = append(found, place)
			} else if value != nil && !value.IsScalar() {
				inner := Omission{Path: slices.Concat(place.Path, []string{m.Name}), InList: place.InList}
				found = append(found, omissions(value, m.Shape, inner)...)
			}
		}
	}
	return found
}
