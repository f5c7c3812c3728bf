package permission

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated parts of docs/permissions.md")

func TestManualIsCurrent(t *testing.T) {
	const path = "../../docs/permissions.md"
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	have := strings.ReplaceAll(string(content), "\r\n", "\n")
	want := have
	for name, part := range map[string]string{"policy": starterPolicy(), "features": featureTable(false), "optional": featureTable(true)} {
		start := "<!-- generated: " + name + " -->\n"
		if !strings.Contains(want, start) {
			t.Fatalf("the page lacks %s", start)
		}
		want = regexp.MustCompile("(?s)"+start+".*?<!-- end -->").ReplaceAllLiteralString(want, start+"\n"+part+"\n<!-- end -->")
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if have != want {
		t.Error("docs/permissions.md differs from the table; run `go test ./internal/permission -update`")
	}
}

func starterPolicy() string {
	needs := Needs{TaskRoles: {"arn:aws:iam::123456789012:role/TASK_ROLE", "arn:aws:iam::123456789012:role/EXECUTION_ROLE"}}
	for _, f := range Starter() {
		needs.Add(f)
	}
	return "```json\n" + needs.Policy() + "```\n"
}

func featureTable(optional bool) string {
	var table strings.Builder
	table.WriteString("| Feature | What it is for | Actions |\n| --- | --- | --- |\n")
	for _, f := range Table {
		if (f.Level == Optional) == optional {
			fmt.Fprintf(&table, "| %s | %s | `%s` |\n", f.Name, f.Purpose, strings.Join(f.Actions(), "`, `"))
		}
	}
	return table.String()
}
