// Package rules holds the cases for the six rules that a verdict rests on, one file for each:
//
//   - One way back: every undo restores all that a step changed, as it was before its first write.
//   - A verdict is a claim about the last read.
//   - No evidence, no pass: a bake passes only if its tasks were seen for its whole length.
//   - Wait, read, write: the read that guards a write comes after every wait.
//   - Interruption changes nothing. Package interruption has the exhaustive test.
//   - The cloud's clock for the cloud's times.
//
// It also tests tasks that always run, services with many tasks, and panics. Every case runs the real
// engine in simulated time, and is judged by the sandbox's record, never by the engine's wording.
package rules
