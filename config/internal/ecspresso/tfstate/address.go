package tfstate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// A segment is one step of an address: a name, or an index.
type segment struct {
	name    string
	index   int
	indexed bool
}

// String spells a segment in one way, however the address did.
func (s segment) String() string {
	switch {
	case s.indexed:
		return fmt.Sprintf("[%d]", s.index)
	case s.name != "" && !strings.ContainsFunc(s.name, endsName):
		return "." + s.name
	}
	return fmt.Sprintf("[%q]", s.name)
}

func spell(path []segment) string {
	var b strings.Builder
	for _, s := range path {
		b.WriteString(s.String())
	}
	return strings.TrimPrefix(b.String(), ".")
}

func endsName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
}

const maxSegments = 64

// parseAddress reads a name followed by any run of .name, ."name", [0] and ["name"].
func parseAddress(address string) ([]segment, error) {
	var path []segment
	rest := strings.TrimSpace(address)
	if !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	for rest != "" {
		s, after, ok := cutSegment(rest)
		if !ok {
			return nil, fmt.Errorf(`the address cannot be read from %q on; it takes .name, [0] and ["name"], and no other jq syntax`, rest)
		}
		if path, rest = append(path, s), after; len(path) > maxSegments {
			return nil, errors.New("the address has more than 64 parts")
		}
	}
	return path, nil
}

func cutSegment(text string) (s segment, rest string, ok bool) {
	rest, dotted := strings.CutPrefix(text, ".")
	rest, bracketed := strings.CutPrefix(rest, "[")
	if !dotted && !bracketed {
		return s, "", false
	}
	word := rest
	if end := strings.IndexFunc(rest, endsName); end >= 0 {
		word = rest[:end]
	}
	var err error
	switch {
	case strings.HasPrefix(rest, `"`):
		if word, err = strconv.QuotedPrefix(rest); err == nil {
			s.name, err = strconv.Unquote(word)
		}
	case bracketed:
		s.indexed = true
		s.index, err = strconv.Atoi(word)
	default:
		s.name = word
	}
	if err != nil || word == "" {
		return s, "", false
	}
	if rest = rest[len(word):]; !bracketed {
		return s, rest, true
	}
	rest, ok = strings.CutPrefix(rest, "]")
	return s, rest, ok
}
