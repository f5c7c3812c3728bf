// Package stream carries a run's events to its reader. Everything passes through it, so this is
// where text is made safe, and where a slow reader is kept from slowing the run.
package stream

import (
	"context"
	"sync"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
)

// logBacklog is how many events may be unread before log lines are dropped or made to wait.
const logBacklog = 10_000

// A Stream is a queue of events without a bound. It is safe for concurrent use.
type Stream struct {
	run    string
	record func(event.Event)
	out    chan event.Event
	wake   chan struct{}
	room   chan struct{}

	mu      sync.Mutex
	secrets []string
	mask    text.Mask
	unread  []event.Event
	// taken counts the events that have left unread, and latest holds the number of each step's
	// newest event, so that latest minus taken is its index there.
	taken       int
	latest      map[string]int
	droppedLogs bool
	closed      bool
}

// New returns the stream of a run. record sees every event in order, and must not block.
func New(run string, record func(event.Event)) *Stream {
	s := &Stream{
		run:    run,
		record: record,
		out:    make(chan event.Event),
		wake:   make(chan struct{}, 1),
		room:   make(chan struct{}, 1),
		latest: map[string]int{},
	}
	go s.pump()
	return s
}

// Events is closed after the RunFinished event.
func (s *Stream) Events() <-chan event.Event { return s.out }

// Hide adds values that no later event or answer may hold.
func (s *Stream) Hide(secrets []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = append(s.secrets, secrets...)
	s.mask = text.NewMask(s.secrets...)
}

// Send stamps and scrubs e, and queues it. It never waits for the reader.
func (s *Stream) Send(e event.Event) {
	scrubEvent(e, s.currentMask())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if _, isLog := e.(*event.Log); isLog && len(s.unread) >= logBacklog {
		if s.droppedLogs {
			return
		}
		s.droppedLogs = true
		e = &event.Note{Text: "some log lines were left out because the output fell behind"}
	}
	head := e.Head()
	head.Time, head.Run = time.Now().UTC(), s.run
	s.record(e)
	if number, ok := s.latest[head.Step]; ok && number >= s.taken && supersedes(e, s.unread[number-s.taken]) {
		s.unread[number-s.taken] = e
		return
	}
	s.latest[head.Step] = s.taken + len(s.unread)
	s.unread = append(s.unread, e)
	_, s.closed = e.(*event.RunFinished)
	signal(s.wake)
}

// AwaitRoom blocks until a log line would not be dropped, or ctx ends.
func (s *Stream) AwaitRoom(ctx context.Context) {
	for s.backlog() >= logBacklog/2 {
		select {
		case <-s.room:
		case <-ctx.Done():
			return
		}
	}
}

// supersedes reports whether e makes its step's last, unread event worthless.
func supersedes(e, last event.Event) bool {
	if e.Head().Try != last.Head().Try {
		return false
	}
	switch e := e.(type) {
	case *event.Rollout:
		last, ok := last.(*event.Rollout)
		return ok && last.To == e.To && last.Stage == e.Stage
	case *event.Phase:
		last, ok := last.(*event.Phase)
		return ok && last.Phase == event.PhaseLane && e.Phase == event.PhaseLane
	}
	return false
}

func (s *Stream) pump() {
	defer close(s.out)
	for {
		e := s.take()
		if e == nil {
			<-s.wake
			continue
		}
		s.out <- e
		if _, last := e.(*event.RunFinished); last {
			return
		}
		signal(s.room)
	}
}

func (s *Stream) take() event.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unread) == 0 {
		return nil
	}
	e := s.unread[0]
	s.unread[0] = nil
	s.unread = s.unread[1:]
	s.taken++
	return e
}

func (s *Stream) backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unread)
}

func (s *Stream) currentMask() text.Mask {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mask
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
