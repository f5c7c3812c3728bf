// Package verdict is the one place that picks a service's verdict. It does no I/O.
package verdict

import (
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
)

// An Outcome is what became of one change to a service: the step's own, or the one that puts it back.
type Outcome int

// The outcomes.
const (
	Unconfirmed    Outcome = iota // ECS has not shown it to have ended
	NotNeeded                     // the service was as wanted, and nothing was written
	Completed                     // ECS reports it done
	RolledBack                    // ECS gave it up, and the deployment before it has completed again
	Failed                        // it failed, and stands
	FailedReplaced                // it failed, and then somebody else deployed
	Superseded                    // somebody else deployed first, or over it
	NoWayBack                     // it was to be put back, and there is nothing to go back to
	HeldBack                      // a lock or another rollout kept it from being made
	Reversed                      // the change was to stop a rollout, and the deployment before that has completed again
)

// OfEnding returns the outcome of a change that ended as its deployment did.
func OfEnding(ending rollout.Ending) Outcome {
	switch ending {
	case rollout.Open:
		return Unconfirmed
	case rollout.Succeeded:
		return Completed
	case rollout.RolledBack:
		return RolledBack
	case rollout.FailedReplaced:
		return FailedReplaced
	case rollout.Superseded:
		return Superseded
	}
	return Failed
}

// An Ending is how a step's last change ended.
type Ending struct {
	Outcome Outcome
	// Restoring is empty if that change was the step's own. Otherwise it put the step's own back, and
	// this is the verdict for having done so: Aborted, RolledBack or, in the undoing of a run, Succeeded.
	Restoring event.Verdict
	// Revision is the ARN that the outcome leaves the service on. It is empty if the change was not
	// about the revision, or if that is not known.
	Revision string
}

// A Read is the last read of the service.
type Read struct {
	Exists bool
	// Target is the ARN of the revision that it is set to, and Settled says that its deployment has completed.
	Target  string
	Settled bool
	// Serving is the ARN of the revision with the most running tasks, if any runs.
	Serving string
	// Down says that it wants tasks, and has none running.
	Down bool
	// Replaced says that somebody else has deployed since the change.
	Replaced bool
}

// Of returns the verdict. If that is not the one which the ending alone would give, objection says
// what the read shows instead.
func Of(e Ending, read Read) (v event.Verdict, objection string) {
	v = byEnding(e)
	putBack := e.Restoring == event.RolledBack || e.Restoring == event.Succeeded
	switch {
	case !e.ClaimsState():
		return v, ""
	case read.shows(e) && putBack && read.Down:
		return event.Failed, "none of its tasks is running, although all that the run changed is back"
	case read.shows(e) && e.Outcome == Reversed && read.Down:
		return event.Failed, "none of its tasks is running, although ECS has rolled back"
	case read.shows(e):
		return v, ""
	case !read.Exists:
		return event.Failed, "the service has been deleted since"
	case !read.Replaced:
		return event.Unknown, "the last read of the service does not show that"
	case e.Outcome == RolledBack:
		return event.Failed, "somebody else has deployed " + taskdef.Name(read.Target) + " since"
	}
	return event.Superseded, "somebody else has deployed " + taskdef.Name(read.Target) + " since"
}

// Likely returns the verdict that an outcome of a step's own change stands for, if a read agrees.
func Likely(outcome Outcome) event.Verdict { return byEnding(Ending{Outcome: outcome}) }

func byEnding(e Ending) event.Verdict {
	switch {
	case e.Outcome == Unconfirmed:
		return event.Unknown
	case e.Outcome == Superseded:
		return event.Superseded
	case e.Outcome == HeldBack:
		return event.Skipped
	case e.Restoring != "":
		return onceRestoring(e)
	case e.Outcome == NotNeeded:
		return event.Unchanged
	case e.Outcome == Completed, e.Outcome == Reversed:
		return event.Succeeded
	case e.Outcome == RolledBack:
		return event.RolledBack
	}
	return event.Failed
}

func onceRestoring(e Ending) event.Verdict {
	switch e.Outcome {
	case Completed, NotNeeded:
		return e.Restoring
	case NoWayBack, FailedReplaced:
		// An abort has done its part by stopping the change, wherever that leaves the service.
		if e.Restoring == event.Aborted {
			return event.Aborted
		}
	}
	// If ECS rolls the way back itself back, the unwanted revision serves again.
	return event.Failed
}

// ClaimsState reports whether the verdict says what the service runs now.
func (e Ending) ClaimsState() bool {
	if e.Outcome == RolledBack {
		return e.Restoring == ""
	}
	return e.Outcome == Completed || e.Outcome == NotNeeded || e.Outcome == Reversed
}

// shows reports whether the read agrees with an ending that claims a state.
func (r Read) shows(e Ending) bool {
	switch {
	case !r.Exists:
		return false
	case e.Revision == "":
		return !r.Replaced
	}
	// With early success, or while old tasks drain, the revision that has completed may have fewer tasks.
	arrived := r.Target == e.Revision && r.Settled
	stillServes := r.Serving == e.Revision && r.Replaced
	return arrived || stillServes
}
