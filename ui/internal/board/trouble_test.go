package board

import (
	"testing"

	"github.com/slipway/slipway/engine/event"
)

func TestWhatAWatchSaysAtRestOutlastsTriesAndEndsWithTheTrouble(t *testing.T) {
	const id = "service/web"
	atRest, first, second := event.Header{Step: id}, event.Header{Step: id, Try: 1}, event.Header{Step: id, Try: 2}
	var b Board
	apply := func(events ...event.Event) {
		for _, e := range events {
			b.Apply(e)
		}
	}
	apply(&event.RunStarted{Verb: event.VerbWatch, Steps: []string{id}}, &event.StepFinished{Header: first, Verdict: event.Succeeded})
	row := b.Row(id)
	for range 50 {
		apply(&event.Cause{Header: atRest, Summary: "crashes"}, &event.Status{Header: atRest, Health: event.HealthFailing})
	}
	if len(row.History) != 2 {
		t.Errorf("the history has %d events, want the verdict and one cause", len(row.History))
	}
	apply(&event.Staleness{Header: atRest, Stale: true}, &event.Cause{Header: second, Summary: "the rollout's own"},
		&event.StepFinished{Header: second, Verdict: event.RolledBack})
	if row.Stale == nil || row.Cause.Summary != "crashes" {
		t.Errorf("after another try: %+v, %+v", row.Stale, row.Cause)
	}
	apply(&event.Staleness{Header: atRest}, &event.Status{Header: atRest, Health: event.HealthHealthy})
	if row.Stale != nil || row.Cause.Summary != "the rollout's own" {
		t.Errorf("once well: %+v, %+v", row.Stale, row.Cause)
	}
}
