package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/schedule"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/stamp"
	"github.com/slipway/slipway/internal/stepkind"
)

// A Request says what to run. Only Load is required.
type Request struct {
	// Load reads the manifest. It runs in Start, and again for each retry.
	Load func(context.Context) (config.Manifest, error)
	// Verb is event.VerbDeploy by default.
	Verb event.Verb
	// Steps are ids, bare keys or globs such as "worker-*". None means all that the verb applies to.
	Steps []string
	// Needs says what to do when a named step needs one that is not named.
	Needs Needs

	// Yes skips the confirmation of the plan. Without it the run sends event.ConfirmationNeeded.
	Yes bool
	// DryRun ends a run that would write once it has announced its plans.
	DryRun bool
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
	// IgnoreLock rolls a service even if it is locked.
	IgnoreLock bool
	IfBusy     IfBusy
	// Message is kept, with the git commit and the CI run's address, on each revision that the run
	// registers. For a lock it is the reason, and is required.
	Message string
	// LockFor is how long a lock lasts. 0 is until it is unlocked.
	LockFor time.Duration

	// Check makes a plan end with event.ExitPending if it holds any change, and a status with
	// event.HealthExitCode.
	Check bool
	// Limit is how many deployments of each service a deployments run lists: DefaultLimit by default.
	Limit int
	// To is the FAMILY:N that a rollback returns to, in place of the last good revision.
	To string
	// Undo is the id of a run, or a unique prefix of it, whose changes a rollback restores from its
	// journal. Steps then narrow that run's.
	Undo string
	// Counts are the desired counts of a scale, by step. They take the place of Steps, or add to them
	// if there are bounds.
	Counts map[string]int32
	// Container is the one that a run or an env is for. By default it is the only one, the one named
	// like the service, or the only essential one.
	Container string
	// Command is what a run runs, and Env what an env changes. A journal holds neither a command with
	// a secret in it nor the values of Env.Set, so a resume takes those again.
	Command []string
	Env     EnvChange
	// Min and Max are the autoscaling bounds that a scale gives each of its steps. nil is one that stays.
	Min, Max *int32
	// Follow and Since shape a logs run.
	Follow bool
	Since  time.Duration
	// Grep keeps the log lines that match a regular expression once their secrets are masked. Without
	// Since, it looks through the last hour.
	Grep string
	// Tail, if above 0, starts a logs run with that many lines: the last of all its steps together.
	Tail int
	// Container is the one container to act on.
	Container string

	// Resume is the id of an interrupted run to continue. Its journal supplies Verb, Steps and the
	// options from Parallel on; Load must render the same manifest as before.
	Resume string
	// Origin is kept in the journal, so that a command line can load the same files again.
	Origin Origin

	// stamp is Message and its source, once secrets have been masked.
	stamp stamp.Revision
}

// DefaultLimit is how many deployments are listed unless a request says otherwise.
const DefaultLimit = 20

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
	q.Limit = cmp.Or(q.Limit, DefaultLimit)
	if q.Verb == event.VerbScale {
		if q.Steps = slices.Clip(q.Steps); q.Min == nil && q.Max == nil {
			q.Steps = nil
		}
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
	case q.Limit < 0:
		return errors.New("a limit cannot be negative")
	case q.ReadOnly && q.writes():
		return fmt.Errorf("%s writes, so it cannot be read-only", q.Verb)
	case stepkind.OfVerb(q.Verb).NeedsNames && len(q.Steps) == 0 && q.Undo == "":
		return fmt.Errorf("%s needs the name of a step", q.Verb)
	case q.Undo != "":
		return q.checkUndo()
	case q.To != "" && !rollsBackOne:
		return errors.New("--to names a revision of one service, so roll back exactly one")
	}
	return q.checkBounds()
}

func (q *Request) checkUndo() error {
	switch {
	case q.Verb != event.VerbRollback:
		return fmt.Errorf("only a rollback undoes a run, and not %s", q.Verb)
	case q.To != "":
		return errors.New("--run goes back to what that run found, so leave out --to")
	case q.OnFailure == Rollback:
		return errors.New("the undoing of a run is not itself rolled back: with --run, --on-failure is continue or stop")
	}
	return q.checkBounds()
}

func (q *Request) checkBounds() error {
	if q.Min == nil && q.Max == nil {
	return q.checkLocking()
	}
	lowest, highest := *cmp.Or(q.Min, new(int32(0))), *cmp.Or(q.Max, new(int32(math.MaxInt32)))
	switch {
	case q.Verb != event.VerbScale:
		return fmt.Errorf("only a scale takes bounds, and not %s", q.Verb)
	case lowest < 0 || highest < 0:
		return errors.New("--min and --max are counts, of 0 or more")
	case lowest > highest:
		return fmt.Errorf("--min %d lies above --max %d; give a minimum that is at most the maximum", lowest, highest)
	}
	for _, name := range slices.Sorted(maps.Keys(q.Counts)) {
		if count := q.Counts[name]; count < lowest {
			return fmt.Errorf("%s=%d lies below --min %d; raise the count, or give --min %[2]d", name, count, lowest)
		} else if count > highest {
			return fmt.Errorf("%s=%d lies above --max %d; lower the count, or give --max %[2]d", name, count, highest)
		}
	}
	return nil
}

// writes reports whether the run may change a cloud without being asked a second time.
func (q *Request) writes() bool { return q.Verb.Writes() && !q.DryRun }

// covers reports whether the request's names stand for a step.
func (q *Request) covers(s *spec.Step) bool {
	return len(q.Steps) == 0 || slices.ContainsFunc(q.Steps, s.Matches)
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
	if q.actsOnClusters() {
		m = q.withClusters(m)
	}
	return m, nil
}

func (q *Request) header(run string, steps []string) journal.Header {
	return journal.Header{
		Run: run, Verb: q.Verb, Steps: steps, Dir: q.Origin.Dir, Args: q.Origin.Args,
		IgnoreLock: q.IgnoreLock, IfBusy: string(q.IfBusy), LockForMS: q.LockFor.Milliseconds(),
		Message: q.stamp.Message, Commit: q.stamp.Commit, CIRun: q.stamp.CIRun,
		Approve: q.Approve, Parallel: q.Parallel, OnFailure: string(q.OnFailure), FailFast: q.FailFast,
		Force: q.Force, TimeoutMS: q.Timeout.Milliseconds(), TimeoutGiven: q.Timeout > 0, To: q.To, Counts: q.Counts,
		Undoes: q.Undo, Min: q.Min, Max: q.Max,
	}
}

// adopt is the reverse of header. Approvals add up, and a timeout, IgnoreLock or IfBusy given now
// wins: those are what an operator resumes a run to change.
func (q *Request) adopt(h journal.Header) {
	q.Verb, q.Steps, q.Needs = h.Verb, h.Steps, SkipNeeds
	q.Approve = slices.Concat(h.Approve, q.Approve)
	q.Timeout = cmp.Or(q.Timeout, h.Timeout())
	q.IgnoreLock, q.IfBusy = q.IgnoreLock || h.IgnoreLock, cmp.Or(q.IfBusy, IfBusy(h.IfBusy))
	q.Message, q.LockFor = h.Message, time.Duration(h.LockForMS)*time.Millisecond
	q.stamp = stamp.Revision{Message: h.Message, Commit: h.Commit, CIRun: h.CIRun}
	q.Parallel, q.OnFailure, q.FailFast, q.Force = h.Parallel, OnFailure(h.OnFailure), h.FailFast, h.Force
	q.To, q.Counts = h.To, h.Counts
	q.Undo, q.Min, q.Max = h.Undoes, h.Min, h.Max
}
