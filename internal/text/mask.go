package text

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
)

const (
	// shortestSecret is the length below which a value is not searched for: hiding every "1" and
	// "true" would ruin the text around them and protect nothing.
	shortestSecret = 6
	// deepestNesting is how many encoders a secret may have been through, one after another.
	deepestNesting = 4
	// longestInBase64 bounds the memory of a secret's base64 forms, which is ten times its own.
	longestInBase64 = 4 << 10
)

// A Mask hides known values wherever they occur in a text. The zero value hides nothing.
//
// Encoders differ in which characters they escape, and they nest, so a secret has too many
// spellings to list. A Mask decodes the text instead, and looks for the secret in the result.
type Mask struct {
	// byPrefix holds the values by their first shortestSecret bytes.
	byPrefix map[string][]string
}

// NewMask returns a Mask for the values, each of their lines, and the secrets [Embedded] in them.
func NewMask(values ...string) Mask {
	var forms []string
	for _, value := range values {
		for _, secret := range append(Embedded(value), value) {
			forms = append(forms, secret)
			if len(secret) >= shortestSecret && len(secret) <= longestInBase64 {
				forms = append(forms, base64Forms(secret)...)
			}
		}
		for line := range strings.Lines(value) {
			forms = append(forms, strings.TrimSpace(line))
		}
	}
	slices.Sort(forms)
	m := Mask{byPrefix: map[string][]string{}}
	for _, form := range slices.Compact(forms) {
		if len(form) >= shortestSecret {
			m.byPrefix[form[:shortestSecret]] = append(m.byPrefix[form[:shortestSecret]], form)
		}
	}
	return m
}

// base64Forms returns the secret in base64: alone, and at each of the three offsets that it can have
// in a longer text, without the characters that also depend on its neighbours.
func base64Forms(secret string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(secret)))
		for offset := range 3 {
			padded := strings.Repeat(" ", offset) + secret
			first, end := (offset*8+5)/6, len(padded)*8/6
			forms = append(forms, encoding.EncodeToString([]byte(padded))[first:end])
		}
	}
	return forms
}

// Hide returns s with every known value, however it is escaped, replaced by event.Mask.
func (m Mask) Hide(s string) string { return HideSpans(s, m.Find(s)) }

// A Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Find returns where s holds known values, in order and without overlaps.
func (m Mask) Find(s string) []Span {
	if len(m.byPrefix) == 0 {
		return nil
	}
	return Merge(m.search(s, deepestNesting, map[string]int{}))
}

// search looks in s, and in what up to depth decodings make of it. Different orders of decoding
// mostly give the same text, so searched holds the depth to which each text has been searched.
func (m Mask) search(s string, depth int, searched map[string]int) []Span {
	var spans []Span
	for i := 0; i+shortestSecret <= len(s); i++ {
		for _, value := range m.byPrefix[s[i:i+shortestSecret]] {
			if strings.HasPrefix(s[i:], value) {
				spans = append(spans, Span{i, i + len(value)})
			}
		}
	}
	if depth == 0 {
		return spans
	}
	for _, e := range escapings {
		decoded := e.decode(s)
		if decoded == s || searched[decoded] >= depth {
			continue
		}
		searched[decoded] = depth
		spans = append(spans, e.locate(s, m.search(decoded, depth-1, searched))...)
	}
	return spans
}

// Merge sorts spans, and joins those that overlap.
func Merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Span
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.Start < merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

// HideSpans replaces each of the merged spans of s by event.Mask.
func HideSpans(s string, spans []Span) string {
	if len(spans) == 0 {
		return s
	}
	var b strings.Builder
	done := 0
	for _, span := range spans {
		b.WriteString(s[done:span.Start])
		b.WriteString(event.Mask)
		done = span.End
	}
	return b.String() + s[done:]
}
