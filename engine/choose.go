package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/schedule"
	"github.com/slipway/slipway/engine/internal/selection"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/engine/internal/worker"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/stepkind"
)

// choose returns the run's steps, and resolves the other names in the request.
func (r *Run) choose(ctx context.Context) ([]*spec.Step, error) {
	index := selection.NewIndex(r.manifest)
	steps, err := index.Pick(r.req.Steps, r.req.Verb)
	if err = errors.Join(err, r.resolveNames(index)); err != nil {
		return nil, err
	}
	if len(steps) == 0 && r.manifest.Discover == nil {
		return nil, fmt.Errorf("the manifest has no step that %s applies to", r.req.Verb)
	}
	if r.req.To != "" && !stepkind.Of(steps[0].ID()).Revisions {
		return nil, fmt.Errorf("--to names a revision, and %s has none", steps[0].ID())
	}
	for _, s := range steps {
		if r.req.Before != "" && !stepkind.Of(s.ID()).Revisions {
			return nil, fmt.Errorf("--before goes by a service's history, and %s has none: roll it back by itself, without --before", s.ID())
		}
	}
	needed := steps
	if r.job.Verb == event.VerbDeploy && r.req.Needs != SkipNeeds {
		needed = index.WithNeeds(steps)
	}
	if err := r.clouds.prepare(ctx, needed); err != nil {
		return nil, err
	}
	if r.req.Needs == WithNeeds {
		return needed, nil
	}
	return steps, r.checkNeeds(ctx, steps, needed)
}

func (r *Run) resolveNames(index *selection.Index) error {
	q := r.req
	r.job = step.Job{
		Verb: q.Verb, Force: q.Force, FailFast: q.FailFast, To: q.To, Before: q.before,
		Counts: map[string]int32{}, Follow: q.Follow, Since: q.Since,
	}
	if q.Verb == event.VerbPlan {
		r.job.Verb = event.VerbDeploy
	}
	var faults []error
	for name, count := range q.Counts {
		s, err := index.Find(name, q.Verb)
		if err != nil {
			continue // Pick reports it.
		}
		if _, twice := r.job.Counts[s.ID()]; twice || count < 0 {
			faults = append(faults, fmt.Errorf("%s needs one count, of 0 or more", s.ID()))
		}
		r.job.Counts[s.ID()] = count
	}
	for _, name := range q.Approve {
		if s, err := index.Find(name, q.Verb); err != nil {
			faults = append(faults, fmt.Errorf("--approve: %w", err))
		} else {
			r.approved[s.ID()] = true
		}
	}
	return errors.Join(faults...)
}

// checkNeeds plans the steps that are needed and not named, and refuses if any has work pending.
func (r *Run) checkNeeds(ctx context.Context, named, needed []*spec.Step) error {
	if len(named) == len(needed) {
		return nil
	}
	job := r.job
	job.Force = false
	pending := make([]string, len(needed))
	faults := make([]error, len(needed))
	var planning sync.WaitGroup
	for i, s := range r.clouds.steps(job, r.manifest, needed) {
		if slices.Contains(named, needed[i]) {
			continue
		}
		planning.Go(func() {
			id := needed[i].ID()
			plan, err := r.plan(ctx, needed[i], s.Plan, worker.New(worker.Config{Step: id}))
			if err != nil {
				faults[i] = fmt.Errorf("%s is needed and cannot be planned (--skip-needs leaves it out): %w", id, err)
			} else if plan.Action != event.ActionNone {
				pending[i] = id
			}
		})
	}
	planning.Wait()
	if pending = slices.DeleteFunc(pending, func(id string) bool { return id == "" }); len(pending) > 0 {
		faults = append(faults, fmt.Errorf("the steps that you named need work that is still pending in %s; "+
			"add --with-needs to run that too, or --skip-needs to go without", someOf(pending)))
	}
	return errors.Join(faults...)
}

// graph returns the run's steps as the scheduler sees them.
func (r *Run) graph() []schedule.Step {
	steps := make([]schedule.Step, len(r.slots))
	order := selection.NewIndex(r.manifest).Order(r.specs())
	for i, s := range r.slots {
		steps[i].ID = s.id
		switch stepkind.OfVerb(r.job.Verb).Order {
		case stepkind.NeedsFirst:
			steps[i].Needs, steps[i].Wave = order[i], s.spec.Wave
		case stepkind.DependantsFirst:
			steps[i].Wave = -s.spec.Wave
			for _, need := range order[i] {
				steps[need].Needs = append(steps[need].Needs, i)
			}
		}
		steps[i].Gate = r.gated(s)
	}
	return steps
}

func (r *Run) gated(s *slot) bool {
	return r.job.Verb == event.VerbDeploy && s.spec.Approve && !r.approved[s.id]
}

// someOf lists the first few ids and counts the rest.
func someOf(ids []string) string {
	const listed = 5
	if len(ids) <= listed {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:listed], ", "), len(ids)-listed)
}
