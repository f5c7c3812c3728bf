package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/schedule"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/stepkind"
)

// A Request says what to run. Only Load is required.
type Request struct {
	// Load reads the manifest. It runs in Start, and again for each retry.
	Load func(context.Context) (config.Manifest, error)
	// Verb is event.VerbDeploy by default.
	Verb event.Verb
	// Steps are ids or bare keys. None means all that the verb applies to.
	Steps []string
	// Needs says what to do when a named step needs one that is not named.
	Needs Needs

	// Yes skips the confirmation of the plan. Without it the run sends event.ConfirmationNeeded.
	Yes bool
	// Interactive says that an operator is at hand: gates and pause hooks wait for them, and the
	// run stays open for retries until event.Detach.
	Interactive bool
	// ReadOnly refuses every command that could write.
	ReadOnly bool
	// Approve opens the gates and pause hooks of these steps in advance.
	Approve []string

	// Parallel bounds the steps that run at once. 0 leaves that to the clouds' own limits.
	Parallel  int
	OnFailure OnFailure
	// Timeout is for each step that has none of its own. The default is 30 minutes, plus the waits
	// that the step is known to have, such as a bake or the steps of a linear deployment.
	Timeout time.Duration
	// FailFast rolls a service back at the first failure that cannot heal.
	FailFast bool
	// Force rolls a service even if nothing changed.
	Force bool

	// Check makes a plan end with event.ExitPending if it holds any change.
	Check bool
	// To is the FAMILY:N that a rollback returns to, in place of the last good revision.
	To string
	// Before makes a rollback return each service to what served then: a duration ago, such as "30m",
	// or a time in RFC 3339. It is fixed when the run starts, and excludes To.
	Before string
	before step.Moment
	// Counts are the desired counts of a scale, by step. They take the place of Steps.
	Counts map[string]int32
	// Follow and Since shape a logs run.
	Follow bool
	Since  time.Duration

	// Resume is the id of an interrupted run to continue. Its journal supplies Verb, Steps and the
	// options from Parallel on; Load must render the same manifest as before.
	Resume string
	// Origin is kept in the journal, so that a command line can load the same files again.
	Origin Origin
}

// An Origin says how a run's manifest was loaded. It must hold no secret.
type Origin struct {
	Dir  string
	Args []string
	// Again is what the operator must add to `slipway resume RUN`, quoted for a shell.
	Again []string
}

// Needs is the treatment of steps that are needed and not named.
type Needs string

// The treatments. By default a run is refused if such a step has work pending.
const (
	WithNeeds Needs = "with"
	SkipNeeds Needs = "skip"
)

// OnFailure is what a step that ends badly means for the rest of the run.
type OnFailure string

// The policies. The default is Continue.
const (
	Continue OnFailure = "continue" // skip only what needs the step
	Stop     OnFailure = "stop"     // start nothing new
	Rollback OnFailure = "rollback" // also put back every service that the run changed
)

var policies = map[OnFailure]schedule.Policy{Continue: schedule.Continue, Stop: schedule.Stop, Rollback: schedule.Rollback}

// complete fills in the defaults and checks the request.
func (q *Request) complete() error {
	q.Verb = cmp.Or(q.Verb, event.VerbDeploy)
	q.OnFailure = cmp.Or(q.OnFailure, Continue)
	if q.Verb == event.VerbScale {
		q.Steps = nil
		for name := range q.Counts {
			q.Steps = append(q.Steps, name)
		}
	}
	_, knownPolicy := policies[q.OnFailure]
	rollsBackOne := q.Verb == event.VerbRollback && len(q.Steps) == 1
	switch {
	case q.Load == nil:
		return errors.New("the request has no Load function")
	case !stepkind.IsVerb(q.Verb):
		return fmt.Errorf("%q is not a verb", q.Verb)
	case !knownPolicy:
		return fmt.Errorf("on failure a run can continue, stop or rollback, not %q", q.OnFailure)
	case q.Needs != "" && q.Needs != WithNeeds && q.Needs != SkipNeeds:
		return fmt.Errorf("%q is not a treatment of needs", q.Needs)
	case q.Parallel < 0 || q.Timeout < 0 || q.Since < 0:
		return errors.New("a number of steps or a duration cannot be negative")
	case q.ReadOnly && q.Verb.Writes():
		return fmt.Errorf("%s writes, so it cannot be read-only", q.Verb)
	case stepkind.OfVerb(q.Verb).NeedsNames && len(q.Steps) == 0:
		return fmt.Errorf("%s needs the name of a step", q.Verb)
	case q.To != "" && !rollsBackOne:
		return errors.New("--to names a revision of one service, so roll back exactly one")
	}
	return q.fixBefore()
}

// fixBefore turns Before into an instant, which the journal keeps for a resume.
func (q *Request) fixBefore() (err error) {
	switch {
	case q.Before == "":
		return nil
	case q.Verb != event.VerbRollback:
		return fmt.Errorf("--before is for rollback, not %s", q.Verb)
	case q.To != "":
		return errors.New("--before and --to each say where to go back to: give one of them")
	}
	if q.before, err = step.ParseMoment(q.Before); err != nil {
		return fmt.Errorf("--before %w", err)
	}
	return nil
}

func (q *Request) load(ctx context.Context) (*spec.Manifest, error) {
	sealed, err := q.Load(ctx)
	if err != nil {
		return nil, err
	}
	m := spec.Open(spec.Sealed(sealed))
	if m == nil {
		return nil, errors.New("the manifest is empty: it must come from config.Load")
	}
	return m, nil
}

func (q *Request) header(run string, steps []string) journal.Header {
	return journal.Header{
		Run: run, Verb: q.Verb, Steps: steps, Dir: q.Origin.Dir, Args: q.Origin.Args,
		Approve: q.Approve, Parallel: q.Parallel, OnFailure: string(q.OnFailure), FailFast: q.FailFast,
		Force: q.Force, TimeoutMS: q.Timeout.Milliseconds(), TimeoutGiven: q.Timeout > 0, To: q.To, Counts: q.Counts,
		Before: q.before.At, BeforeRelative: q.before.Relative,
	}
}

// adopt is the reverse of header. Approvals add up, and a timeout given now wins: those are the
// two things that an operator resumes a run to change.
func (q *Request) adopt(h journal.Header) {
	q.Verb, q.Steps, q.Needs = h.Verb, h.Steps, SkipNeeds
	q.Approve = slices.Concat(h.Approve, q.Approve)
	q.Timeout = cmp.Or(q.Timeout, h.Timeout())
	q.Parallel, q.OnFailure, q.FailFast, q.Force = h.Parallel, OnFailure(h.OnFailure), h.FailFast, h.Force
	q.To, q.Counts = h.To, h.Counts
	q.Before, q.before = "", step.Moment{At: h.Before, Relative: h.BeforeRelative}
}
