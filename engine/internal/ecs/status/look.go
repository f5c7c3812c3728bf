package status

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"golang.org/x/time/rate"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/health"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/panics"
)

// A service's tasks are looked at whenever a read of it differs, and otherwise this often. Each period
// divides the next, so that looks fall together and share the listing of their cluster.
const (
	busyLookPeriod      = 5 * time.Second
	inViewLookPeriod    = 15 * time.Second
	outOfViewLookPeriod = time.Minute
	// busyFor is how long a service counts as busy after a change: ECS is late to say why a task stopped.
	busyFor = 30 * time.Second
)

// The ranks of looks that wait for a budget. A row in view has its place in the view.
const (
	suspectRank = 10_000
	calmRank    = 20_000
)

func suspicionOf(s *scope.Scope, live *types.Service) int {
	if !rollout.Active(live) {
		return 0
	}
	return health.Suspicion(live, s.Session.Now())
}

// askForLook needs the row's lock.
func (r *Row) askForLook() {
	r.lookAskedAt = time.Now()
	signal(r.wanted)
}

// busy needs the row's lock.
func (r *Row) busy() bool {
	return time.Since(r.changedAt) < busyFor || r.shown.Health == event.HealthRolling
}

func (r *Row) lookIfDue(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	period := outOfViewLookPeriod
	switch {
	case r.failures > 0:
		return
	case r.busy():
		period = busyLookPeriod
	case r.watch.InView(r.id):
		period = inViewLookPeriod
	}
	if r.lookAskedAt.Before(now.Truncate(period)) {
		r.askForLook()
	}
}

// keepLooking looks at the service's tasks each time that is asked for, until ctx ends.
func (r *Row) keepLooking(ctx context.Context, calm *rate.Limiter, suspicion int) {
	if suspicion == 0 {
		r.awaitTurn(ctx, calm)
	}
	for first := true; ; first = false {
		select {
		case <-r.wanted:
		case <-ctx.Done():
			return
		}
		reader := r.lookReader(suspicion)
		reader.sparing = !first
		if r.look(ctx, reader); first {
			close(r.lookedOnce)
			suspicion = 0
		}
	}
}

// awaitTurn returns when the limiter allows, or the row comes into view.
func (r *Row) awaitTurn(ctx context.Context, limiter *rate.Limiter) {
	var turn <-chan time.Time
	for {
		refocused := r.watch.Refocused()
		if _, named := r.watch.Place(r.id); named {
			return
		}
		if turn == nil {
			turn = time.After(limiter.Reserve().Delay())
		}
		select {
		case <-refocused:
		case <-turn:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (r *Row) look(ctx context.Context, reader step.Reader) {
	r.mu.Lock()
	live := r.live
	r.mu.Unlock()
	var found *condition
	if rollout.Active(live) {
		// With secrets of its own, since a row sees any number of revisions.
		s := *r.scope
		s.Secrets = &scope.Secrets{}
		if bug := panics.Catch(func() error {
			found = new(readCondition(ctx, reader, &s, live))
			return nil
		}); bug != nil {
			found = &condition{facts: health.Facts{Unreadable: bug}, definitionsErr: bug}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() == nil {
		r.condition, r.lookedAt = found, live
		r.report()
	}
}

func (r *Row) lookReader(suspicion int) quietReader {
	r.mu.Lock()
	defer r.mu.Unlock()
	rank, named := r.watch.Place(r.id)
	switch {
	case r.condition != nil && !r.busy():
		rank = calmRank // nothing speaks of a change
	case named:
	case suspicion > 0 || r.busy():
		rank = suspectRank - suspicion
	default:
		rank = calmRank
	}
	return quietReader{Reader: r.watch.Reader(r.id, rank), session: r.scope.Session, rank: rank}
}

// A quietReader reads for a row: in order of rank, with no event for a wait, and not for ever.
type quietReader struct {
	step.Reader
	session *awsapi.Session
	rank    int
	// sparing keeps it to a small share of each bucket, as all but a row's first look are.
	sparing bool
}

func (q quietReader) Read(ctx context.Context, op cloud.Op, call cloud.Call) error {
	const attempts = 4
	if q.sparing {
		if err := q.session.AwaitTenth(ctx, op, q.rank); err != nil {
			return err
		}
	}
	op.Quiet, op.InOrder, op.Attempts = true, true, cmp.Or(op.Attempts, attempts)
	return q.Reader.Read(ctx, op, call)
}
