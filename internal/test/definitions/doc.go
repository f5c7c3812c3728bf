// Package definitions tests, through the loader, the engine and the sandbox, what counts as a change
// to a task definition, what is refused before the first write, and where images go.
package definitions
