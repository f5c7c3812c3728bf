package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var errRefused = errors.New("refused by the parent")

func job(language Language, text string) Job {
	constant := func(value string) Func {
		return Func{Call: func([]json.RawMessage) (json.RawMessage, error) { return json.RawMessage(value), nil }}
	}
	echo := func(args []json.RawMessage) (json.RawMessage, error) { return json.Marshal(args) }
	return Job{
		Language: language, File: filepath.Join("app", "main"), Text: text,
		ExtStr: map[string]string{"tag": "1.10"}, ExtCode: map[string]string{"count": "1 + 2"},
		Funcs: map[string]Func{
			"account":    constant(`{"Id": 123456789012}`),
			"not-a-name": constant(`7`),
			"echo":       {Arity: 1, Call: echo},
			"echof":      {Formats: true, Call: echo},
			"refuse":     {Call: func([]json.RawMessage) (json.RawMessage, error) { return nil, errRefused }},
		},
		Import: func(path string) (string, error) {
			text, ok := map[string]string{
				"lib/a.libsonnet":   `import 'b.libsonnet'`,
				"lib/b.libsonnet":   `{port: 80}`,
				"lib/bad.libsonnet": "{\n  port: error 'no port',\n}",
			}[filepath.ToSlash(path)]
			if !ok {
				return "", os.ErrNotExist
			}
			return text, nil
		},
	}
}

func newWorker(t testing.TB) *Worker {
	w := new(Worker)
	t.Cleanup(w.Close)
	return w
}

func TestOutput(t *testing.T) {
	w := newWorker(t)
	for _, c := range []struct {
		language   Language
		text, want string
	}{
		{Template, `{{ (account).Id }}`, `123456789012`},
		{Template, `{{ echof "a[%d].%s" 2 "id" }}`, `[a[2].id]`},
		{Template, `{{ "a\"<\n" | json_escape }}`, `a\"\u003c\n`},
		{Template, `{{ if eq (index (echo "x") 0) "x" }}yes{{ end }}`, `yes`},
		{Jsonnet, `std.extVar('tag') + std.extVar('count')`, `"1.103"`},
		{Jsonnet, `(import '../lib/a.libsonnet').port`, `80`},
		{Jsonnet, `std.native('echo')({a: 1})[0].a + std.native('not-a-name')()`, `8`},
		{Jsonnet, `std.length(['%s-%05d' % ['a', i] for i in std.range(1, 50)])`, `50`},
	} {
		got, err := w.Run(t.Context(), job(c.language, c.text))
		if err != nil || strings.TrimSpace(got) != c.want {
			t.Errorf("%s = %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestFaultsHavePlaces(t *testing.T) {
	w := newWorker(t)
	for _, c := range []struct {
		language   Language
		text, want string
	}{
		{Template, "a\né {{ refuse }}", `app/main:2:6: refused by the parent`},
		{Template, "a\n\n{{ nope }}", `app/main:3:1: function "nope" not defined`},
		{Template, "{{ .Name }}", `app/main:1:4: <.Name>: nil data; no entry for key "Name"`},
		{Jsonnet, "{\n  a: 1 2 }", `app/main:2:8: Expected a comma before next field`},
		{Jsonnet, "{\n  a: std.native('refuse')() }", `app/main:2:6: refused by the parent`},
		{Jsonnet, `import '../lib/bad.libsonnet'`, `lib/bad.libsonnet:2:9: no port`},
		{Jsonnet, "\nimport 'gone'", `app/main:2:1: file does not exist`},
		{Jsonnet, `std.extVar('other')`, `app/main:1:1: Undefined external variable: other`},
	} {
		_, err := w.Run(t.Context(), job(c.language, c.text))
		var fault *Error
		if !errors.As(err, &fault) || fault.OverLimit {
			t.Fatalf("%s: got %v, want an ordinary fault", c.text, err)
		}
		if got := fmt.Sprintf("%s:%d:%d: %s", filepath.ToSlash(fault.File), fault.Line, fault.Column, fault.Message); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.text, got, c.want)
		}
		if errors.Is(err, errRefused) != strings.Contains(c.text, "refuse") {
			t.Errorf("%s: cause is %v", c.text, fault.Cause)
		}
	}
}

// doubling returns Jsonnet that is small and shared, and has 2^40 leaves when written out.
func doubling(use string) string {
	var text strings.Builder
	text.WriteString("local a0 = [1];")
	for i := range 40 {
		fmt.Fprintf(&text, "local a%d = [a%d, a%[2]d];", i+1, i)
	}
	return text.String() + use
}

var runaways = []struct {
	name     string
	language Language
	text     string
}{
	{"silent loop", Template, `{{ range 1000000000000 }}{{ end }}`},
	{"output", Template, `{{ range 1000000000000 }}` + strings.Repeat("x", 1000) + `{{ end }}`},
	{"doubling variable", Template, `{{ $s := "x" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}`},
	{"self-calling template", Template, `{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`},
	{"nested ifs", Template, strings.Repeat("{{if 1}}", 900_000)},
	{"calls", Template, `{{ range 1000000000 }}{{ $x := account }}{{ end }}`},
	{"argument", Template, `{{ echof "%900000d%900000d" 1 2 }}`},
	{"recursion", Jsonnet, `local f(n) = 1 + f(n + 1); f(0)`},
	{"tail recursion", Jsonnet, `local f(n) = f(n + 1) tailstrict; f(0)`},
	{"one huge array", Jsonnet, `std.length(std.range(0, 2e8))`},
	{"one huge string", Jsonnet, `std.length(std.repeat('x', 2e9))`},
	{"shared tree", Jsonnet, doubling(`a40`)},
	{"nested brackets", Jsonnet, strings.Repeat("[", 4_000_000)},
}

func TestRunawaysAreRefusedAndTheWorkerRecovers(t *testing.T) {
	w := newWorker(t)
	for _, c := range runaways {
		_, err := w.Run(t.Context(), job(c.language, c.text))
		var fault *Error
		if !errors.As(err, &fault) || !fault.OverLimit || !strings.Contains(fault.Message, "which is the limit") {
			t.Errorf("%s: got %v, want a limit", c.name, err)
		}
		if got, err := w.Run(t.Context(), job(Template, `{{ 1 }}`)); got != "1" {
			t.Errorf("after %s: got %q, %v", c.name, got, err)
		}
	}
}

func TestCancellingEndsTheEvaluation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	endless := job(Template, `{{ started }}{{ range 1000000000000 }}{{ end }}`)
	endless.Funcs["started"] = Func{Call: func([]json.RawMessage) (json.RawMessage, error) {
		cancel()
		return json.RawMessage(`1`), nil
	}}
	if _, err := newWorker(t).Run(ctx, endless); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func FuzzRun(f *testing.F) {
	for _, seed := range []string{``, `{{ echo 1 | printf "%v" }}`, "{{ `a\n", `{{ define "x" }}`, `{a: std.native('echo')(1)}`, `import ''`, "é\xff{{ refuse }}"} {
		f.Add(seed)
	}
	w := newWorker(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, language := range []Language{Template, Jsonnet} {
			_, err := w.Run(context.Background(), job(language, text))
			if fault := new(*Error); err != nil && (!errors.As(err, fault) || (*fault).Message == "") {
				t.Errorf("%s: %v is not a fault of the text", language, err)
			}
		}
	})
}
