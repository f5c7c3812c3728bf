package ecspresso

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/config/internal/tree"
	"github.com/slipway/slipway/internal/spec"
)

// A placeholder is all digits, so that it is sound JSON inside quotes and outside them, and a sound
// part of any name. Its prefix is one that no real value is likely to hold.
const placeholderPrefix = "7305918"

func (r *Reader) placeholder() string {
	r.placeholders++
	return placeholderPrefix + strconv.Itoa(r.placeholders)
}

func isPlaceholder(text string) bool { return strings.Contains(text, placeholderPrefix) }

func (p *pass) placeholder() value {
	p.guessed = true
	return stringValue(p.Reader.placeholder())
}

func (s *scope) warnOfPlaceholders() {
	if len(s.unanswered) > 0 {
		s.faults.Warn(spec.Position{File: s.file}, "checked offline, with placeholders for %s; slipway plan checks the real values",
			strings.Join(slices.Sorted(maps.Keys(s.unanswered)), ", "))
	}
}

// Secrets returns the values that no output may hold.
func (r *Reader) Secrets() []string { return slices.Sorted(maps.Keys(r.secrets)) }

// secret returns text as a function's result, or a placeholder in a rehearsal.
func (p *pass) secret(text string) value {
	if p.rehearsal {
		return p.placeholder()
	}
	p.keepSecret(text)
	return stringValue(text)
}

// keepSecret records a secret and, if it is JSON that a project may take apart, each string in it.
func (p *pass) keepSecret(secret string) {
	if secret == "" || slices.Contains(p.secrets, secret) {
		return
	}
	p.secrets = append(p.secrets, secret)
	p.Reader.secrets[secret] = true
	var (
		members map[string]json.RawMessage
		parts   []json.RawMessage
	)
	if json.Unmarshal([]byte(secret), &members) == nil {
		parts = slices.Collect(maps.Values(members))
	} else if json.Unmarshal([]byte(secret), &parts) != nil {
		return
	}
	for _, part := range parts {
		if strings.ContainsAny(string(part[:1]), `"{[`) {
			p.keepSecret(value(part).text())
		}
	}
}

// veil keeps what the pass inserted out of later messages, in a freshly parsed tree. A value with
// a placeholder becomes Invalid, which no check judges. One with a secret gets a Source, which
// messages quote in its place.
func (p *pass) veil(n *tree.Node) *tree.Node {
	if !p.guessed && len(p.secrets) == 0 {
		return n
	}
	for _, item := range n.Items {
		p.veil(item)
	}
	for _, pair := range n.Pairs {
		p.veil(pair.Value)
	}
	switch {
	case n.Text == "":
	case p.guessed && isPlaceholder(n.Text):
		n.Kind = tree.Invalid
	case p.holdsSecret(n.Text):
		n.Source = "a secret look-up"
	}
	return n
}

// holdsSecret reports whether text has one of the pass's secrets in it, or is a piece of one.
func (p *pass) holdsSecret(text string) bool {
	return slices.ContainsFunc(p.secrets, func(secret string) bool {
		return strings.Contains(text, secret) || strings.Contains(secret, text)
	})
}
