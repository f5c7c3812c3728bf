package board

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
)

// maxRevisions is how many revisions a row knows the images of.
const maxRevisions = 16

// learn keeps the images of a revision, as the newest that the row knows.
func (r *Row) learn(e *event.RevisionImages) {
	r.revisions = slices.DeleteFunc(r.revisions, func(known *event.RevisionImages) bool { return known.Revision == e.Revision })
	r.revisions = push(r.revisions, e, maxRevisions)
	if e.Main != "" {
		r.Main = e.Main
	}
}

// Images returns those of one of the row's revisions, or nil.
func (r *Row) Images(revision string) event.Images {
	for _, known := range r.revisions {
		if known.Revision == revision {
			return known.Images
		}
	}
	if r.Result != nil && revision != "" && revision == r.Result.Serving {
		return r.Result.Images
	}
	return nil
}

// Names reports whether a word is the name of one of the row's revisions.
func (r *Row) Names(word string) bool {
	return word == r.From || word == r.To || word == r.Serving || r.Images(word) != nil
}

// Wanted returns the images that the try starts from, and those that it sets out to run. Until it has
// a new revision they come from its plan, and then may hold only the containers that change.
func (r *Row) Wanted() (from, to event.Images) {
	if from, to = r.Images(r.From), r.Images(r.To); len(to) > 0 || r.Plan == nil || r.Plan.Try < r.Try {
		return from, to
	}
	before, after := event.Images{}, event.Images{}
	maps.Copy(before, from)
	maps.Copy(after, from)
	for _, change := range r.Plan.Changes {
		container, field := text.ContainerField(change.Path)
		if field != "image" {
			continue
		}
		delete(before, container)
		delete(after, container)
		if change.From != nil {
			before[container] = *change.From
		}
		if change.To != nil {
			after[container] = *change.To
		}
	}
	return before, after
}
