package console

import (
	"context"
	"maps"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/panes"
)

const (
	// settleCursor is how long the cursor rests on a step before the cloud is asked about it.
	settleCursor = 120 * time.Millisecond
	maxLogLines  = 2000
)

// A loader keeps the answer to one query fresh, with one call in flight at most.
type loader struct {
	request request
	cancel  context.CancelFunc
	// call numbers the calls, so that a late answer to an earlier one can be recognised.
	call    int
	pending bool

	answer  *event.Answer
	problem string
	// current is false while the answer is that to an earlier request.
	current bool
	// answers counts what has arrived, for the page that is drawn from it.
	answers int
}

// A request is a query, and the state of its step that the answer is good for.
type request struct {
	query  event.Query
	phase  event.PhaseName
	result *event.StepFinished
}

type answerMsg struct {
	to     *loader
	call   int
	answer event.Answer
	err    error
}

// load makes the loader hold the answer to r, asking after first and then at every interval, if any.
func (m *model) load(l *loader, r request, first, interval time.Duration) tea.Cmd {
	wait := interval
	if r != l.request {
		l.stop()
		if r.query != l.request.query {
			l.answer, l.problem = nil, ""
			l.answers++
		}
		l.request, l.current, wait = r, false, first
	} else if l.pending || interval == 0 {
		return nil
	}
	if r.query == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(m.ctx)
	l.cancel, l.pending = cancel, true
	call := l.call
	return func() tea.Msg {
		if !sleep(ctx, wait) {
			return nil
		}
		answer, err := m.Run.Ask(ctx, r.query)
		return answerMsg{l, call, board.Clean(answer), err}
	}
}

func (l *loader) stop() {
	if l.cancel != nil {
		l.cancel()
	}
	l.call++
	l.pending = false
}

func (m *model) onAnswer(msg answerMsg) {
	l := msg.to
	if msg.call != l.call {
		return
	}
	l.stop()
	l.answers++
	if msg.err != nil {
		l.problem = text.Clean(msg.err.Error())
		return
	}
	if l.answer != nil {
		msg.answer.Logs = extend(l.answer.Logs, msg.answer.Logs)
	}
	l.answer, l.problem, l.current = &msg.answer, "", true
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

// loadDetail asks for what the visible pane or the chart needs, and for nothing that is out of sight.
func (m *model) loadDetail() tea.Cmd {
	var (
		r        request
		interval time.Duration
	)
	switch row := m.list.cursor; {
	case m.backdrop() == onChart:
		r.query = event.BudgetsQuery{}
		if m.Board.Open() > 0 {
			interval = time.Second
		}
		return m.load(&m.detail, r, 0, interval)
	case m.shownPane() != "":
		r.query, interval = m.shownPane().Query(row)
		r.result = row.Result
		if m.shownPane() == panes.Logs && m.pane.away {
			interval = 0 // the lines hold still while they are read
		}
	}
	return m.load(&m.detail, r, settleCursor, interval)
}

// values are the environment values of plans, held only while the operator wants to see them.
type values struct {
	wanted, pending bool
	revealed        map[*event.Planned][]event.Change
	// version counts the changes to revealed.
	version int
}

type valuesMsg struct {
	revealed map[*event.Planned][]event.Change
	err      error
}

// hiddenPlans returns the plans in view that mask a value.
func (m *model) hiddenPlans() []*event.Planned {
	var rows []*board.Row
	switch {
	case m.backdrop() == onPlan:
		rows = m.planRows()
	case m.shownPane() == panes.Diff:
		rows = []*board.Row{m.list.cursor}
	}
	var plans []*event.Planned
	for _, row := range rows {
		if board.Masked(row.Plan) {
			plans = append(plans, row.Plan)
		}
	}
	return plans
}

func (m *model) loadValues() tea.Cmd {
	if !m.values.wanted || m.values.pending {
		return nil
	}
	var missing []*event.Planned
	for _, plan := range m.hiddenPlans() {
		if _, known := m.values.revealed[plan]; !known {
			missing = append(missing, plan)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	m.values.pending = true
	return func() tea.Msg {
		revealed := map[*event.Planned][]event.Change{}
		for _, plan := range missing {
			answer, err := m.Run.Ask(m.ctx, event.ValuesQuery{Step: plan.Step})
			if err != nil {
				return valuesMsg{err: err}
			}
			revealed[plan] = board.Clean(answer.Changes)
		}
		return valuesMsg{revealed: revealed}
	}
}

func (m *model) onValues(msg valuesMsg) {
	v := &m.values
	v.pending = false
	switch {
	case msg.err != nil:
		v.wanted = false
		m.refuse(msg.err.Error())
	case v.wanted:
		maps.Copy(msg.revealed, v.revealed)
		v.revealed = msg.revealed
		v.version++
	}
}

func (m *model) toggleValues() tea.Cmd {
	v := &m.values
	v.wanted, v.revealed = !v.wanted, nil
	v.version++
	return nil
}
