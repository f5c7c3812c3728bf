package ecspresso

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

var envLines = map[string]string{
	`A=plain text  `:            "plain text",
	`export A = x`:              "x",
	`A=`:                        "",
	`A=x#comment`:               "x",
	`A=café # comment`:          "café",
	`A='$B \n #'`:               `$B \n #`,
	`A="a\n\"\u00e9 " # note`:   "a\n\"é ",
	`A=one 'two'"three" four  `: "one twothree four",
	`A=a=b`:                     "a=b",
}

func TestEnvLine(t *testing.T) {
	for line, want := range envLines {
		if name, value, err := parseEnvLine(line); name != "A" || value != want || err != nil {
			t.Errorf("%s: got %s=%q, %v; want %q", line, name, value, err, want)
		}
	}
	for _, line := range []string{`hunter2`, `1A=hunter2`, `A="hunter2`, `A=hunter2's`, `A="hunter2\q"`, `A: hunter2`} {
		if _, _, err := parseEnvLine(line); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error without the value", line, err)
		}
	}
}

func FuzzEnvLine(f *testing.F) {
	for line := range envLines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _, _ = parseEnvLine(text)
		quoted, _ := json.Marshal(text)
		if _, value, err := parseEnvLine("A=" + string(quoted)); utf8.ValidString(text) && (err != nil || value != text) {
			t.Errorf("%s reads as %q, %v", quoted, value, err)
		}
	})
}

func TestIsConfig(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       bool
	}{
		{"prod.yml", "# tasks: none\n---\ncluster: {{ env `C` `d` }}\nservice: web", true},
		{"prod.yml", "  service: web\n  task_definition: t.json", true},
		{"prod.yml", "{{ if true }}\ntask_definition: t.json\n{{ end }}", true},
		{"prod.json", `{"region": "eu-west-1", "task_definition": "t.json"}`, true},
		{"prod", "local c = 'a';\n{cluster: c}", true},
		{"prod.jsonnet", "import 'base.libsonnet'", true},
		{"ecspresso.yml", "services:\n  web: {ecspresso: a.yml}", false},
		{"slipway.yaml", "cluster: misplaced\nservices: {}", false},
		{"slipway.yaml", "aws:\n  cluster: prod\nservice:\n  web:\n    task_definition: t.json", false},
		{"slipway.json", `{"aws": {"cluster": "c"}, "services": {"web": {"task_definition": "t.json"}}}`, false},
		{"task.json", `{"taskDefinition": {"containerDefinitions": []}}`, false},
		{"slipway.yaml", "", false},
	} {
		if got := IsConfig(c.file, c.text); got != c.want {
			t.Errorf("%s with %q: got %t", c.file, c.text, got)
		}
	}
}
