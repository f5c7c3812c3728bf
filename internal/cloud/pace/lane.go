// Package pace keeps a run within the clouds' limits. It has lanes (queues for calls that must not
// overlap), budgets (token buckets for rate-limited calls), and the backoff delay after a refusal.
// Everything waits on channels and timers, so it runs under testing/synctest.
package pace

import (
	"context"
	"slices"
	"sort"
	"sync"
)

// A Lane admits one holder at a time: the waiter of the lowest rank, and among equals the one that
// came first. The zero value is an empty lane.
type Lane struct {
	mu      sync.Mutex
	held    bool
	waiters []*waiter
}

type waiter struct {
	rank    int
	granted chan struct{}
	// moved is nil for a waiter that does not want to know its place.
	moved chan struct{}
}

// notifiedWaiters is how many waiters at the front are told each time their place changes. Telling
// the whole queue would take quadratic time.
const notifiedWaiters = 20

// Enter blocks until the caller holds the lane, and must be followed by Leave unless it fails.
// While it waits, queued (if not nil) is called with the number of steps ahead, the holder included.
func (l *Lane) Enter(ctx context.Context, rank int, queued func(ahead int)) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	w := l.join(rank, queued != nil)
	if w == nil {
		return nil
	}
	for told := 0; ; {
		select {
		case <-w.granted:
			return nil
		case <-w.moved:
			if ahead := l.ahead(w); ahead > 0 && ahead != told {
				told = ahead
				queued(ahead)
			}
		case <-ctx.Done():
			if !l.withdraw(w) {
				l.Leave()
			}
			return context.Cause(ctx)
		}
	}
}

// Leave passes the lane on.
func (l *Lane) Leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiters) == 0 {
		l.held = false
		return
	}
	close(l.waiters[0].granted)
	l.waiters = l.waiters[1:]
	l.notifyFront()
}

// join returns nil if the lane was free and is now the caller's.
func (l *Lane) join(rank int, wantsPlace bool) *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held {
		l.held = true
		return nil
	}
	w := &waiter{rank: rank, granted: make(chan struct{})}
	if wantsPlace {
		w.moved = make(chan struct{}, 1)
		w.moved <- struct{}{}
	}
	place := sort.Search(len(l.waiters), func(i int) bool { return l.waiters[i].rank > rank })
	l.waiters = slices.Insert(l.waiters, place, w)
	l.notifyFront()
	return w
}

// withdraw reports false if w was granted the lane meanwhile.
func (l *Lane) withdraw(w *waiter) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	place := slices.Index(l.waiters, w)
	if place < 0 {
		return false
	}
	l.waiters = slices.Delete(l.waiters, place, place+1)
	l.notifyFront()
	return true
}

func (l *Lane) ahead(w *waiter) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Index(l.waiters, w) + 1
}

func (l *Lane) notifyFront() {
	for _, w := range l.waiters[:min(len(l.waiters), notifiedWaiters)] {
		select {
		case w.moved <- struct{}{}:
		default:
		}
	}
}

// occupancy counts the holder and the waiters.
func (l *Lane) occupancy() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held {
		return 0
	}
	return len(l.waiters) + 1
}

// Lanes is a set of lanes by name. The zero value is empty.
type Lanes struct {
	mu     sync.Mutex
	byName map[string]*Lane
}

// Get returns the lane of that name, making it on first use.
func (s *Lanes) Get(name string) *Lane {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == nil {
		if s.byName == nil {
			s.byName = map[string]*Lane{}
		}
		s.byName[name] = &Lane{}
	}
	return s.byName[name]
}
