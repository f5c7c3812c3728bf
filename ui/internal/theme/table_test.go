package theme

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTableFitsWithoutBreakingAWord(t *testing.T) {
	const name = "payments-reconciliation-worker-eu-prod"
	rows := [][]string{
		{"STEP", "VERDICT", "SERVING", "IMAGE", "TIME", "DETAIL"},
		{"service/" + name, "rolled back", name + ":141", "payments-worker:2026.12.25-rc1 (not 2026.12.25-rc2)", "3m05s", name + ":143 was rolled back to " + name + ":141"},
		{"service/web", "succeeded", "web:7", "", "12s", "was web:6"},
	}
	for width := 50; width <= 220; width++ {
		lines := new(Theme).Table(rows, width)
		words := strings.Fields(strings.Join(lines, " "))
		for word := range strings.FieldsSeq(strings.Join(slices.Concat(rows[1:]...), " ")) {
			if !slices.Contains(words, word) {
				t.Fatalf("at %d columns %q is broken or lost:\n%s", width, word, strings.Join(lines, "\n"))
			}
		}
		if slices.ContainsFunc(lines, func(line string) bool { return Width(line) > width }) {
			t.Fatalf("wider than %d columns:\n%s", width, strings.Join(lines, "\n"))
		}
	}
	if diff := cmp.Diff([]string{
		"STEP                                            VERDICT      TIME",
		"service/payments-reconciliation-worker-eu-prod  rolled back  3m05s",
		"    serving payments-reconciliation-worker-eu-prod:141",
	}, new(Theme).Table(rows, 80)[:3]); diff != "" {
		t.Error(diff)
	}
	if lines := new(Theme).Table(rows, 0); len(lines) != len(rows) {
		t.Errorf("a file gets %d lines for %d rows", len(lines), len(rows))
	}
}
