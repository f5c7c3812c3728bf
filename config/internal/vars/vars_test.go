package vars

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/slipway/slipway/config/internal/fault"
	"github.com/slipway/slipway/config/internal/tree"
	"github.com/slipway/slipway/internal/text"
)

const dotenv = `# release
export TAG = 1.10  # the tag
EMPTY=
COMMENT= # nothing
HASH=a#b
PASSWORD=pa$$word${X}
SINGLE='a\n "b"'
DOUBLE="a\n\"b\" C:\dir" # done
  LINES="one
two"
URL=a=b: c`

func TestDotenv(t *testing.T) {
	var faults fault.List
	got := parseDotenv(".env", dotenv, &faults).StringMap()
	want := map[string]string{
		"TAG": "1.10", "EMPTY": "", "COMMENT": "", "HASH": "a#b", "PASSWORD": "pa$$word${X}",
		"SINGLE": `a\n "b"`, "DOUBLE": "a\n\"b\" C:\\dir", "LINES": "one\ntwo", "URL": "a=b: c",
	}
	if err := faults.Err(text.Mask{}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for content, want := range map[string]string{
		"A='a\nb'\nhunter2": ".env:3:1: this line is not NAME=value",
		"A=\"hunter2\nB=1":  ".env:1:1: the value of A has no closing quote",
		"A='a'hunter2":      "goes on after its closing quote",
		"A=1\nA=hunter2":    "given twice",
	} {
		var faults fault.List
		parseDotenv(".env", content, &faults)
		if got := fmt.Sprint(faults.Err(text.Mask{})); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

// FuzzDotenv reads any text as a file, and as a quoted value, which must come back as it was.
func FuzzDotenv(f *testing.F) {
	f.Add(dotenv)
	f.Add(`A="\`)
	f.Fuzz(func(t *testing.T, content string) {
		parseDotenv(".env", content, &fault.List{})
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(content)
		got := parseDotenv(".env", `A="`+quoted+"\"\nB=b", &fault.List{}).StringMap()
		if !maps.Equal(got, map[string]string{"A": content, "B": "b"}) {
			t.Errorf("got %q", got)
		}
	})
}

// FuzzSubstitute expands any text, and checks that escaping it makes it come back as it was.
func FuzzSubstitute(f *testing.F) {
	for _, s := range []string{"${a}", "$${a}${a}", "$$${", "${ a }${a.b}${env.A}${", "${${a}}"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, content string) {
		substitute := func(s string) (*tree.Node, int) {
			var faults fault.List
			set := NewSet(func(string) (string, bool) { return content, true }, &faults)
			set.Give("a", content)
			return set.Top(nil).Substitute(&tree.Node{Kind: tree.String, Text: s}), faults.Count()
		}
		if n, faults := substitute(content); n.Is(tree.String) != (faults == 0) {
			t.Errorf("got %s with %d faults", n.Kind, faults)
		}
		if n, _ := substitute(strings.ReplaceAll(content, "${", "$${")); n.Str() != content {
			t.Errorf("escaped, it came back as %q", n.Text)
		}
	})
}
