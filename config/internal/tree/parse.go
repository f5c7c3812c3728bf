package tree

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/config/internal/fault"
	"github.com/slipway/slipway/internal/spec"
)

// The limits on one file.
const (
	MaxBytes = 8 << 20
	MaxDepth = 64
	// MaxValues bounds the memory of parsing, which for YAML is most of a kilobyte a value.
	MaxValues = 200_000
	// These two count what aliases expand to.
	maxExpandedValues = 1_000_000
	maxExpandedText   = 64 << 20
)

// TooMany is the fault of a file with more than MaxValues values.
const TooMany = "the file holds more than 200,000 values, which is the limit; split it"

// A syntaxError ends the parsing of a file.
type syntaxError struct {
	at      spec.Position
	message string
	// limit is set if the file is over a limit, so that trying another parser is pointless.
	limit bool
}

func tooDeep(at spec.Position) *syntaxError {
	return &syntaxError{at, fmt.Sprintf("values are nested more than %d deep, which is the limit; flatten the file", MaxDepth), true}
}

func tooMany(at spec.Position) *syntaxError {
	return &syntaxError{at, TooMany, true}
}

func foreignTemplate(at spec.Position) *syntaxError {
	return &syntaxError{at: at, message: "this is a placeholder of another tool; replace it with a value or a ${variable}"}
}

// Parse reads text as JSON or YAML, whichever it is. An empty text is a Null node. After a fault
// that leaves nothing to read, the node is Invalid.
func Parse(file, text string, faults *fault.List) *Node {
	n, err := parse(file, text, faults)
	if err != nil {
		faults.Add(err.at, "%s", err.message)
		return &Node{Kind: Invalid, At: err.at}
	}
	return n
}

func parse(file, text string, faults *fault.List) (*Node, *syntaxError) {
	start := strings.TrimLeft(text, " \t\r\n")
	if strings.HasPrefix(start, "```") {
		at := newCursor(file, text).position(len(text) - len(start))
		return nil, &syntaxError{at: at, message: "this is a Markdown code fence; remove it, and the one at the end"}
	}
	if start == "" || !strings.ContainsAny(start[:1], "{[/") {
		return parseYAML(file, text, faults)
	}
	n, err := parseJSON(file, text, faults)
	if err != nil && !err.limit && isYAMLName(file) {
		return parseYAML(file, text, faults) // flow style
	}
	return n, err
}

func isYAMLName(file string) bool {
	ext := strings.ToLower(filepath.Ext(file))
	return ext == ".yaml" || ext == ".yml"
}

// Distinct reports and removes each pair whose key an earlier one has.
func Distinct(pairs []Pair, faults *fault.List) []Pair {
	if len(pairs) < 2 {
		return pairs
	}
	seen := make(map[string]int, min(len(pairs), 8))
	kept := pairs[:0]
	for _, p := range pairs {
		if faults.Full() {
			break
		}
		if line, twice := seen[p.Key]; twice {
			faults.Add(p.At, "the key %s is given twice, first on line %d; remove one", Quote(p.Key), line)
			continue
		}
		seen[p.Key] = p.At.Line
		kept = append(kept, p)
	}
	return kept
}
