package adopt

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

func FuzzNamesStayValues(f *testing.F) {
	for _, name := range []string{"../../etc/x", "a: b\nservices: {}", "*x", "#", "~", "No", "1.10", "0x1F", "1e3", "2026-12", "${a} $${b}", "\u2028\u0085\x1b\ufeff", "a, b]", `C:\x`, "<<"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || !utf8.ValidString(name) { // JSON, which the clouds speak, carries no such text
			return
		}
		d := newDraft()
		step := d.section("steps", "").step("step", name, name)
		step.set("list", name, name)
		if !filepath.IsLocal(step.key+"-file") || strings.ContainsAny(step.key, `/\`) {
			t.Errorf("the key %q is no file name", step.key)
		}
		text, places := d.manifest()
		var got struct {
			Steps map[string]struct{ List []string }
		}
		err := yaml.Unmarshal([]byte(text), &got)
		if list := got.Steps[step.key].List; err != nil || len(got.Steps) != 1 || len(list) != 2 || unescape(list[1]) != name || len(places) != strings.Count(text, "\n") {
			t.Errorf("%s\nreads as %v, %v", text, got, err)
		}
	})
}
