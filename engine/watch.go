package engine

import (
	"context"
	"slices"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/schedule"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/engine/internal/worker"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/panics"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/text"
)

const (
	// recheckPeriod is how often a watch lists its cluster, and how long it leaves a step that a bug stopped.
	recheckPeriod = time.Minute
	// A step that cannot be planned is tried again after firstRetry, and then ever later up to lastRetry.
	firstRetry, lastRetry = 5 * time.Second, 20 * time.Second
	// bestEffortPlanning bounds how long one step that gets no answer can keep the others from starting.
	bestEffortPlanning = 30 * time.Second
)

// watchesOn reports whether the run is a watch that goes on after its steps have settled.
func (r *Run) watchesOn() bool { return r.req.Verb == event.VerbWatch && r.req.Interactive }

func (r *Run) bestEffort() bool { return r.watchesOn() && r.req.BestEffort }

// startsAnyway reports whether the run goes on without the steps whose first plans failed.
func (r *Run) startsAnyway() bool {
	return r.bestEffort() && slices.ContainsFunc(r.slots, func(s *slot) bool { return s.planErr == nil })
}

func (r *Run) newWatch() *step.Watch {
	return step.NewWatch(r.req.BestEffort, func(id string, rank int) step.Reader {
		return worker.New(worker.Config{Step: id, Rank: rank, Send: r.stream.Send})
	})
}

// awaitDeployment plans a watched step again when somebody starts something new on it.
func (r *Run) awaitDeployment(s *slot) {
	next, reader := s.next, s.worker
	if next == nil {
		return
	}
	r.reopenAfter(s, func(ctx context.Context) {
		if err := panics.Catch(func() error { return next(ctx, reader) }); err != nil && ctx.Err() == nil {
			reader.Emit(&event.Staleness{Stale: true, Detail: oneLine(err)})
			_ = pace.Sleep(ctx, recheckPeriod)
		}
	})
}

// awaitAccess marks a watched step whose plan has failed as stale, and plans it again once that works.
// The attempts until then send no event, unless the reason changes.
func (r *Run) awaitAccess(s *slot) {
	if !r.watchesOn() {
		return
	}
	why, header := oneLine(s.planErr), event.Header{Step: s.id, Try: s.try}
	r.stream.Send(&event.Staleness{Header: header, Stale: true, Detail: why})
	source, made, silent := s.spec, s.step, worker.New(worker.Config{Step: s.id, Rank: s.index})
	r.reopenAfter(s, func(ctx context.Context) {
		for period := firstRetry; ; period = min(2*period, lastRetry) {
			// On a grid, so that steps which failed together share their calls.
			if pace.Sleep(ctx, time.Until(time.Now().Truncate(period).Add(period))) != nil {
				return
			}
			_, err := r.plan(ctx, source, made.Plan, silent)
			if err == nil || ctx.Err() != nil {
				return
			}
			if oneLine(err) != why {
				why = oneLine(err)
				r.stream.Send(&event.Staleness{Header: header, Stale: true, Detail: why})
			}
		}
	})
}

// reopenAfter begins the next try of a watched step once wait, which must end with its context, returns.
func (r *Run) reopenAfter(s *slot, wait func(context.Context)) {
	if !r.watchesOn() || r.stage != stageRunning {
		return
	}
	ctx := r.idle(s)
	go func() {
		wait(ctx)
		r.post(func() {
			if ctx.Err() == nil && r.stage == stageRunning && r.schedule.State(s.index) == schedule.Done {
				s.memo, s.inFlight, s.undo = nil, false, nil
				r.remake([]*slot{s})
				r.apply(r.schedule.Reopen(s.index))
			}
		})
	}()
}

// watchForServices adds the services that are created while a cluster is watched.
func (r *Run) watchForServices(cluster spec.AWS) {
	for pace.Sleep(r.ctx, recheckPeriod) == nil {
		var found []*spec.Step
		err := panics.Catch(func() (err error) {
			found, err = r.listServices(r.ctx, cluster)
			return err
		})
		if err != nil {
			continue // The steps report the same fault, as staleness.
		}
		r.post(func() {
			found = slices.DeleteFunc(found, func(s *spec.Step) bool { return r.byID[s.ID()] != nil || !r.req.covers(s) })
			if r.stage != stageRunning || len(found) == 0 {
				return
			}
			r.manifest = withSteps(r.manifest, found)
			for _, source := range found {
				s := r.addSlot(source)
				r.stream.Send(&event.StepAdded{Header: event.Header{Step: s.id}})
				r.remake([]*slot{s})
				r.apply(r.schedule.Add(s.id))
			}
		})
	}
}

func (r *Run) listServices(ctx context.Context, cluster spec.AWS) ([]*spec.Step, error) {
	names, err := r.clouds.aws.ListServices(ctx, worker.New(worker.Config{Step: cluster.Cluster}), cluster)
	steps := make([]*spec.Step, len(names))
	for i, name := range names {
		steps[i] = serviceStep(cluster, name)
	}
	return steps, err
}

func serviceStep(cluster spec.AWS, name string) *spec.Step {
	return &spec.Step{Kind: spec.KindService, Key: text.Clean(name), Name: name, AWS: cluster, Service: &spec.Service{}}
}

// withSteps returns a copy, because running steps may be reading m.
func withSteps(m *spec.Manifest, more []*spec.Step) *spec.Manifest {
	grown := *m
	grown.Steps = slices.Concat(m.Steps, more)
	return &grown
}
