package ecsfile

import (
	"slices"

	"github.com/slipway/slipway/config/internal/shape"
	"github.com/slipway/slipway/config/internal/tree"
)

// keptUnfilled are the members in which "" says something, or whose absence would quietly open a
// network or drop a check. It is likelier a script's empty variable there than a skeleton's.
var keptUnfilled = []string{"command", "entryPoint", "host", "networkConfiguration", "alarms"}

// withoutUnfilled drops the items and blocks that stand as --generate-cli-skeleton or the template in
// AWS's guide left them, such as {"name": "", "value": ""}. A list of nothing else goes too: an empty
// one would remove what is live.
func withoutUnfilled(n *tree.Node, s *shape.Shape) *tree.Node {
	return n.Rewrite(func(key string, value *tree.Node) *tree.Node {
		inner := s.Elem
		if m := s.Member(key); m != nil && !slices.Contains(keptUnfilled, m.Name) {
			inner = m.Shape
		}
		if inner == nil {
			return value
		}
		nested := inner.Kind == shape.Struct || inner.Kind == shape.List
		required := inner == containerList || s == containerList
		switch {
		case !nested:
			return value
		case !required && !value.IsScalar() && isUnfilled(value):
			return nil
		}
		return withoutUnfilled(value, inner)
	})
}

// isUnfilled reports whether n has a "", and nothing else but zeros.
func isUnfilled(n *tree.Node) bool {
	isFilled := func(_ string, n *tree.Node) bool {
		isZero := n.Is(tree.Number) && n.Text == "0"
		hasValue := n.Str() != "" && !isZero
		return hasValue || n.Source != "" || n.Is(tree.Invalid)
	}
	return !contains(n, "", isFilled) && contains(n, "", func(_ string, n *tree.Node) bool { return isEmptyText(n) })
}

func isEmptyText(n *tree.Node) bool { return n.Is(tree.String) && n.Text == "" }

// isSkeleton reports whether n still has the sample mapping and a sample list of a generated skeleton.
// Its truth values and fixed values are then samples too, such as "privileged": true.
func isSkeleton(n *tree.Node) bool {
	return contains(n, "", func(key string, n *tree.Node) bool { return key == "KeyName" && isEmptyText(n) }) &&
		contains(n, "", func(_ string, n *tree.Node) bool { return len(n.Items) == 1 && isEmptyText(n.Items[0]) })
}

// contains reports whether match holds for n, the value of key, or for anything in it.
func contains(n *tree.Node, key string, match func(key string, n *tree.Node) bool) bool {
	return match(key, n) ||
		slices.ContainsFunc(n.Items, func(item *tree.Node) bool { return contains(item, "", match) }) ||
		slices.ContainsFunc(n.Pairs, func(p tree.Pair) bool { return contains(p.Value, p.Key, match) })
}
