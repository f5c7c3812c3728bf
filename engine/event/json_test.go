package event

import (
	"reflect"
	"testing"
	"time"
)

func TestEveryEventSurvivesJSON(t *testing.T) {
	for name, typ := range types {
		sent := reflect.New(typ).Interface().(Event)
		*sent.Head() = Header{Time: time.Unix(1, 0).UTC(), Run: "r", Step: "service/web", Try: 2}
		line, err := Marshal(sent)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Unmarshal(line); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("%s: %s came back as %+v, %v", name, line, got, err)
		}
	}
	if e, err := Unmarshal([]byte(`{"type":"from_a_later_release"}`)); e != nil || err != nil {
		t.Errorf("an unknown type gave %v, %v", e, err)
	}
}

func TestExitCodesRankAsDocumented(t *testing.T) {
	verdicts := []Verdict{Failed, Unknown, RolledBack, Aborted, Superseded, Skipped, Succeeded, Unchanged}
	for i, want := range []int{1, 4, 3, 5, 5, 5, 0, 0} {
		if got := ExitCode(verdicts[i:]...); got != want {
			t.Errorf("ExitCode(%v) = %d, want %d", verdicts[i:], got, want)
		}
	}
}
