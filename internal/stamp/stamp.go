// Package stamp names the tags that slipway keeps its own notes in. They are no part of what a
// manifest describes, so comparisons, copies and restores leave them out.
package stamp

import "strings"

// Prefix starts the key of each of slipway's own tags.
const Prefix = "slipway:"

// The tags on a revision, which describe its registration.
const (
	Message = Prefix + "message"
	Commit  = Prefix + "commit"
	CIRun   = Prefix + "ci-run"
)

// Is reports whether a tag's key is one of slipway's own.
func Is(key string) bool { return strings.HasPrefix(key, Prefix) }
