package revision

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/internal/cloud"
)

// indexSize keeps memory flat however long a run lasts.
const indexSize = 2048

// An imageIndex holds the images of the revisions that a store has read or registered last, by
// their names. Unlike the store's cache, it never makes a caller wait for a read.
type imageIndex struct {
	mu     sync.Mutex
	byName map[string]event.RevisionImages
	order  []string
}

func (x *imageIndex) add(revision *taskdef.Revision) {
	// A string from the AWS SDK pins 4 KiB of its reply.
	entry := event.RevisionImages{
		Revision: strings.Clone(taskdef.Name(revision.ARN)), Images: event.Images{}, Main: strings.Clone(likelyMain(revision.Definition)),
	}
	for container, image := range revision.Images() {
		entry.Images[strings.Clone(container)] = strings.Clone(image)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if _, known := x.byName[entry.Revision]; known {
		return
	}
	if x.byName == nil {
		x.byName = map[string]event.RevisionImages{}
	}
	if len(x.order) == indexSize {
		delete(x.byName, x.order[0])
		x.order = x.order[1:]
	}
	x.byName[entry.Revision], x.order = entry, append(x.order, entry.Revision)
}

// likelyMain returns the container that is named like the family, or else the first essential one.
func likelyMain(d *taskdef.Definition) string {
	containers := d.Request.ContainerDefinitions
	if d.Container(d.Family()) != nil {
		return d.Family()
	}
	if i := slices.IndexFunc(containers, func(c types.ContainerDefinition) bool { return taskdef.Essential(&c) }); i >= 0 {
		return aws.ToString(containers[i].Name)
	}
	return ""
}

// KnownImages returns the images of the revision family:N if the store has met it. It does no I/O.
func (s *Store) KnownImages(name string) (event.RevisionImages, bool) {
	s.images.mu.Lock()
	defer s.images.mu.Unlock()
	entry, known := s.images.byName[name]
	return entry, known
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
