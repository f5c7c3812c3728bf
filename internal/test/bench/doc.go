// Package bench measures slipway at fleet scale, against the sandbox with ECS's documented token
// buckets. scripts/figures runs it all, and docs/performance.md holds the results.
//
// What is measured in simulated time does not depend on the machine, and is held to its target by
// ordinary tests. What costs real time or memory is a benchmark.
package bench
