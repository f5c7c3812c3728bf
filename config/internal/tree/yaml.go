package tree

import (
	"errors"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
	"go.yaml.in/yaml/v4/plugin/tabindent"

	"github.com/slipway/slipway/config/internal/fault"
	"github.com/slipway/slipway/internal/spec"
)

// The braces of ${name} would end a plain scalar inside [ ] or { }, so two private-use characters
// stand in for them while the YAML is parsed. Columns stay as they are.
const openBrace, closeBrace = "\U0010fffc", "\U0010fffd"

var restoreBraces = strings.NewReplacer(openBrace, "{", closeBrace, "}")

func hideBraces(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if b.WriteString(before); !found {
			return b.String()
		}
		rest := strings.TrimLeftFunc(after, func(r rune) bool {
			return r == '_' || r == '.' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r)
		})
		if strings.HasPrefix(rest, "}") {
			b.WriteString("$" + openBrace + after[:len(after)-len(rest)] + closeBrace)
			text = rest[1:]
		} else {
			b.WriteString("${")
			text = after
		}
	}
}

func parseYAML(file, text string, faults *fault.List) (*Node, *syntaxError) {
	if err := checkLength(file, text); err != nil {
		return nil, err
	}
	c := converter{file: file, faults: faults, anchors: map[*yaml.Node]*converted{}}
	if !strings.Contains(text, openBrace) && !strings.Contains(text, closeBrace) {
		c.bracesHidden = true
		text = hideBraces(text)
	}
	root, err := c.onlyDocument(text)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return &Node{At: spec.Position{File: file, Line: 1, Column: 1}}, nil
	}
	out, err := c.convert(root)
	return out.node, err
}

// checkLength counts the marks that can start a value. The parser builds a whole document before
// anything can be counted in it, and needs a gigabyte for 8 MiB of "0,".
func checkLength(file, text string) *syntaxError {
	values, number := 0, 0
	for line := range strings.Lines(text) {
		number++
		if strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") {
			continue
		}
		for i := range len(line) {
			switch line[i] {
			case ',', '[':
				values++
			case '{':
				if i == 0 || line[i-1] != '$' {
					values++
				}
			case ':', '-', '?':
				if i+1 == len(line) || line[i+1] <= ' ' {
					values++
				}
			}
		}
		if values > MaxValues {
			return tooMany(spec.Position{File: file, Line: number, Column: 1})
		}
	}
	return nil
}

// onlyDocument skips the empty documents that a stray "---" makes.
func (c *converter) onlyDocument(text string) (*yaml.Node, *syntaxError) {
	depth := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if depth > MaxDepth {
			return errDepth
		}
		return nil
	}))
	loader, err := yaml.NewLoader(strings.NewReader(text), yaml.WithPlugin(depth, tabindent.New()))
	if err != nil {
		return nil, explainYAML(c.file, text, err)
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, explainYAML(c.file, text, err)
		}
		if len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" {
			continue
		}
		if root != nil {
			return nil, &syntaxError{at: c.position(document.Content[0]), message: "a second YAML document starts here; give it a file of its own"}
		}
		root = document.Content[0]
	}
}
