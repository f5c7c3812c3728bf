package docs

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/slipway/slipway/internal/cli"
	"github.com/slipway/slipway/internal/demo"
)

func TestCommandLinesInPagesParse(t *testing.T) {
	found := 0
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			for _, script := range scripts(t, b) {
				found += checkScript(t, b.name, script)
			}
		}
	}
	if found == 0 {
		t.Error("found no command line to check")
	}
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	root := cli.Command()
	for _, cmd := range append(root.Commands(), root) {
		if checkScript(t, cmd.CommandPath()+" --help", cmd.Example) == 0 {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	}
}

func TestWrongCommandLinesAreCaught(t *testing.T) {
	for _, script := range []string{
		"slipway deplyo",
		"cd x && slipway deploy \\\n  --yse | cat",
		"if true; then ./slipway plan -o yaml; fi",
		"exec slipway deploy --with-needs --skip-needs",
		"go run . demo nothing",
		`TAG=1 slipway validate "$TAG"`,
	} {
		lines, err := commandLines(script)
		if err != nil || len(lines) != 1 || parse(lines[0]) == nil {
			t.Errorf("%q passes as %q (%v)", script, lines, err)
		}
	}
}

// scripts returns the shell code of a block: all of it, its prompted lines, or a workflow's steps.
func scripts(t *testing.T, b block) (found []string) {
	switch b.language {
	case "sh", "bash", "shell":
		return []string{b.text}
	case "console":
		for line := range strings.Lines(b.text) {
			if typed, ok := strings.CutPrefix(line, "$ "); ok {
				found = append(found, typed)
			}
		}
	case "yaml":
		var workflow struct {
			Jobs map[string]struct{ Steps []struct{ Run string } }
		}
		if !strings.Contains(b.text, "\njobs:") {
			return nil
		} else if err := yaml.Unmarshal([]byte(b.text), &workflow); err != nil {
			t.Errorf("%s: %v", b.name, err)
		}
		for _, job := range workflow.Jobs {
			for _, step := range job.Steps {
				found = append(found, step.Run)
			}
		}
	}
	return found
}

// checkScript returns how many slipway command lines it checked.
func checkScript(t *testing.T, where, script string) int {
	t.Helper()
	lines, err := commandLines(script)
	if err != nil {
		t.Errorf("%s: %v", where, err)
	}
	for _, args := range lines {
		if err := parse(args); err != nil {
			t.Errorf("%s: slipway %s: %v", where, strings.Join(args, " "), err)
		}
	}
	return len(lines)
}

// commandLines returns the arguments of each call of slipway in a script, and runs nothing.
func commandLines(script string) (lines [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words []string
		for _, word := range call.Args {
			text, err := expand.Literal(nil, word)
			if err != nil || text == "" {
				text = "VALUE" // of a variable or another command
			}
			words = append(words, text)
		}
		if len(words) > 0 && words[0] == "exec" {
			words = words[1:]
		}
		if len(words) > 0 && path.Base(words[0]) == "slipway" {
			lines = append(lines, words[1:])
		} else if len(words) >= 3 && slices.Equal(words[:3], []string{"go", "run", "."}) {
			lines = append(lines, words[3:])
		}
	}
	return lines, nil
}

// parse takes the arguments as far as slipway does before it acts.
func parse(args []string) error {
	root := cli.Command()
	root.InitDefaultHelpCmd()
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), checkScenario(cmd))
}

func checkScenario(cmd *cobra.Command) error {
	if name := cmd.Flags().Arg(0); name != "" && strings.HasSuffix(cmd.Use, "[SCENARIO]") {
		if _, err := demo.Find(name); err != nil {
			return fmt.Errorf("its argument: %w", err)
		}
	}
	return nil
}
