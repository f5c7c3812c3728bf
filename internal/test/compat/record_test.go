package compat

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	update  = flag.Bool("update", false, "record what was added")
	rewrite = flag.Bool("rewrite", false, "record what there is now, and forget what was removed or changed")
)

// keep compares the entries that there are now with their record.
func keep(t *testing.T, record string, now []string) {
	t.Helper()
	path := filepath.Join("testdata", record)
	var promised []string
	if !*rewrite {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		promised = strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
	}
	if broken := without(promised, now); len(broken) > 0 {
		t.Errorf("%s promises these, which were removed or changed; put them back:\n%s", path, strings.Join(broken, "\n"))
	}
	added := without(now, promised)
	switch {
	case len(added) == 0:
	case *update || *rewrite:
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, added))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("these are new; to promise them for good, run `go test ./internal/test/compat -update`:\n%s", strings.Join(added, "\n"))
	}
}

func without(entries, others []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return slices.Contains(others, entry) })
}
