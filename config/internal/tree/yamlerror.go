package tree

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/slipway/slipway/internal/spec"
)

var errDepth = errors.New("nested too deep")

// explainYAML turns the parser's error into one that says what to do and quotes no value.
func explainYAML(file, text string, err error) *syntaxError {
	at := spec.Position{File: file, Line: 1, Column: 1}
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &syntaxError{at: at, message: "this is not valid YAML; check its indentation and quotes"}
	}
	if cause.Mark.Line > 0 {
		at.Line, at.Column = cause.Mark.Line, max(cause.Mark.Column, 1)
	} else if cause.Mark.Index < len(text) {
		at = newCursor(file, text).position(cause.Mark.Index)
	}
	problem, line := cause.Message, lineOf(text, at.Line)
	advice := "check the indentation, and quote text that has a colon or starts with a symbol"
	switch {
	case strings.Contains(problem, errDepth.Error()):
		return tooDeep(at)
	case strings.Contains(line, "{{") || strings.Contains(line, "{%"):
		return foreignTemplate(at)
	case strings.Contains(problem, "unknown anchor"):
		problem, advice = "this alias has no anchor above it", "define the anchor first, or quote text that starts with *"
	case strings.Contains(cause.ContextMsg, "alias"):
		problem, advice = "a bare * starts an alias", `write "*" in quotes`
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t") || strings.Contains(problem, "tab") || strings.Contains(problem, "indentation style"):
		advice = "indent with spaces or with tabs, not with both"
	case strings.Contains(text, ":\u00a0") || strings.Contains(text, "\n\u00a0"):
		advice = "the file has no-break spaces, as text copied from a web page does, so replace them with plain ones"
	case cause.Stage == yaml.ReaderStage:
		advice = "remove that character"
	case strings.Contains(problem, "`"):
		problem = "a value does not fit its tag" // the parser's words quote the value
	}
	if start := cause.ContextMark.Line; start > 0 && start != at.Line {
		problem = fmt.Sprintf("%s (%s that starts on line %d)", problem, cause.ContextMsg, start)
	}
	return &syntaxError{at: at, message: "not valid YAML: " + problem + "; " + advice}
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}
