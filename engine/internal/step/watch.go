package step

import (
	"reflect"
	"sync"

	"github.com/slipway/slipway/engine/event"
)

// A Watch is what the steps of a watch that stays open share through all their tries. It is safe for
// concurrent use.
type Watch struct {
	// BestEffort has a step wait for a resource that does not exist, in place of refusing the run.
	BestEffort bool
	// Reader returns a reader for a step whose events belong to no try. The lowest rank reads first.
	Reader func(id string, rank int) Reader

	mu sync.Mutex
	// places is nil until there has been a Focus.
	places    map[string]int
	refocused chan struct{}
	reported  map[string]event.Status
}

// NewWatch returns a watch that has all its steps in view.
func NewWatch(bestEffort bool, reader func(id string, rank int) Reader) *Watch {
	return &Watch{BestEffort: bestEffort, Reader: reader, refocused: make(chan struct{}), reported: map[string]event.Status{}}
}

// Focus takes the ids of the steps in view, the most wanted first.
func (w *Watch) Focus(ids []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.places = make(map[string]int, len(ids))
	for place, id := range ids {
		w.places[id] = place
	}
	close(w.refocused)
	w.refocused = make(chan struct{})
}

// Refocused is closed by the next Focus.
func (w *Watch) Refocused() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.refocused
}

// Place returns where the latest Focus named a step, if it did.
func (w *Watch) Place(id string) (place int, named bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	place, named = w.places[id]
	return place, named
}

// InView reports whether the latest Focus named a step, or there has been none.
func (w *Watch) InView(id string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, named := w.places[id]
	return named || w.places == nil
}

// Report sends a step's status, unless it is the one that was sent last.
func (w *Watch) Report(id string, status *event.Status) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if last, found := w.reported[id]; !found || !reflect.DeepEqual(&last, status) {
		w.reported[id] = *status
		w.Reader(id, 0).Emit(new(*status))
	}
}
