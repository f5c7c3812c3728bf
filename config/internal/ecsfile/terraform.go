package ecsfile

import (
	"bytes"
	"slices"

	"github.com/slipway/slipway/config/internal/shape"
	"github.com/slipway/slipway/config/internal/tree"
)

// fromTerraform reads the liberties that Terraform's users take with their containers: one by itself,
// or with keys of the task definition, which the provider ignores.
func (r Reader) fromTerraform(n *tree.Node) *tree.Node {
	if r.Lenient {
		return n
	}
	if n.Is(tree.List) || isContainer(n) {
		return r.containers(n, nil)
	}
	return n.Rewrite(func(key string, value *tree.Node) *tree.Node {
		if tree.SameKey(key, "containerDefinitions") {
			return r.containers(value, n)
		}
		return value
	})
}

func isContainer(n *tree.Node) bool {
	named := n.Get("name").IsScalar() || n.Get("image").IsScalar()
	return named && n.Get("containerDefinitions") == nil && slices.ContainsFunc(n.Pairs, func(p tree.Pair) bool {
		return !tree.SameKey(p.Key, "name") && containerList.Elem.Member(p.Key) != nil && shape.TaskDefinition.Member(p.Key) == nil
	})
}

// containers returns n as a list. whole is the definition around it, or nil if there is none.
func (r Reader) containers(n, whole *tree.Node) *tree.Node {
	if isContainer(n) {
		n = &tree.Node{Kind: tree.List, Items: []*tree.Node{n}, At: n.At}
	}
	if !n.Is(tree.List) {
		return n
	}
	return n.Rewrite(func(_ string, container *tree.Node) *tree.Node {
		return container.DecodeJSON().Rewrite(func(key string, value *tree.Node) *tree.Node {
			if r.ignoresTaskKey(key, value, whole) {
				return nil
			}
			return value
		})
	})
}

// ignoresTaskKey warns of a container's key that belongs to the task definition, unless whole says
// otherwise or nothing: that is left to be refused.
func (r Reader) ignoresTaskKey(key string, value, whole *tree.Node) bool {
	if containerList.Elem.Member(key) != nil {
		return false
	}
	m := shape.TaskDefinition.Member(key)
	switch own := whole.Get(key); {
	case m == nil || m.Shape == containerList:
		return false
	case whole == nil:
		r.Faults.Warn(value.At, "%s is ignored in a container, and the running revision's is kept; remove it, or write the whole definition, as in task_definition: {%[1]s: …, containerDefinitions: FILE}", m.Name)
	case own != nil && bytes.Equal(own.JSON(), value.JSON()):
		r.Faults.Warn(value.At, "%s is ignored in a container, and the definition has it already; remove it here", m.Name)
	default:
		return false
	}
	return true
}
