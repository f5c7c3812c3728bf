package status

import (
	"context"
	"path"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"golang.org/x/time/rate"

	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/internal/spec"
)

// calmLooks is how many rows a second get their first look while out of view and with no sign of trouble.
// Each reads a task definition. This is less than that bucket's refill, which keeps its burst for the
// rows that come into view.
const calmLooks = 15

// A Watcher keeps the status of services up to date, through all the tries of their steps. The zero
// value has none. It is safe for concurrent use.
type Watcher struct {
	running sync.WaitGroup

	mu sync.Mutex
	// life is nil until the first Add or Close.
	life     context.Context
	end      context.CancelFunc
	calm     *rate.Limiter
	clusters map[spec.AWS]*cluster
	rows     map[string]*Row
}

func (w *Watcher) init() {
	if w.life == nil {
		w.life, w.end = context.WithCancel(context.Background())
		w.calm, w.clusters, w.rows = rate.NewLimiter(calmLooks, 1), map[spec.AWS]*cluster{}, map[string]*Row{}
	}
}

// Add returns the row of a step whose job has a Watch, and takes a fresh read of its service, or nil.
func (w *Watcher) Add(s *scope.Scope, live *types.Service) *Row {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.init()
	id, name := s.Spec.ID(), path.Base(s.Spec.Name)
	row := w.rows[id]
	if row != nil && row.name == name && row.scope.Spec.AWS == s.Spec.AWS {
		row.see(live)
		return row
	}
	if row != nil { // a retry has read files that put the step elsewhere
		w.clusters[row.scope.Spec.AWS].remove(row)
		row.end()
	}
	ctx, end := context.WithCancel(w.life)
	row = &Row{id: id, name: name, scope: s, watch: s.Job.Watch, end: end, wanted: make(chan struct{}, 1), lookedOnce: make(chan struct{})}
	row.see(live)
	w.rows[id] = row
	w.clusterOf(s).add(row)
	suspicion := suspicionOf(s, live)
	w.start(func() { row.keepLooking(ctx, w.calm, suspicion) })
	return row
}

func (w *Watcher) clusterOf(s *scope.Scope) *cluster {
	c := w.clusters[s.Spec.AWS]
	if c == nil {
		c = &cluster{scope: s, grown: make(chan struct{}, 1)}
		w.clusters[s.Spec.AWS] = c
		w.start(func() { c.keepPolling(w.life) })
		w.start(func() { c.keepReadingExtras(w.life) })
	}
	return c
}

// start does nothing once the watcher is closed: a plan can outlast its run.
func (w *Watcher) start(work func()) {
	if w.life.Err() == nil {
		w.running.Go(work)
	}
}

// AwaitFirstLook blocks until a step's revisions have been read for its row. It returns at once for a
// step that has no row.
func (w *Watcher) AwaitFirstLook(ctx context.Context, id string) error {
	w.mu.Lock()
	row := w.rows[id]
	w.mu.Unlock()
	if row == nil {
		return nil
	}
	select {
	case <-row.lookedOnce:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close ends the watcher's goroutines and waits for them.
func (w *Watcher) Close() {
	w.mu.Lock()
	w.init()
	w.end()
	w.mu.Unlock()
	w.running.Wait()
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
