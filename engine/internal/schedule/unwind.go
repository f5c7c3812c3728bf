package schedule

// An unwindStage is how far a rollback of the whole run has come.
type unwindStage int

const (
	unwindNone    unwindStage = iota
	unwindDue                 // once what is in flight has settled
	unwindRunning             // through the graph backwards
	unwindOver
	unwindForbidden // the run is detaching
)

// RolledBack reports whether the whole run was rolled back, and not retried since.
func (s *Schedule) RolledBack() bool { return s.unwinding == unwindOver }

// RollingBack reports whether a rollback of the whole run is due or under way.
func (s *Schedule) RollingBack() bool {
	return s.unwinding == unwindDue || s.unwinding == unwindRunning
}

// HaltCause says why the run starts nothing new. It is empty while it does.
func (s *Schedule) HaltCause() string { return s.halted }

func (s *Schedule) beginUnwind() {
	s.unwinding = unwindRunning
	var leaves []*node
	for _, n := range s.nodes {
		n.leftToUnwind = len(n.dependants)
		if n.leftToUnwind == 0 {
			leaves = append(leaves, n)
		}
	}
	s.unwind(leaves)
}

// unwound goes on to the needs of a step whose undo has settled, well or badly.
func (s *Schedule) unwound(n *node) {
	n.unwinding = false
	s.unwind(n.release(nil))
}

// unwind undoes nodes whose dependants are all unwound, passing through those with nothing to undo.
func (s *Schedule) unwind(next []*node) {
	for ; len(next) > 0; next = next[1:] {
		if n := next[0]; n.undoable {
			n.undoable, n.unwinding = false, true
			s.start(n, Undo{n.index, ByPolicy})
		} else {
			next = n.release(next)
		}
	}
	if s.running == 0 {
		s.unwinding = unwindOver
	}
}

// release appends the needs of n that no longer wait for any dependant.
func (n *node) release(free []*node) []*node {
	for _, need := range n.needs {
		if need.leftToUnwind--; need.leftToUnwind == 0 {
			free = append(free, need)
		}
	}
	return free
}
