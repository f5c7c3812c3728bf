package event

import "time"

// Deployment is one entry of a service's history. A deployments run reports them newest first.
type Deployment struct {
	Header
	// Revision is empty if ECS no longer tells which it was, and Images if it has been deleted.
	Revision string `json:"revision"`
	Images   Images `json:"images"`
	// Main is the container that the others most likely serve.
	Main    string    `json:"main,omitempty"`
	Outcome Outcome   `json:"outcome"`
	Started time.Time `json:"started"`
	// Finished is nil until the deployment, or its rollback, has ended.
	Finished *time.Time `json:"finished"`
	// RegisteredBy is the ARN of the principal that registered the revision, and Message the one that
	// was given then. Both are empty for a rollback or a restart, of which they would say nothing.
	RegisteredBy string `json:"registered_by"`
	Message      string `json:"message"`
	// Changes lead from what the service was set to before. They are masked as a plan's are.
	Changes []Change `json:"changes"`
}

// An Outcome is a [Verdict], or OutcomeRolling.
type Outcome string

// OutcomeRolling is the outcome of a deployment that has not ended.
const OutcomeRolling Outcome = "rolling"
