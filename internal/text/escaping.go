package text

import (
	"encoding/hex"
	"encoding/json"
	"html"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An escaping is one family of escape sequences. Unlike a library's decoder, it accepts a text of
// which only parts are encoded, and can tell where each decoded byte came from.
type escaping struct {
	// starts are the bytes that can start a sequence.
	starts string
	// read decodes the sequence at the start of s. Its length is 0 if there is none.
	read func(s string) (decoded string, length int)
}

var backslashes = escaping{`\`, readBackslash}

var escapings = []escaping{
	backslashes,
	{"%", readPercent},
	{"%+", readQuery},
	{"&", readEntity},
	{`'"`, readQuote},
}

// Unescape decodes the backslash escapes in a piece of JSON.
func Unescape(s string) string { return backslashes.decode(s) }

// next decodes the start of s: a sequence, or else one byte as it is.
func (e escaping) next(s string) (decoded string, length int) {
	if strings.IndexByte(e.starts, s[0]) >= 0 {
		if decoded, length = e.read(s); length > 0 {
			return decoded, length
		}
	}
	return s[:1], 1
}

func (e escaping) decode(s string) string {
	if !strings.ContainsAny(s, e.starts) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for s != "" {
		decoded, length := e.next(s)
		b.WriteString(decoded)
		s = s[length:]
	}
	return b.String()
}

// locate turns spans of e.decode(s) into spans of s.
func (e escaping) locate(s string, spans []Span) []Span {
	// in is an offset in s, and out the same place in the decoded text.
	in, out := 0, 0
	spans = Merge(spans)
	for i, span := range spans {
		spans[i].Start = in
		for out < span.End {
			decoded, length := e.next(s[in:])
			if out <= span.Start {
				spans[i].Start = in
			}
			in, out = in+length, out+len(decoded)
		}
		spans[i].End = in
	}
	return spans
}

// readBackslash reads the escapes of JSON and Go, and a shell's backslash before punctuation.
func readBackslash(s string) (string, int) {
	const surrogatePair = len(`\ud83d\udd11`)
	if len(s) < 2 {
		return "", 0
	}
	if strings.IndexByte(" !\"#$&'()*/;<=>?[]^`{|}~", s[1]) >= 0 {
		return s[1:2], 2
	}
	r, multibyte, rest, err := strconv.UnquoteChar(s, 0)
	switch {
	case err == nil && multibyte:
		return string(r), len(s) - len(rest)
	case err == nil:
		return string([]byte{byte(r)}), len(s) - len(rest)
	case s[1] == 'u' && len(s) >= surrogatePair:
		var pair string
		if json.Unmarshal([]byte(`"`+s[:surrogatePair]+`"`), &pair) == nil && utf8.RuneCountInString(pair) == 1 {
			return pair, surrogatePair
		}
	}
	return "", 0
}

func readPercent(s string) (string, int) {
	if len(s) < 3 {
		return "", 0
	}
	decoded, err := hex.DecodeString(s[1:3])
	if err != nil {
		return "", 0
	}
	return string(decoded), 3
}

func readQuery(s string) (string, int) {
	if s[0] == '+' {
		return " ", 1
	}
	return readPercent(s)
}

// readEntity reads a character reference of HTML or XML.
func readEntity(s string) (string, int) {
	const longest = len("&#x10ffff;")
	entity := s[:strings.IndexByte(s[:min(len(s), longest)], ';')+1]
	if decoded := html.UnescapeString(entity); decoded != entity {
		return decoded, len(entity)
	}
	return "", 0
}

// readQuote reads a quote as it is written between quotes in a shell, SQL, YAML or CSV.
func readQuote(s string) (string, int) {
	for _, sequence := range []string{`'\''`, `'"'"'`, `''`, `""`} {
		if strings.HasPrefix(s, sequence) {
			return s[:1], len(sequence)
		}
	}
	return "", 0
}
