package engine

import (
	"context"
	"slices"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/schedule"
	"github.com/slipway/slipway/engine/internal/worker"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/panics"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/text"
)

// recheckPeriod is how often a watch lists its cluster, and how long it leaves a step that it cannot
// read.
const recheckPeriod = time.Minute

// watchesOn reports whether the run is a watch that goes on after its steps have settled.
func (r *Run) watchesOn() bool { return r.req.Verb == event.VerbWatch && r.req.Interactive }

// awaitDeployment plans a watched step again when somebody starts something new on it.
func (r *Run) awaitDeployment(s *slot) {
	next := s.next
	if !r.watchesOn() || next == nil || r.stage != stageRunning {
		return
	}
	ctx, reader := r.idle(s), s.worker
	go func() {
		if err := panics.Catch(func() error { return next(ctx, reader) }); err != nil && ctx.Err() == nil {
			reader.Emit(&event.Staleness{Stale: true, Detail: oneLine(err)})
			_ = pace.Sleep(ctx, recheckPeriod)
		}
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
