package home

import (
	"cmp"
	"context"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/runview"
)

// A Log is the runs that a home screen has started, and the watches that it holds open. It outlives
// the console, so that every run is detached from and summed up however that ended.
type Log struct {
	// Summarize words a run that has ended. Its board is then let go.
	Summarize func(b *board.Board, simulated bool) string

	feeds *feed.Set
	// open are the feeds whose events have not been seen to end, and whether each has been asked to.
	open      map[*feed.Feed]bool
	runs      []*run
	summaries []string
	// omitted counts the summaries that were dropped to keep memory flat.
	omitted  int
	verdicts map[event.Verdict]bool
}

func (l *Log) keepOpen(f *feed.Feed) {
	if l.open == nil {
		l.open = map[*feed.Feed]bool{}
	}
	l.open[f] = false
}

func (l *Log) follow(started host.Run) *feed.Feed {
	f := l.feeds.Follow(started, started.Events(), &board.Board{}, board.Clean[event.Event])
	l.keepOpen(f)
	return f
}

func (l *Log) add(started host.Run, place host.Place, about string) *run {
	r := &run{Feed: l.follow(started), place: place, about: about, questions: runview.Questions{Cancellable: true}, dismissed: map[string]bool{}}
	l.runs = append(l.runs, r)
	return r
}

// detach ends a run without changing any cloud. It does not wait.
func (l *Log) detach(f *feed.Feed) {
	if asked, isOpen := l.open[f]; isOpen && !asked {
		l.open[f] = true
		go func() { _ = f.Run.Do(context.Background(), event.Detach{}) }()
	}
}

// withdraw ends a run whose plan is not to be asked about, even if that arrives first.
func (l *Log) withdraw(r *run) {
	l.runs = slices.DeleteFunc(l.runs, func(other *run) bool { return other == r })
	l.detach(r.Feed)
}

func (l *Log) detachAll() {
	for f := range l.open {
		l.detach(f)
	}
}

func (l *Log) anyOpen() bool {
	maps.DeleteFunc(l.open, func(f *feed.Feed, _ bool) bool { return f.Ended() })
	return len(l.open) > 0
}

// refresh asks the runs' questions, and ends the runs that no row needs any more.
func (l *Log) refresh(env runview.Env) tea.Cmd {
	var bells []tea.Cmd
	for _, r := range l.runs {
		r.questions.Refresh(env, r.Feed)
		if r.Board.Confirmed && r.onConfirmed != nil {
			r.onConfirmed()
			r.onConfirmed = nil
		}
		bells = append(bells, r.bell.Check(r.Feed))
		if r.Board.Settled != nil && !slices.ContainsFunc(r.Board.Rows, r.shows) {
			l.detach(r.Feed)
		}
	}
	l.anyOpen()
	l.sumUpEnded()
	return tea.Batch(bells...)
}

func (l *Log) sumUpEnded() {
	const mostSummaries = 200
	l.runs = slices.DeleteFunc(l.runs, func(r *run) bool {
		if r.Ended() && r.Board.Confirmed && r.Board.Plan.Steps() > r.Board.Plan.None {
			l.summaries = append(l.summaries, l.Summarize(r.Board, r.place.Demo))
			l.noteVerdicts(r)
		}
		return r.Ended()
	})
	if extra := len(l.summaries) - mostSummaries; extra > 0 {
		l.summaries, l.omitted = l.summaries[extra:], l.omitted+extra
	}
}

func (l *Log) noteVerdicts(r *run) {
	if r.place.Demo {
		return
	}
	if l.verdicts == nil {
		l.verdicts = map[event.Verdict]bool{}
	}
	for _, row := range r.Board.Rows {
		l.verdicts[cmp.Or(row.Result, &event.StepFinished{Verdict: event.Unknown}).Verdict] = true
	}
}

// runsOf returns the runs that act where a visit looks, and the others, each oldest first.
func (l *Log) runsOf(v *visit) (here, elsewhere []*run) {
	for _, r := range l.runs {
		if r.isAt(v) {
			here = append(here, r)
		} else {
			elsewhere = append(elsewhere, r)
		}
	}
	return here, elsewhere
}

func (l *Log) anyUnderWay() bool { return slices.ContainsFunc(l.runs, (*run).isUnderWay) }

// Close is for when the console has ended. It detaches from what is still open, and returns the
// summaries of the runs that wrote, oldest first, and the exit code of their verdicts together.
func (l *Log) Close() (summaries []string, exitCode int) {
	l.detachAll()
	for f := range l.open {
		<-f.Done()
	}
	l.sumUpEnded()
	if l.omitted > 0 {
		l.summaries = slices.Insert(l.summaries, 0, phrase.Count(l.omitted, "earlier run")+" not shown: `slipway history` lists them.\n")
	}
	return l.summaries, event.ExitCode(slices.Collect(maps.Keys(l.verdicts))...)
}
