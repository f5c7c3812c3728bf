package ecspresso

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/config/internal/tree"
	"github.com/slipway/slipway/internal/spec"
)

// A placeholder is all digits, so that it is valid JSON inside quotes and outside them, and a valid
// part of any name. Its prefix is one that no real value is likely to hold.
const placeholderPrefix = "7305918"

func (r *Reader) placeholder() string {
	r.placeholders++
	return placeholderPrefix + strconv.Itoa(r.placeholders)
}

func isPlaceholder(text string) bool { return strings.Contains(text, placeholderPrefix) }

func (p *pass) placeholder() value {
	p.usedPlaceholder = true
	return stringValue(p.Reader.placeholder())
}

func (s *scope) warnOfPlaceholders() {
	if len(s.unanswered) > 0 {
		s.faults.Warn(spec.Position{File: s.file}, "checked offline, with placeholders for %s; slipway plan checks the real values",
			strings.Join(slices.Sorted(maps.Keys(s.unanswered)), ", "))
	}
}

// markInserted marks the placeholders and secrets in a freshly parsed tree, so that no later message
// quotes them. A value with a placeholder becomes Invalid, which checks skip. One with a secret gets
// a Source, which messages quote in its place.
func (p *pass) markInserted(n *tree.Node) *tree.Node {
	if !p.usedPlaceholder && len(p.secrets) == 0 {
		return n
	}
	for _, item := range n.Items {
		p.markInserted(item)
	}
	for _, pair := range n.Pairs {
		p.markInserted(pair.Value)
	}
	switch {
	case n.Text == "":
	case p.usedPlaceholder && isPlaceholder(n.Text):
		n.Kind = tree.Invalid
	case p.holdsSecret(n.Text):
		n.Source = "a secret look-up"
	}
	return n
}
