package engine

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/worker"
	"github.com/slipway/slipway/internal/panics"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/stepkind"
	"github.com/slipway/slipway/internal/text"
)

const (
	// keptRevisions is how many revisions a step remembers having told or read. A front end keeps more.
	keptRevisions = 8
	// imageGrace is how long the verdict of a write waits for its images, and how long a run that has all
	// its verdicts does before it ends.
	imageGrace = time.Second
)

// An imageTeller sends the images of the revisions that one step's events name. Steps need do nothing
// for it. It is safe for concurrent use.
type imageTeller struct {
	run  *Run
	slot *slot

	mu   sync.Mutex
	told []event.RevisionImages
	// asked holds the revisions that have been read for their images alone, with or without success.
	asked []string
	// reading is closed when the latest of those reads has ended.
	reading chan struct{}
}

// before tells the images of the revisions in an event of the step, whose header is filled in.
func (t *imageTeller) before(source *spec.Step, e event.Event) {
	var revisions []string
	var words string
	switch e := e.(type) {
	case *event.Planned:
		revisions, words = []string{e.Serving}, e.Summary
	case *event.Phase:
		words = e.Detail
	case *event.RevisionCreated:
		revisions = []string{e.Revision}
	case *event.Rollout:
		revisions = []string{e.From, e.To}
	case *event.RollbackStarted:
		revisions = []string{e.To}
	case *event.StepFinished:
		revisions = []string{e.Serving}
	}
	for _, revision := range revisions {
		if revision != "" && t.tell(source, e.Head().Try, revision) == nil {
			t.readLater(source, revision)
		}
	}
	t.tellMentioned(source, e.Head().Try, words)
}

// tellMentioned is tell for each revision in a text.
func (t *imageTeller) tellMentioned(source *spec.Step, try int, words string) {
	for _, at := range text.Revisions(words) {
		t.tell(source, try, words[at[0]:at[1]])
	}
}

// tell returns the images of a revision that the run has met, or nil, and sends them the first time.
func (t *imageTeller) tell(source *spec.Step, try int, revision string) event.Images {
	verb := t.run.req.Verb
	if ownReport := stepkind.OfVerb(verb).Prints && verb != event.VerbPlan; ownReport {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.told, func(told event.RevisionImages) bool { return told.Revision == revision }); i >= 0 {
		return t.told[i].Images
	}
	found, known := t.run.clouds.aws.KnownImages(source, revision)
	if !known {
		return nil
	}
	t.told = keepLatest(t.told, found)
	found.Step, found.Try = t.slot.id, try
	t.run.stream.Send(new(found))
	return found.Images
}

// readLater reads a revision that no step has needed, as in a watch or a scale. The read yields to
// every other, and its failure costs only the images.
func (t *imageTeller) readLater(source *spec.Step, revision string) {
	r := t.run
	t.mu.Lock()
	defer t.mu.Unlock()
	if stepkind.OfVerb(r.req.Verb).Prints || slices.Contains(t.asked, revision) {
		return
	}
	done := make(chan struct{})
	t.asked, t.reading = keepLatest(t.asked, revision), done
	go func() {
		reader := worker.New(worker.Config{Step: t.slot.id, Rank: math.MaxInt})
		err := panics.Catch(func() error { return r.clouds.aws.ReadImages(r.ctx, reader, source, revision) })
		close(done)
		if err == nil {
			r.post(func() { t.tell(source, t.slot.try, revision) })
		}
	}()
}

// tellLastImages gives the reads that a quick verdict has overtaken a moment to end, so that the
// closing summary has their images. A detach has ended them already.
func (r *Run) tellLastImages() {
	grace, cancel := context.WithTimeout(r.ctx, imageGrace)
	defer cancel()
	for _, s := range r.slots {
		if s.verdict != nil && s.verdict.Images == nil && s.images.awaitRead(grace) {
			s.images.tell(s.spec, s.try, s.verdict.Serving)
		}
	}
}

// awaitRead waits for the latest read of readLater, for imageGrace at most. It reports whether there is one.
func (t *imageTeller) awaitRead(ctx context.Context) bool {
	t.mu.Lock()
	reading := t.reading
	t.mu.Unlock()
	if reading == nil {
		return false
	}
	select {
	case <-reading:
	case <-time.After(imageGrace):
	case <-ctx.Done():
	}
	return true
}

func keepLatest[T any](values []T, value T) []T {
	return append(values[max(0, len(values)+1-keptRevisions):], value)
}
