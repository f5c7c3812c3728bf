package ui_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/engine/event"
)

// A script is a run whose events the test sends by hand. Its channel has no buffer, so a test also
// fails if Show ever stops reading.
type script struct {
	events chan event.Event
	// ask and do, if set before the run is shown, answer queries and commands.
	ask func(context.Context, event.Query) (event.Answer, error)
	do  func(event.Command) error

	ended    sync.Once
	mu       sync.Mutex
	commands []event.Command
	queries  []event.Query
}

func newScript() *script { return &script{events: make(chan event.Event)} }

// replay returns a run that has sent all these events and refuses commands, as a journal does.
func replay(events ...event.Event) *script {
	s := &script{events: make(chan event.Event, len(events)), do: func(event.Command) error { return errors.New("this run is over") }}
	for i, e := range events {
		if e.Head().Time.IsZero() {
			e.Head().Time = morning.Add(time.Duration(i) * time.Second)
		}
	}
	s.send(events...)
	s.end()
	return s
}

var morning = time.Date(2026, 3, 4, 9, 30, 0, 0, time.Local)

func (s *script) Events() <-chan event.Event { return s.events }

func (s *script) Do(_ context.Context, c event.Command) error {
	if _, onlyOrdersReads := c.(event.Focus); onlyOrdersReads {
		return nil
	}
	s.mu.Lock()
	s.commands = append(s.commands, c)
	s.mu.Unlock()
	if s.do == nil {
		return nil
	}
	return s.do(c)
}

func (s *script) Ask(ctx context.Context, q event.Query) (event.Answer, error) {
	s.mu.Lock()
	s.queries = append(s.queries, q)
	s.mu.Unlock()
	if s.ask == nil {
		return event.Answer{}, errors.New("nothing is known")
	}
	return s.ask(ctx, q)
}

func (s *script) received() []event.Command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}

func (s *script) asked() []event.Query {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.queries)
}

func (s *script) send(events ...event.Event) {
	for _, e := range events {
		head := e.Head()
		head.Run = "r1"
		if head.Time.IsZero() {
			head.Time = time.Now()
		}
		s.events <- e
	}
}

func (s *script) finish(code int) {
	s.send(&event.RunFinished{ExitCode: code})
	s.end()
}

func (s *script) end() { s.ended.Do(func() { close(s.events) }) }

func of(step string) event.Header { return event.Header{Step: step, Try: 1} }

var prod = event.Target{Account: "123456789012", Region: "us-east-1", Cluster: "prod"}

func started(verb event.Verb, steps ...string) event.Event {
	return &event.RunStarted{Verb: verb, Name: "shop", Steps: steps}
}

func phase(step string, name event.PhaseName, detail string) *event.Phase {
	return &event.Phase{Header: of(step), Phase: name, Detail: detail}
}

func finished(step string, verdict event.Verdict, serving, cause string) *event.StepFinished {
	return &event.StepFinished{Header: of(step), Verdict: verdict, Serving: serving, Cause: cause}
}

func planned(step string) *event.Planned {
	return &event.Planned{
		Header: of(step), Target: prod, Action: event.ActionUpdate, Summary: "new revision of shop", Serving: "shop:41",
		Changes: []event.Change{
			{Path: "app.image", From: new("shop/app:v1"), To: new("shop/app:v2")},
			{Path: "app.environment.DATABASE_URL", From: new(event.Mask), Masked: true},
		},
	}
}

const secret = "postgres://app:hunter2@db"

func reveal(_ context.Context, q event.Query) (event.Answer, error) {
	if _, ok := q.(event.ValuesQuery); !ok {
		return event.Answer{}, errors.New("nothing is known")
	}
	return event.Answer{Changes: []event.Change{{Path: "app.environment.DATABASE_URL", From: new(secret), Masked: true}}}, nil
}

// shopPlan and shopRun are a release in which one service succeeds, one is rolled back and one is
// skipped, beside a security group.
func shopPlan(verb event.Verb) []event.Event {
	web := planned("service/web")
	web.Warnings, web.Needs = []string{"the circuit breaker is off"}, []string{"service/api"}
	return []event.Event{
		started(verb, "nsg/edge", "service/api", "service/web", "service/mail"),
		web,
		planned("service/api"),
		&event.Planned{Header: of("service/mail"), Target: prod, Action: event.ActionNone, Serving: "mail:7"},
		&event.Planned{
			Header: of("nsg/edge"), Target: event.Target{Subscription: "0b1f6471-1bf0-4dda-aec3-111122223333", ResourceGroup: "net"},
			Action: event.ActionCreate, Summary: "1 rule", Notes: []string{"keeps 2 rules of others"},
			Changes: []event.Change{{Path: "rules.https", To: new("100 inbound allow tcp 443")}},
		},
	}
}

func shopRun() []event.Event {
	return append(shopPlan(event.VerbDeploy),
		&event.RunConfirmed{},
		&event.StepStarted{Header: of("nsg/edge")},
		&event.Provisioning{Header: of("nsg/edge"), Resource: "nsg edge", State: "Updating"},
		&event.Provisioning{Header: of("nsg/edge"), Resource: "nsg edge", State: "Succeeded"},
		&event.StepFinished{Header: of("nsg/edge"), Verdict: event.Succeeded, Detail: "1 rule in 1 write"},
		&event.StepStarted{Header: of("service/api")},
		&event.Backoff{Header: of("service/api"), Attempt: 1, DelayMS: 800, Reason: event.ReasonFamilyBusy, Detail: "somebody else is registering shop"},
		&event.RevisionCreated{Header: of("service/api"), Revision: "shop:43"},
		&event.StepFinished{Header: of("service/api"), Verdict: event.Succeeded, Serving: "shop:43", Warnings: []string{"no task ran"}},
		&event.StepStarted{Header: of("service/web")},
		phase("service/web", event.PhaseRollingOut, ""),
		&event.Rollout{Header: of("service/web"), Desired: 2, Failed: 3, Threshold: 3, From: "shop:41", To: "shop:44"},
		&event.Rollout{Header: of("service/web"), Desired: 2, Failed: 3, Threshold: 3, From: "shop:41", To: "shop:44"},
		&event.Cause{
			Header: of("service/web"), Summary: "Container app exited with code 1.", Logs: []string{"FATAL: no database"},
			Change: "This revision removes DATABASE_URL.", Advice: "Check the environment.",
		},
		&event.RollbackStarted{Header: of("service/web"), To: "shop:41"},
		&event.Note{Text: "alarms cannot be read"},
		finished("service/web", event.RolledBack, "shop:41", "the circuit breaker tripped"),
		finished("service/mail", event.Skipped, "mail:7", "it needs service/web"),
		&event.RunFinished{ExitCode: event.ExitRolledBack, Kept: []string{"nsg/edge keeps its new rule"}, Resume: "slipway resume r1"},
	)
}
