package event

import "slices"

// Health is how a service or an Azure resource is doing, whatever became of its last deployment.
type Health string

// The healths. A service has the first that holds.
const (
	HealthFailing  Health = "failing"  // tasks keep failing, whatever the counts say
	HealthRolling  Health = "rolling"  // a deployment is under way
	HealthDown     Health = "down"     // no task runs though some are desired, or it does not exist
	HealthDegraded Health = "degraded" // fewer tasks run than are desired
	HealthUnknown  Health = "unknown"  // the counts are right, but the tasks cannot be read
	HealthHealthy  Health = "healthy"
)

// HealthExitCode returns the exit code of a checked status whose steps have these healths.
func HealthExitCode(healths ...Health) int {
	switch {
	case slices.ContainsFunc(healths, func(h Health) bool { return h != HealthHealthy && h != HealthRolling && h != HealthUnknown }):
		return ExitFailed
	case slices.Contains(healths, HealthUnknown):
		return ExitUnknown
	}
	return ExitOK
}
