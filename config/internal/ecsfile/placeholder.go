package ecsfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/config/internal/tree"
)

var (
	// A "?" or "?P" before <NAME> makes it a regular expression's group.
	angled      = regexp.MustCompile(`(?:^|[^?P<])(<[A-Z][A-Z0-9_-]{2,}>)`)
	angledLower = regexp.MustCompile(`(<[A-Za-z][\w -]*>)`)
	braced      = regexp.MustCompile(`(\{\{-?\s*[\w.$][^{}]*\}\})`)
	// dockerTemplate refers to a field, as in {{.Name}} or {{ with split .ImageName ":" }}.
	dockerTemplate = regexp.MustCompile(`\{\{([^{}]*[\s(])?\.[A-Z]`)
)

// Placeholders reports what another tool was meant to fill in, in a definition that Task or Service
// returned. The values of except are about to be replaced.
func (r Reader) Placeholders(n *tree.Node, except ...*tree.Node) { r.placeholders(n, "", except) }

// placeholders searches n. Once below a key that holds free text, within names that key.
func (r Reader) placeholders(n *tree.Node, within string, except []*tree.Node) {
	for _, item := range n.Items {
		r.placeholders(item, within, except)
	}
	for _, p := range n.Pairs {
		switch p.Key {
		case "options", "dockerLabels", "command", "entryPoint", "environment", "hookDetails":
			r.placeholders(p.Value, cmp.Or(within, p.Key), except)
		default:
			r.placeholders(p.Value, within, except)
		}
	}
	// What a variable holds is a value, whatever it looks like.
	found := findPlaceholder(cmp.Or(n.Source, n.Text), within)
	if found == "" || slices.Contains(except, n) {
		return
	}
	if within == "environment" {
		found = "part of this value"
	}
	r.Faults.Add(n.At, "%s is a placeholder of another tool; replace it with a value or a ${variable}, or set literal: true on the step if it is meant as it is", found)
}

// HasPlaceholder reports whether Placeholders finds one in n, a name or an image.
func HasPlaceholder(n *tree.Node) bool { return findPlaceholder(cmp.Or(n.Source, n.Text), "") != "" }

func findPlaceholder(text, within string) string {
	if !strings.ContainsAny(text, "<{") {
		return ""
	}
	patterns := []*regexp.Regexp{angled}
	if within == "" {
		patterns = append(patterns, angledLower) // in free text it could be HTML
	}
	if within == "" || within == "environment" || !dockerTemplate.MatchString(text) {
		patterns = append(patterns, braced)
	}
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(text); match != nil {
			return match[1]
		}
	}
	return ""
}
