package enginetest

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
)

// patience bounds a wait for an event, so that a poller cannot keep a failing test alive for ever.
const patience = 12 * time.Hour

// A Session is a run whose events are being collected. A run that is still open when the test ends
// is detached.
type Session struct {
	// Run is nil if the engine refused to start.
	Run *engine.Run

	t     testing.TB
	news  chan struct{}
	ended chan struct{}
	// awaited is how many events Await has passed.
	awaited int

	mu     sync.Mutex
	events []event.Event
}

// Follow collects the events of a run that something else has started.
func Follow(t testing.TB, run *engine.Run) *Session { return newSession(t, run, nil) }

func newSession(t testing.TB, run *engine.Run, refusal error) *Session {
	s := &Session{Run: run, t: t, news: make(chan struct{}, 1), ended: make(chan struct{})}
	if refusal != nil {
		s.events = []event.Event{&event.RunFinished{ExitCode: event.ExitRefused, Problems: strings.Split(refusal.Error(), "\n")}}
		close(s.ended)
		return s
	}
	t.Cleanup(func() { <-s.ended })
	go func() {
		defer close(s.ended)
		for e := range run.Events() {
			s.mu.Lock()
			s.events = append(s.events, e)
			s.mu.Unlock()
			select {
			case s.news <- struct{}{}:
			default:
			}
		}
	}()
	return s
}

// Events returns the events so far.
func (s *Session) Events() []event.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.events)
}

// Ended is closed when the run's last event has been collected.
func (s *Session) Ended() <-chan struct{} { return s.ended }

// Wait blocks until the run has ended.
func (s *Session) Wait() *Session {
	s.t.Helper()
	select {
	case <-s.ended:
	case <-time.After(patience):
		s.t.Fatalf("the run never ended:\n%s", s)
	}
	return s
}

// Do sends a command that must be accepted.
func (s *Session) Do(command event.Command) {
	s.t.Helper()
	if err := s.Run.Do(s.t.Context(), command); err != nil {
		s.t.Fatalf("%T: %v\n%s", command, err, s)
	}
}

// Ask sends a query that must be answered.
func (s *Session) Ask(query event.Query) event.Answer {
	s.t.Helper()
	answer, err := s.Run.Ask(s.t.Context(), query)
	if err != nil {
		s.t.Fatalf("%T: %v\n%s", query, err, s)
	}
	return answer
}

// Detach ends the run, as q does, and waits for its last event.
func (s *Session) Detach() *Session {
	s.t.Helper()
	s.Do(event.Detach{})
	return s.Wait()
}

// Await blocks until an event of type E, for the step unless that is empty, satisfies each of the
// conditions. It looks only at events after the one that the last Await returned.
func Await[E event.Event](s *Session, step string, conditions ...func(E) bool) E {
	s.t.Helper()
	limit := time.After(patience)
	for over := false; ; {
		for _, next := range s.Events()[s.awaited:] {
			s.awaited++
			if e, ok := matches[E](next, step); ok && !slices.ContainsFunc(conditions, func(holds func(E) bool) bool { return !holds(e) }) {
				return e
			}
		}
		if over {
			s.t.Fatalf("no such %T came for %q:\n%s", *new(E), step, s)
		}
		select {
		case <-s.news:
		case <-s.ended:
			over = true
		case <-limit:
			over = true
		}
	}
}

// AwaitPhase is Await for a step's phase.
func (s *Session) AwaitPhase(step string, phase event.PhaseName) *event.Phase {
	s.t.Helper()
	return Await(s, step, func(e *event.Phase) bool { return e.Phase == phase })
}

// All returns the events so far of type E, for the step unless that is empty.
func All[E event.Event](s *Session, step string) []E {
	var found []E
	for _, each := range s.Events() {
		if e, ok := matches[E](each, step); ok {
			found = append(found, e)
		}
	}
	return found
}

// Last returns the latest of All, which must not be empty.
func Last[E event.Event](s *Session, step string) E {
	s.t.Helper()
	found := All[E](s, step)
	if len(found) == 0 {
		s.t.Fatalf("there is no %T for %q:\n%s", *new(E), step, s)
	}
	return found[len(found)-1]
}

func matches[E event.Event](candidate event.Event, step string) (E, bool) {
	e, ok := candidate.(E)
	return e, ok && (step == "" || candidate.Head().Step == step)
}

// ID returns the id of the session's run, which must have ended or sent an event.
func (s *Session) ID() string {
	s.t.Helper()
	return Last[*event.RunStarted](s, "").Run
}

// Verdicts returns each step's latest verdict.
func (s *Session) Verdicts() map[string]event.Verdict {
	verdicts := map[string]event.Verdict{}
	for _, e := range All[*event.StepFinished](s, "") {
		verdicts[e.Step] = e.Verdict
	}
	return verdicts
}

// Kept returns the ids of the steps that a rollback of the run left in place, sorted.
func (s *Session) Kept() []string {
	s.t.Helper()
	var steps []string
	for _, sentence := range s.Finished().Kept {
		step, _, _ := strings.Cut(sentence, " ")
		steps = append(steps, strings.TrimRight(step, ":"))
	}
	slices.Sort(steps)
	return steps
}

// Finished returns the run's last event.
func (s *Session) Finished() *event.RunFinished {
	s.t.Helper()
	return Last[*event.RunFinished](s, "")
}

// Want fails the test unless the step's latest verdict is this one, and returns it.
func (s *Session) Want(step string, verdict event.Verdict) *event.StepFinished {
	s.t.Helper()
	got := Last[*event.StepFinished](s, step)
	if got.Verdict != verdict {
		s.t.Fatalf("%s ended %s (%s), want %s:\n%s", step, got.Verdict, got.Cause, verdict, s)
	}
	return got
}

// WantExit fails the test unless the run ended with this exit code.
func (s *Session) WantExit(code int) *Session {
	s.t.Helper()
	if got := s.Finished().ExitCode; got != code {
		s.t.Fatalf("exit code %d, want %d:\n%s", got, code, s)
	}
	return s
}

// WantRefusal fails the test unless the run was refused with problems that hold each of the texts.
func (s *Session) WantRefusal(texts ...string) {
	s.t.Helper()
	problems := strings.Join(s.WantExit(event.ExitRefused).Finished().Problems, "\n")
	for _, text := range texts {
		if !strings.Contains(problems, text) {
			s.t.Fatalf("the refusal lacks %q:\n%s", text, problems)
		}
	}
}

// String returns the events so far as JSON lines.
func (s *Session) String() string {
	var lines strings.Builder
	for _, e := range s.Events() {
		line, _ := event.Marshal(e)
		lines.Write(append(line, '\n'))
	}
	return lines.String()
}
