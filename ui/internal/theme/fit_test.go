package theme

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFitting(t *testing.T) {
	for want, got := range map[string]string{
		"web   ":       Fit("web", 6),
		"配置… ":         Fit("配置配置", 6),
		"servi…ker-17": Squeeze("service/payments-worker-17", 12),
		"long l… 42s":  Between("long left side", "42s", 11),
		"+ ????? > a~": ASCII("✓ 配置é → a…"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWrappedLinesEachCarryTheirTone(t *testing.T) {
	th := Basic()
	want := []string{"at " + th.Paint(Bad, "one two"), "   " + th.Paint(Bad, "three") + " x"}
	if diff := cmp.Diff(want, Hang("at ", th.Paint(Bad, "one two three")+" x", 11)); diff != "" {
		t.Error(diff)
	}
}

func TestTableDropsEmptyColumnsAndWrapsTheLast(t *testing.T) {
	rows := [][]string{{"STEP", "WHERE", "WHY"}, {"web", "", "one two three"}, {"配置", "", ""}}
	for width, want := range map[int][]string{
		0:  {"STEP  WHY", "web   one two three", "配置"},
		14: {"STEP  WHY", "web   one two", "      three", "配置"},
	} {
		if diff := cmp.Diff(want, new(Theme).Table(rows, width)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBarIsFullOrEmptyOnlyWhenItIsTrue(t *testing.T) {
	for n, filled := range map[int]int{-1: 0, 0: 0, 1: 1, 999: 7, 1000: 8, 2000: 8} {
		if got := strings.Count(new(Theme).Bar(Good, n, 1000, 8), "━"); got != filled {
			t.Errorf("%d of 1000 fills %d cells of 8, want %d", n, got, filled)
		}
	}
}
