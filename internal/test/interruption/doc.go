// Package interruption tests that a run which is stopped and resumed ends like one that was not.
//
// Each release runs once without interruption, and is then stopped at each of its writes, before the
// cloud applies it and after, by a kill and by SIGTERM, and at a gate on each of its steps. Each of
// those is followed by a second stop, at each later write. The run is resumed at once, or after ECS
// has forgotten its stopped tasks. The cloud's state, the verdicts, the exit code and the list of
// kept changes must then equal those of the uninterrupted run.
//
// By default it runs a fixed sample of the combinations. To run them all, or one:
//
//	go test ./internal/test/interruption -exhaustive
//	go test ./internal/test/interruption -exhaustive -run 'Test/count_only/^kill_after_1$'
package interruption
