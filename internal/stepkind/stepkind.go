// Package stepkind is where each kind of step states what it can do. The engine and the front ends
// ask here, so that neither needs to know the kinds.
package stepkind

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
)

// Capabilities are what steps of one kind can do.
type Capabilities struct {
	// Verbs are those that act on it, besides deploy and plan, which act on every kind.
	Verbs []event.Verb
	// Tasks means that it answers queries for tasks and logs, and Rules for security rules.
	Tasks, Rules bool
	// Revisions means that it runs one revision at a time, so that it can be rolled back to another:
	// from the console, or by a rollback that names one.
	Revisions bool
	// WritesOnAbort means that an abort has requests to send, which a detach must wait for.
	WritesOnAbort bool
}

var watchable = []event.Verb{event.VerbWatch, event.VerbStatus}

var byKind = map[string]Capabilities{
	"service": {
		Verbs: slices.Concat(watchable, []event.Verb{event.VerbRollback, event.VerbRestart, event.VerbScale, event.VerbLogs}),
		Tasks: true, Revisions: true, WritesOnAbort: true,
	},
	"definition": {},
	"task":       {Tasks: true, WritesOnAbort: true},
	"nsg":        {Verbs: slices.Concat(watchable, []event.Verb{event.VerbRollback}), Rules: true},
	"vnet":       {Verbs: watchable},
	"subnet":     {Verbs: watchable},
	"ip":         {Verbs: watchable},
	"nic":        {Verbs: watchable},
}

// Of returns the capabilities of the step with an id such as "service/web".
func Of(id string) Capabilities {
	kind, _, _ := strings.Cut(id, "/")
	return byKind[kind]
}

// Accepts reports whether the verb can act on the step.
func (c Capabilities) Accepts(verb event.Verb) bool {
	return verb == event.VerbDeploy || verb == event.VerbPlan || slices.Contains(c.Verbs, verb)
}
