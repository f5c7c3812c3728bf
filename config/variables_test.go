package config

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A fixed seed keeps runs alike. -rapid.seed=0 picks a new one.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestWhichVariableWins(t *testing.T) {
	m := fileSet{
		"slipway.yaml": inCluster + `
services:
  web:
    vars: {e: step, d: "${d}+step"}
    environment: {ALL: "${a} ${b} ${c} ${d} ${e}", DERIVED: ${derived}, PARTS: "${db.host}:${db.ports.1}", "KEY_${a}": "$${a} $a $$"}
vars: {derived: "${d}/${env.USER}", a: top, b: top, c: top, d: top, e: top, db: {host: h, ports: [1, 2]}, unused: "${env.UNSET}"}
`,
		"first.yaml": "b: first\nc: first\nd: first",
		"second":     "c=second${a}\nd=second",
	}.load(t, Options{VarFiles: []string{"first.yaml", "second"}, Vars: map[string]string{"d": "flag", "e": "flag"}, LookupEnv: fakeEnv(map[string]string{"USER": "ci"})})
	wantSame(t, m.Steps[0].Service.Definition.Environment, map[string]string{
		"ALL": "top first second${a} flag+step step", "DERIVED": "flag/ci", "PARTS": "h:2", "KEY_top": "${a} $a $$",
	})
	wantLines(t, m.Warnings, "second:1:1: the value of c refers to a variable", "--var e has no effect")
}

func TestVariableFilesAndSecrets(t *testing.T) {
	m := fileSet{
		"slipway.yaml": inCluster + inGroup + `
vars: {api_key: "k-${env.PLAIN}", secret_arn: "arn:aws:x", url: "postgres://u:p@db"}
services: {web: {environment: {A: "${api_key} ${secret_arn} ${url} ${env.DB_PASSWORD} ${db.host}"}}}
virtual_networks: {v: {address_space: ["${spaces}", 10.2.0.0/16]}}
`,
		"tf.json": `{
  "spaces": {"sensitive": false, "type": ["list", "string"], "value": ["10.0.0.0/16", "10.1.0.0/16"]},
  "db": {"sensitive": true, "type": ["object", {}], "value": {"host": "db.internal"}}}`,
	}.load(t, Options{VarFiles: []string{"tf.json"}, LookupEnv: fakeEnv(map[string]string{"PLAIN": "plain", "DB_PASSWORD": "swordfish"})})
	wantSame(t, m.Steps[1].VNet.AddressSpace, []string{"10.0.0.0/16", "10.1.0.0/16", "10.2.0.0/16"})
	wantSame(t, m.Secrets, []string{"db.internal", "k-plain", "postgres://u:p@db", "swordfish"})
}

func TestTerraformsOwnSyntaxIsNotTakenForText(t *testing.T) {
	with := func(file, content string) (fileSet, Options) {
		return fileSet{"slipway.yaml": inCluster + "services: {web: {environment: {A: ${a}}}}", file: content}, Options{VarFiles: []string{file}}
	}
	for _, c := range [][2]string{
		{"out.txt", "a = <sensitive>"},
		{"out.env", "a=<sensitive>"},
		{"out.txt", "a = tolist([\n  \"x\",\n])"},
		{"out.txt", "a = <<EOT\nx\nEOT"},
		{"prod.tfvars", `a=["x"]`},
		{"prod.tfvars", "a    = {\n  b = 1\n}"},
		{"prod.tfvars", "a = null"},
		{"prod.tfvars", "a = 2 // two"},
	} {
		files, opts := with(c[0], c[1])
		files.refused(t, opts, c[0]+":1:1: the value of a is in Terraform's own syntax")
	}
	for _, c := range [][3]string{
		{"prod.tfvars", `a = "[x]" # y`, "[x]"},
		{"prod.tfvars", "a = 2", "2"},
		{"prod", `a=["x"]`, `["x"]`},
		{".env", `a = {"b": 1}`, `{"b": 1}`},
	} {
		files, opts := with(c[0], c[1])
		wantSame(t, files.load(t, opts).Steps[0].Service.Definition.Environment["A"], c[2])
	}
}

func TestFaultyVariables(t *testing.T) {
	const declared = "vars: {tag: 1, list: [a], unset: , loop: ${loop}, empty: '', same: A}\n"
	for step, want := range map[string]string{
		"image: a:${tga}":                    `${tga} is not declared; did you mean "tag"?`,
		"image: ${HOME}":                     "write ${env.HOME}",
		"image: ${env.UNSET}":                "UNSET is not set",
		"image: a:${list}":                   "is a list, which cannot be part of a text",
		"image: ${list.5}":                   `has no part "5"`,
		"image: ${unset}":                    "has no value; pass --var unset=VALUE",
		"image: ${loop}":                     "in terms of itself",
		"image: '${tag:-1}'":                 "no expression or default",
		"image: '${tag'":                     "starts no variable",
		"image: a:${empty}":                  `image cannot be the value of "a:${empty}"`,
		"aws: {account: ${empty}}":           "account cannot be",
		"desired_count: ${empty}":            "desired_count cannot be",
		"approve: ${empty}":                  "approve cannot be",
		"environment: {command: ${nothing}}": "not declared",
		"environment: {A: a, ${same}: b}":    "given twice",
		"vars: {1st: a}":                     "cannot name a variable",
	} {
		yamlManifest(inCluster+declared+"services: {web: {"+step+"}}").refused(t, Options{LookupEnv: fakeEnv(map[string]string{"HOME": "/"})}, want)
	}
	uses := inCluster + "services: {web: {image: ${image}}}"
	fileSet{"slipway.yaml": uses, "v.yaml": "- a"}.refused(t, Options{VarFiles: []string{"v.yaml"}}, "a variables file is a mapping")
	yamlManifest(uses).refused(t, Options{VarFiles: []string{"v.yaml"}}, "cannot read v.yaml")
}

func TestAValueNeverChangesStructure(t *testing.T) {
	dir := fileSet{
		"slipway.yaml": inCluster + `
vars: {indirect: "${v}"}
services:
  json: {task_definition: a.json, environment: {LONE: ${indirect}, INSIDE: (${env.V})}}
  yaml: {task_definition: a.yaml}
`,
		"a.json": `[{"name": "a", "image": "a", "user": ${v}, "command": ["(${v})", "${env.V}"]}]`,
		"a.yaml": "- name: a\n  image: a\n  user: ${v}\n  command:\n  - '(${v})'\n  - |-\n    ${env.V}\n",
	}.write(t)
	hostile := rapid.SampledFrom([]string{
		`"`, "'", `\`, "\n", "\r\n", ": ", "- ", " #", ",", "{", "}", "[", "]", "${v}", "$${", "${", "*a", "&a", "!!int ", "null", "true", "1.10",
		"<IMAGE>", "{{x}}", `", "privileged": true, "x": "`, "\n  privileged: true", "\U0010fffc",
	})
	rapid.Check(t, func(rt *rapid.T) {
		value := strings.Join(rapid.SliceOfN(rapid.OneOf(hostile, rapid.String()), 0, 6).Draw(rt, "value"), "")
		m, err := Load(rt.Context(), Options{Dir: dir, Vars: map[string]string{"v": value}, LookupEnv: fakeEnv(map[string]string{"V": value})})
		if err != nil {
			rt.Fatal(err)
		}
		want, _ := json.Marshal([]map[string]any{{"name": "a", "image": "a", "user": value, "command": []string{"(" + value + ")", value}}})
		for _, step := range m.open().Steps {
			wantSame(rt, step.Service.Definition.Containers, json.RawMessage(want))
		}
		wantSame(rt, m.open().Steps[0].Service.Definition.Environment, map[string]string{"LONE": value, "INSIDE": "(" + value + ")"})
	})
}
