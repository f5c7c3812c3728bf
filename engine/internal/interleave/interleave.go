// Package interleave lets the steps of a run print their lines in one order of time, each from its
// own goroutine. They work in rounds, and a member prints a line once no other can still have an
// earlier one in that round.
package interleave

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// startGrace is how long a member that has joined and not started holds up the others. All start
// together, unless one was aborted meanwhile or waits for its place in the run.
const startGrace = 5 * time.Second

// A Group is the steps whose lines are merged.
type Group struct {
	mu      sync.Mutex
	members []*Member
	// moved is closed, and replaced, when a member moves on.
	moved chan struct{}
	// surplus is how many of the counted lines are still to be dropped.
	surplus int
	// round is the latest that any member has begun, at began.
	round int
	began time.Time
}

// NewGroup returns a group that prints only the last of the lines that its members Count.
func NewGroup(last int) *Group { return &Group{moved: make(chan struct{}), surplus: -last} }

// A Member is one step. It belongs to one goroutine.
type Member struct {
	group   *Group
	started time.Time
	// The member has no line left from before round and next.
	round int
	next  time.Time
}

// Join adds a member. All must join before the first starts.
func (g *Group) Join() *Member {
	g.mu.Lock()
	defer g.mu.Unlock()
	m := &Member{group: g, round: g.round}
	g.members = append(g.members, m)
	return m
}

// move changes a member, and wakes those who wait for it.
func (g *Group) move(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	close(g.moved)
	g.moved = make(chan struct{})
}

// BeginRound returns how long ago the first member began the round that this one is in.
func (m *Member) BeginRound() time.Duration {
	g := m.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if m.started.IsZero() {
		m.started = time.Now()
	}
	if m.round > g.round || g.began.IsZero() {
		g.round, g.began = m.round, time.Now()
	}
	return time.Since(g.began)
}

// EndRound says that the member has no more lines in this round.
func (m *Member) EndRound() { m.group.move(func() { m.round, m.next = m.round+1, time.Time{} }) }

// Leave lets the others go on without the member.
func (m *Member) Leave() {
	g := m.group
	g.move(func() { g.members = slices.DeleteFunc(g.members, func(other *Member) bool { return other == m }) })
}

// Count announces, before the member's first Turn, lines that count towards the group's last.
func (m *Member) Count(lines int) { m.group.move(func() { m.group.surplus += lines }) }

// Turn waits until a line of this time is the earliest that any member has, and reports whether it
// is to be printed. The turn lasts until the member's next call.
func (m *Member) Turn(ctx context.Context, at time.Time) (bool, error) {
	g := m.group
	g.move(func() { m.next = at })
	for {
		g.mu.Lock()
		ahead, moved := slices.ContainsFunc(g.members, m.waitsFor), g.moved
		dropped := !ahead && g.surplus > 0
		if dropped {
			g.surplus--
		}
		g.mu.Unlock()
		if !ahead {
			return !dropped, nil
		}
		select {
		case <-moved:
		case <-time.After(startGrace):
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// waitsFor reports whether another member may have an earlier line. Of two lines of one time, that
// of the member which joined first is the earlier.
func (m *Member) waitsFor(other *Member) bool {
	if other.started.IsZero() {
		return time.Since(m.started) < startGrace
	}
	if order := cmp.Or(cmp.Compare(other.round, m.round), other.next.Compare(m.next)); order != 0 {
		return order < 0
	}
	return slices.Index(m.group.members, other) < slices.Index(m.group.members, m)
}
