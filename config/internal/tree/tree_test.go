package tree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/slipway/slipway/config/internal/fault"
	"github.com/slipway/slipway/internal/text"
)

func read(file, content string) (*Node, error) {
	var faults fault.List
	var n *Node
	if decoded, ok := Decode(file, []byte(content), &faults); ok {
		n = Parse(file, decoded, &faults)
	}
	return n, faults.Err(text.Mask{})
}

var sound = []struct{ file, content, want string }{
	{"a.json", `{"a": [1, -2.5e3, true, null, "\u00e9\n\/"],}`, `{"a":[1,-2.5e3,true,null,"é\n/"]}`},
	{"a.json", "/* a */ [1, // b\n 2,\u00a0]\x1a", `[1,2]`},
	{"a.json", "[\"//\", \"a\tb\\\\\", 007, ${a}, True]", `["//","a\tb\\","007","${a}",true]`},
	{"a.json", "a: 1", `{"a":1}`},
	{"a.json", "\xff\xfe[\x001\x00]\x00", `[1]`},
	{"a.json", "\xff\xfe\x00\x001\x00\x00\x00", `1`},
	{"a.yaml", "", `null`},
	{"a.yaml", "{a: [${b}, c:${d.e}], f: '${g}'}", `{"a":["${b}","c:${d.e}"],"f":"${g}"}`},
	{"a.yaml", "a: 1.10\rb: 2024-01-02\rc: no\rd: 0x1F", `{"a":1.10,"b":"2024-01-02","c":"no","d":"0x1F"}`},
	{"a.yaml", "a: |\r\n  one\r\n  two\r\n", `{"a":"one\ntwo\n"}`},
	{"a.yaml", "a:\n\tb:\n\t\t- 1\n", `{"a":{"b":[1]}}`},
	{"a.yaml", "---\n---\na: {b: , c: }\n---\n", `{"a":{"b":null,"c":null}}`},
	{"a.yaml", "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 0, <<: [*a, *b], '<<': 3}", `[{"x":1,"y":1},{"y":2,"z":2},{"<<":3,"x":0,"y":1,"z":2}]`},
	{"a.json", strings.Repeat("[", 64) + strings.Repeat("]", 64), strings.Repeat("[", 64) + strings.Repeat("]", 64)},
}

var faulty = []struct{ file, content, want string }{
	{"a.json", "{\n \"é\": 1\n \"b\": 2}", "3:2: expected a comma or }"},
	{"a.json", `{"a": 1`, "1:8: the JSON ends too soon"},
	{"a.json", `{"a": 1}}`, "1:9: there is more after the end"},
	{"a.json", `{a: 1}`, "1:2: expected a key"},
	{"a.json", `{“a”: 1}`, "1:2: JSON takes only straight double quotes"},
	{"a.json", `["C:\data"]`, "1:2: this text has an escape"},
	{"a.json", "[\"a\n\"]", "1:2: this text has no closing quote"},
	{"a.json", `[1 /* a`, "1:4: this comment never ends"},
	{"a.json", `[<COUNT>]`, "1:2: this is a placeholder"},
	{"a.json", `{"a": 1, "a": 2}`, `1:10: the key "a" is given twice`},
	{"a.json", strings.Repeat("[", 65), "1:65: values are nested more than 64 deep"},
	{"a.json", "```json\n{}\n```", "1:1: this is a Markdown code fence"},
	{"a.json", "[\n\"caf\xe9\"]", "2:5: the file is not UTF-8"},
	{"a.json", "\xff\xfe[\x001", "1:1: the file is damaged UTF-16"},
	{"a.yaml", "a: 1\nb: 2\na: 3", `3:1: the key "a" is given twice, first on line 1`},
	{"a.yaml", "a: 1\n---\nb: 2", "3:1: a second YAML document"},
	{"a.yaml", "source: *", `write "*" in quotes`},
	{"a.yaml", "a: {{ b }}", "1:4: this is a placeholder"},
	{"a.yaml", "a: !Ref b", "1:4: a value that starts with !"},
	{"a.yaml", "a: &a [*a]", "inside its own anchor"},
	{"a.yaml", "<<: 1", "<< merges mappings"},
	{"a.yaml", "a:\n\tb: 1\n  c: 2", "with spaces or with tabs"},
	{"a.yaml", "a:\u00a01\nb: 2", "no-break spaces"},
	{"a.yaml", "a: 1\nb: \x1b", "2:4: not valid YAML"},
	{"a.yaml", "a: &a " + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "\nb: " + strings.Repeat("[", 40) + "*a" + strings.Repeat("]", 40), "nested more than 64 deep"},
}

func TestParse(t *testing.T) {
	for _, c := range sound {
		if n, err := read(c.file, c.content); err != nil {
			t.Errorf("%q: %v", c.content, err)
		} else if got := string(n.JSON()); got != c.want {
			t.Errorf("%q: got %s, want %s", c.content, got, c.want)
		}
	}
	for _, c := range faulty {
		if _, err := read(c.file, c.content); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %v, want %s", c.content, err, c.want)
		}
	}
}

func seed(f *testing.F) {
	for _, c := range append(sound[:len(sound):len(sound)], faulty...) {
		f.Add(c.content)
	}
}

// FuzzJSON holds the parser to encoding/json, on all that both take.
func FuzzJSON(f *testing.F) {
	seed(f)
	decode := func(data []byte) (v any) {
		d := json.NewDecoder(bytes.NewReader(data))
		d.UseNumber()
		_ = d.Decode(&v)
		return v
	}
	f.Fuzz(func(t *testing.T, content string) {
		var faults fault.List
		n, err := parseJSON("a.json", content, &faults)
		if !json.Valid([]byte(content)) || !utf8.ValidString(content) || faults.Count() > 0 || err != nil && err.limit {
			return
		}
		if err != nil {
			t.Fatalf("refused: %s", err.message)
		}
		if got, want := decode(n.JSON()), decode([]byte(content)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

// FuzzFile checks that any bytes give a tree that survives a round trip, or a fault with a position.
func FuzzFile(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, content string) {
		n, err := read("a.yaml", content)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "a.yaml:") || strings.HasPrefix(err.Error(), "a.yaml: ") {
				t.Errorf("no position: %v", err)
			}
			return
		}
		again, failure := parseJSON("a.json", string(n.JSON()), &fault.List{})
		if failure != nil && !failure.limit || failure == nil && !bytes.Equal(again.JSON(), n.JSON()) {
			t.Errorf("%s does not read back: %v", n.JSON(), failure)
		}
	})
}
