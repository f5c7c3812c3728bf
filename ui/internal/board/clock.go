package board

import "time"

// A Clock tells the run's time between events. It follows the events and not this machine, so
// durations are right for a run that is replayed or that comes from elsewhere. It never goes back.
type Clock struct{ run, wall time.Time }

// Read returns the run's time, given this machine's.
func (c *Clock) Read(b *Board, wall time.Time) time.Time {
	if c.wall.IsZero() || b.Now.After(c.run.Add(wall.Sub(c.wall))) {
		c.run, c.wall = b.Now, wall
	}
	return c.run.Add(wall.Sub(c.wall))
}
