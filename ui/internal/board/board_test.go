package board

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/slipway/slipway/engine/event"
)

var start = time.Date(2026, 3, 4, 9, 30, 0, 0, time.UTC)

func at(second, try int) event.Header {
	return event.Header{Time: start.Add(time.Duration(second) * time.Second), Step: "service/web", Try: try}
}

func fold(events ...event.Event) *Board {
	b := &Board{}
	for _, e := range events {
		b.Apply(e)
	}
	return b
}

func TestNewTryResetsTheRowAndKeepsItsHistory(t *testing.T) {
	b := fold(
		&event.Planned{Header: at(0, 1), Serving: "web:1"},
		&event.Cause{Header: at(1, 1), Summary: "crash"},
		&event.StepFinished{Header: at(2, 1), Verdict: event.Failed, Serving: "web:2"},
		&event.RunSettled{ExitCode: 1},
		&event.Phase{Header: at(3, 2), Phase: event.PhaseQueued},
	)
	if b.Apply(&event.StepFinished{Header: at(4, 1), Verdict: event.Succeeded}) {
		t.Error("a straggler from the first try is news")
	}
	row := b.Rows[0]
	if row.Result != nil || row.Cause != nil || row.From != "web:2" || row.Plan == nil || len(row.History) != 4 {
		t.Errorf("row = %+v", row)
	}
	if b.Settled != nil || b.Count(Waiting) != 1 || b.Count(Bad) != 0 || b.ExitCode() != event.ExitUnknown {
		t.Errorf("board = %+v", b)
	}
}

func TestBackoffIsChartedForAsLongAsItLasted(t *testing.T) {
	b := fold(
		&event.StepStarted{Header: at(0, 1)},
		&event.Backoff{Header: at(1, 1), DelayMS: 2000},
		&event.Backoff{Header: at(4, 1), DelayMS: 60_000},
		&event.Phase{Header: at(6, 1), Phase: event.PhaseRollingOut},
		&event.StepFinished{Header: at(9, 1), Verdict: event.Succeeded},
	)
	want := []Span{
		{Calling, at(0, 1).Time}, {BackingOff, at(1, 1).Time}, {Calling, at(3, 1).Time},
		{BackingOff, at(4, 1).Time}, {Rolling, at(6, 1).Time}, {Idle, at(9, 1).Time},
	}
	if diff := cmp.Diff(want, b.Rows[0].Spans); diff != "" {
		t.Error(diff)
	}
}

func TestRepeatedShortBackoffIsNewsEverMoreRarely(t *testing.T) {
	b := &Board{}
	var news []int
	for attempt := 1; attempt <= 20; attempt++ {
		if b.Apply(&event.Backoff{Header: at(attempt, 1), Attempt: attempt, DelayMS: 1000, Detail: fmt.Sprint(attempt > 10)}) {
			news = append(news, attempt)
		}
	}
	if diff := cmp.Diff([]int{1, 2, 4, 8, 11, 16}, news); diff != "" {
		t.Error(diff)
	}
}

// deployment returns the events of one try.
func deployment(step string, try int) []event.Event {
	head := at(try, try)
	head.Step = step
	later := head
	later.Time = head.Time.Add(time.Millisecond)
	return []event.Event{
		&event.StepStarted{Header: head},
		&event.Provisioning{Header: head, State: "Updating"},
		&event.Rollout{Header: head, Desired: 2, Running: 1, From: "web:1", To: "web:2"},
		&event.Log{Header: head},
		&event.StepFinished{Header: later, Verdict: event.Succeeded, Serving: "web:2"},
	}
}

func TestLongWatchKeepsBoundedHistory(t *testing.T) {
	b := &Board{}
	for try := 1; try <= 5000; try++ {
		for _, e := range append(deployment("service/web", try), &event.Note{Text: fmt.Sprint(try)}) {
			b.Apply(e)
		}
	}
	row := b.Rows[0]
	got := []int{len(row.History), len(row.Logs), len(row.Spans), len(b.Notes), b.Count(Done)}
	if diff := cmp.Diff([]int{maxHistory, maxLogs, maxSpans, maxNotes, 1}, got); diff != "" {
		t.Error(diff)
	}
}

func TestClockFollowsTheEventsAndNeverGoesBack(t *testing.T) {
	var clock Clock
	b, wall := fold(&event.StepStarted{Header: at(0, 1)}), time.Now()
	read := func(wallSeconds, want int) {
		t.Helper()
		if got := clock.Read(b, wall.Add(time.Duration(wallSeconds)*time.Second)); !got.Equal(at(want, 1).Time) {
			t.Errorf("after %d s the clock reads %v, want second %d", wallSeconds, got, want)
		}
	}
	read(0, 0)
	read(5, 5)
	b.Apply(&event.Phase{Header: at(3, 1)})
	read(6, 6)
	b.Apply(&event.Phase{Header: at(100, 1)})
	read(7, 100)
}

// BenchmarkFold shows that an event costs the same however many steps there are.
func BenchmarkFold(b *testing.B) {
	for _, steps := range []int{5, 5000} {
		b.Run(fmt.Sprint("steps=", steps), func(b *testing.B) {
			var events []event.Event
			for i := range steps {
				events = append(events, deployment(fmt.Sprint("service/s", i), 1)...)
			}
			board, i := fold(events...), 0
			for b.Loop() {
				board.Apply(Clean(events[i%len(events)]))
				i++
			}
		})
	}
}
