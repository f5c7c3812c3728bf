package event

import (
	"time"
)

// Images are those of one revision, by the name of their container.
type Images map[string]string

// RevisionImages tells the images of a revision that the step's other events name. It comes once for
// each step and revision: before the first such event if the run has read the revision by then, and
// otherwise later, or never if it cannot be read.
type RevisionImages struct {
	Header
	Revision string `json:"revision"`
	Images   Images `json:"images"`
	// Main is the container that the others most likely serve.
	Main string `json:"main,omitempty"`
}

// A Repository is the tags that an image has, the newest first.
type Repository struct {
	Name   string
	Images []TaggedImage
	// Limited says why the registry's own list is not given, so that Images are those of past deployments.
	Limited string
	// Partial says why the registry's list was not read to its end, so that any tag may be missing.
	Partial string
}

// A TaggedImage is one tag of a repository.
type TaggedImage struct {
	// Tag is a whole image if that is of another repository, or has no tag.
	Tag string
	// At is when it was pushed or, if the list is limited, last deployed.
	At      time.Time
	Running bool
}
