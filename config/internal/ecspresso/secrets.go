package ecspresso

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Secrets returns the values that no output may hold.
func (r *Reader) Secrets() []string { return slices.Sorted(maps.Keys(r.secrets)) }

// secret returns text as a function's result, or a placeholder in a check-only pass.
func (p *pass) secret(text string) value {
	if p.checkOnly {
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

// holdsSecret reports whether text has one of the pass's secrets in it, or is a piece of one.
func (p *pass) holdsSecret(text string) bool {
	return slices.ContainsFunc(p.secrets, func(secret string) bool {
		return strings.Contains(text, secret) || strings.Contains(secret, text)
	})
}
