package service

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/inspect"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/panics"
)

// A monitor keeps a tracker up to date. One goroutine owns it, and its sources report to that one, so
// that no slow or failing optional call can hold up a verdict.
type monitor struct {
	scope    *scope.Scope
	env      step.Env
	tracker  *rollout.Tracker
	reporter *reporter
	// inspector is nil until there is a deployment whose tasks can be told by its id.
	inspector *inspect.Inspector
	// latest is the latest read, stale or not, which came at readAt.
	latest *types.Service
	readAt time.Time
	// wake, if set, is one more reason to call the function that until was given.
	wake <-chan struct{}
}

// newMonitor passes on the service events from a time on, by ECS's clock.
func (t *try) newMonitor(tracker *rollout.Tracker, eventsFrom time.Time) *monitor {
	return &monitor{
		scope: t.scope, env: t.env, tracker: tracker,
		reporter: &reporter{reader: t.env, secrets: t.scope.Secrets, diff: t.diff, since: eventsFrom},
	}
}

// inspectFrom starts counting the deployment's failed tasks afresh, from a time by ECS's clock.
func (m *monitor) inspectFrom(since time.Time) {
	m.inspector, m.reporter.found = inspect.New(m.scope, m.env, m.tracker.Deployment.ID, since), inspect.Finding{}
	m.reporter.target = diagnose.TargetFault{}
	m.tracker.SeeStoppedTasks(0)
}

// A source polls until ctx ends. It hands what it finds to the monitor's goroutine through deliver.
type source func(ctx context.Context, deliver func(apply func())) error

// until runs the sources, and calls done after each delivery until that reports true or fails.
func (m *monitor) until(ctx context.Context, done func() (bool, error), sources ...source) error {
	if over, err := done(); over || err != nil {
		return err
	}
	polling, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop(nil)
	deliveries := make(chan func())
	deliver := func(apply func()) {
		select {
		case deliveries <- apply:
		case <-polling.Done():
		}
	}
	for _, poll := range sources {
		running.Go(func() {
			if err := panics.Catch(func() error { return poll(polling, deliver) }); err != nil {
				stop(err)
			}
		})
	}
	clock := time.NewTicker(2 * scope.PollPeriod) // some endings come with time alone
	defer clock.Stop()
	for {
		select {
		case apply := <-deliveries:
			apply()
		case <-m.wake:
		case <-clock.C:
		case <-polling.Done():
			return context.Cause(polling)
		}
		m.reporter.reportStall()
		if over, err := done(); over || err != nil {
			return err
		}
	}
}

// pollService is a source.
func (m *monitor) pollService(ctx context.Context, deliver func(func())) error {
	for {
		live, err := m.scope.PollService(ctx, m.env, scope.PollPeriod)
		if err != nil {
			return err
		}
		deliver(func() { m.see(live) })
	}
}

// pollTasks is a source.
func (m *monitor) pollTasks(ctx context.Context, deliver func(func())) error {
	return m.inspector.Run(ctx, func(found inspect.Finding) { deliver(func() { m.seeFinding(found) }) })
}

// pollTargets is a source.
func (m *monitor) pollTargets(ctx context.Context, deliver func(func())) error {
	return m.inspector.PollTargets(ctx, func(fault diagnose.TargetFault) { deliver(func() { m.reporter.target = fault }) })
}

func (m *monitor) see(live *types.Service) {
	failures := m.tracker.Failures()
	m.latest, m.readAt = live, time.Now()
	m.tracker.See(live, m.readAt)
	if m.inspector != nil {
		m.inspector.SetTargetGroups(m.tracker.TargetGroups())
		if m.tracker.Failures() > failures {
			m.inspector.Hurry()
		}
	}
	m.reporter.givenUp = m.tracker.CannotSucceed()
	m.reporter.seeEvents(live)
}

func (m *monitor) seeFinding(found inspect.Finding) {
	if found.Total > 0 {
		m.tracker.SeeStoppedTasks(found.Total)
		m.reporter.seeFinding(found)
	}
}

// explain completes the cause of a change that has ended badly.
func (m *monitor) explain(ctx context.Context) {
	if m.inspector != nil {
		m.inspector.Explain(ctx)
		m.seeFinding(m.inspector.Finding())
	}
}

// read reads the service once.
func (m *monitor) read(ctx context.Context) error {
	live, err := m.scope.ReadService(ctx, m.env)
	if err == nil {
		m.see(live)
	}
	return scope.AfterWrite(ctx, err)
}

// refresh is read, unless the latest one is fresh enough for a verdict.
func (m *monitor) refresh(ctx context.Context) error {
	if time.Since(m.readAt) < scope.PollPeriod/2 {
		return nil
	}
	return m.env.LastRead(m.read(ctx), func(ctx context.Context) bool { return m.read(ctx) == nil })
}
