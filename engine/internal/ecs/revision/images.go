package revision

import (
	"context"
	"strings"
	"sync"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/maincontainer"
)

// indexSize keeps memory flat however long a run lasts.
const indexSize = 2048

// An imageIndex holds the images of the revisions that a store has read or registered last, by
// their names. Unlike the store's cache, it never makes a caller wait for a read.
type imageIndex struct {
	mu     sync.Mutex
	byName map[string]indexed
	order  []string
}

type indexed struct {
	event.RevisionImages
	candidates maincontainer.Candidates
}

func (x *imageIndex) add(revision *taskdef.Revision) {
	// A string from the AWS SDK pins 4 KiB of its reply.
	entry := indexed{event.RevisionImages{Revision: strings.Clone(taskdef.Name(revision.ARN)), Images: event.Images{}}, revision.Candidates()}
	for container, image := range revision.Images() {
		entry.Images[strings.Clone(container)] = strings.Clone(image)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if _, known := x.byName[entry.Revision]; known {
		return
	}
	if x.byName == nil {
		x.byName = map[string]indexed{}
	}
	if len(x.order) == indexSize {
		delete(x.byName, x.order[0])
		x.order = x.order[1:]
	}
	x.byName[entry.Revision], x.order = entry, append(x.order, entry.Revision)
}

// KnownImages returns the images of the revision family:N if the store has met it. It does no I/O.
func (s *Store) KnownImages(name string, stepNames ...string) (event.RevisionImages, bool) {
	s.images.mu.Lock()
	defer s.images.mu.Unlock()
	entry, known := s.images.byName[name]
	entry.Main, _ = entry.candidates.Pick(stepNames...)
	return entry.RevisionImages, known
}

// ReadImages reads a revision for KnownImages alone. It stays clear of the cache, so that no step
// which needs the revision waits for this read or shares its failure.
func (s *Store) ReadImages(ctx context.Context, r cloud.Reader, name string) error {
	_, err := s.imageReads.Get(ctx, name, func() (struct{}, error) {
		_, err := s.LookUp(ctx, r, name)
		return struct{}{}, err
	})
	return err
}
