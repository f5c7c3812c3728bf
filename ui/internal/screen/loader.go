package screen

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
)

const maxLogLines = 2000

// A Loader keeps the answer to one query fresh, with one call in flight at most.
type Loader struct {
	// Answer is the latest, which came at AnsweredAt, and Problem says why there is no newer one.
	Answer     *event.Answer
	AnsweredAt time.Time
	Problem    string
	// Current is false while the answer is that to an earlier request.
	Current bool
	// Version counts what has arrived, for the page that is drawn from it.
	Version int

	request Request
	cancel  context.CancelFunc
	// call numbers the calls, so that a late answer to an earlier one can be recognised.
	call    int
	pending bool
}

// A Request is a query, and the state of its step that the answer is good for. The zero value asks nothing.
type Request struct {
	Of     *feed.Feed
	Query  event.Query
	Phase  event.PhaseName
	Result *event.StepFinished
	// Serving and To are the revisions that the step has, and that it rolls out.
	Serving, To string
}

// Load makes the loader hold the answer to r, asking after first and then at every interval, if any.
func (l *Loader) Load(ctx context.Context, r Request, first, interval time.Duration) tea.Cmd {
	wait := interval
	if r != l.request {
		l.stop()
		if r.Query != l.request.Query || r.Of != l.request.Of {
			l.Answer, l.Problem = nil, ""
			l.Version++
		}
		l.request, l.Current, wait = r, false, first
	} else if l.pending || interval == 0 {
		return nil
	}
	if r.Query == nil {
		return nil
	}
	ctx, l.cancel = context.WithCancel(ctx)
	l.pending = true
	call := l.call
	return func() tea.Msg {
		if !Sleep(ctx, wait) {
			return nil
		}
		answer, err := r.Of.Run.Ask(ctx, r.Query)
		answer = board.Clean(answer)
		return Done(func() tea.Cmd {
			if call == l.call {
				l.take(answer, err)
			}
			return nil
		})
	}
}

// Forget drops the request and its answer.
func (l *Loader) Forget() { l.Load(context.Background(), Request{}, 0, 0) }

func (l *Loader) stop() {
	if l.cancel != nil {
		l.cancel()
	}
	l.call++
	l.pending = false
}

func (l *Loader) take(answer event.Answer, err error) {
	l.stop()
	l.Version++
	if err != nil {
		l.Problem = text.Clean(err.Error())
		return
	}
	if l.Answer != nil {
		answer.Logs = extend(l.Answer.Logs, answer.Logs)
	}
	l.Answer, l.AnsweredAt, l.Problem, l.Current = &answer, l.request.Of.Now(), "", true
}

// extend returns the latest lines, preceded by the known lines that are older than them.
func extend(known, latest []event.LogLine) []event.LogLine {
	n := len(known)
	for len(latest) > 0 && n > 0 && !known[n-1].At.Before(latest[0].At) {
		n--
	}
	lines := slices.Concat(known[:n], latest)
	return lines[max(0, len(lines)-maxLogLines):]
}
