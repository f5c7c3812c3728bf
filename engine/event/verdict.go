package event

import "slices"

// A Verdict is how a step ended.
type Verdict string

// The verdicts.
const (
	Succeeded  Verdict = "succeeded"   // the cloud now reports what was asked for
	Unchanged  Verdict = "unchanged"   // it already did, and no write was sent
	RolledBack Verdict = "rolled_back" // the earlier revision serves again
	Failed     Verdict = "failed"      // it failed and was not put back
	Aborted    Verdict = "aborted"     // the operator stopped it
	Superseded Verdict = "superseded"  // somebody else deployed over it
	Skipped    Verdict = "skipped"     // it never started
	Unknown    Verdict = "unknown"     // slipway stopped looking; it may still be rolling
)

// OK reports whether the steps that need this one may start.
func (v Verdict) OK() bool { return v == Succeeded || v == Unchanged }

// StepFinished gives a step's verdict. A step's last one counts.
type StepFinished struct {
	Header
	Verdict Verdict `json:"verdict"`
	// Serving is the revision whose tasks run, as read back from ECS.
	Serving string `json:"serving"`
	// Images are those of Serving, or of the revision that a task ran or a definition registered.
	// They are left out if that revision has not been read.
	Images Images `json:"images,omitempty"`
	// Cause is set for every verdict that is not OK.
	Cause    string   `json:"cause"`
	Warnings []string `json:"warnings"`
	// ContainerExitCode is that of a one-off task's container. It is nil if the container never ran.
	ContainerExitCode *int `json:"container_exit_code,omitempty"`
	// Detail is the outcome in a few words, such as "20 rules in 1 write".
	Detail string `json:"detail,omitempty"`
}

// The exit codes of a run.
const (
	ExitOK         = 0
	ExitFailed     = 1
	ExitRefused    = 2 // before any write
	ExitRolledBack = 3
	ExitUnknown    = 4
	ExitIncomplete = 5 // aborted, superseded or skipped
	ExitPending    = 6 // a checked plan holds changes
)

// ExitCode returns the exit code of a run whose steps ended with these verdicts.
func ExitCode(verdicts ...Verdict) int {
	switch {
	case slices.Contains(verdicts, Failed):
		return ExitFailed
	case slices.Contains(verdicts, Unknown):
		return ExitUnknown
	case slices.Contains(verdicts, RolledBack):
		return ExitRolledBack
	case slices.ContainsFunc(verdicts, func(v Verdict) bool { return !v.OK() }):
		return ExitIncomplete
	}
	return ExitOK
}
