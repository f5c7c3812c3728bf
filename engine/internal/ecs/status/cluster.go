package status

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/panics"
)

const (
	// tick is how often a cluster sees what is due.
	tick = 2 * time.Second
	// outagePeriod is how often one call is made while none works.
	outagePeriod = 2 * tick
	// longestRetry bounds the wait of a row whose reads fail while others work.
	longestRetry = 16 * time.Second
)

// A pass is one of the ways in which rows are put into batches. A batch keeps its rows from one tick to
// the next, so that its reply stays the same while they do.
type pass int

const (
	inViewPass pass = iota
	busyPass        // rows out of view that have changed lately
	wholePass
	passCount
)

// paces say how often each pass reads a row, and how many calls it may make in a tick. Beyond 60 rows
// in view, and 450 in all, the periods stretch.
var paces = [passCount]struct {
	period time.Duration
	calls  int
}{
	inViewPass: {tick, 6},
	busyPass:   {2 * tick, 1},
	wholePass:  {28 * time.Second, 3},
}

// A cluster reads its rows' services together.
type cluster struct {
	// scope is that of any of its steps.
	scope *scope.Scope
	grown chan struct{}

	mu   sync.Mutex
	rows []*Row
}

func (c *cluster) add(row *Row) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rows = append(slices.Clip(c.rows), row)
	signal(c.grown)
}

func (c *cluster) remove(row *Row) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rows = slices.DeleteFunc(slices.Clone(c.rows), func(other *Row) bool { return other == row })
}

// current returns a list that nothing changes.
func (c *cluster) current() []*Row {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rows
}

// A batch is the rows of one call.
type batch struct {
	pass pass
	rows []*Row
	// due is when the first of them should be read.
	due time.Time
}

func (c *cluster) keepPolling(ctx context.Context) {
	var outage error
	for period := tick; c.scope.Session.NextPoll(ctx, period) == nil; {
		now := time.Now()
		if outage != nil {
			outage = c.probe(ctx, now)
		} else {
			outage = c.poll(ctx, now, c.dueBatches(now))
		}
		if period = tick; outage != nil {
			period = outagePeriod
		}
		for _, row := range c.current() {
			row.lookIfDue(now)
		}
	}
}

// probe makes one call in an outage. If that fails too, its fault stands for every row.
func (c *cluster) probe(ctx context.Context, now time.Time) (outage error) {
	rows := c.current()
	if len(rows) == 0 {
		return nil
	}
	// A different row each time, in case the fault is one service's.
	at := int(now.Unix()/int64(outagePeriod.Seconds())) % len(rows)
	outage = c.poll(ctx, now, []batch{{pass: busyPass, rows: rows[at : at+1]}})
	for _, row := range rows {
		switch {
		case outage == nil:
			row.retrySoon()
		case ctx.Err() == nil:
			row.seeFailure(now, outage)
		}
	}
	return outage
}

// poll reads the batches. If all fail in a way that is not about their services, it returns why.
func (c *cluster) poll(ctx context.Context, now time.Time, batches []batch) (outage error) {
	faults := make([]error, len(batches))
	var reads sync.WaitGroup
	for i, b := range batches {
		reads.Go(func() {
			if faults[i] = c.tryToRead(ctx, now, b); awsapi.Denied(faults[i]) && len(b.rows) > 1 {
				c.readSingly(ctx, now, b)
			}
		})
	}
	reads.Wait()
	if len(faults) == 0 || slices.ContainsFunc(faults, func(err error) bool { return err == nil || awsapi.Denied(err) }) {
		return nil
	}
	return faults[0]
}

// tryToRead has the rows see a failure too.
func (c *cluster) tryToRead(ctx context.Context, now time.Time, b batch) error {
	err := panics.Catch(func() error { return c.read(ctx, now, b) })
	if err != nil && ctx.Err() == nil {
		for _, row := range b.rows {
			row.seeFailure(now, err)
			if awsapi.Denied(err) && len(b.rows) == 1 {
				row.setDenied(now)
			}
		}
	}
	return err
}

// readSingly finds which services a denial is about, since IAM refuses a whole call for one of them.
// Of those that are known to be denied it tries only the one that has waited longest.
func (c *cluster) readSingly(ctx context.Context, now time.Time, b batch) {
	rows, denied := splitDenied(b.rows)
	if len(denied) > 0 {
		rows = append(rows, slices.MinFunc(denied, func(a, b *Row) int { return a.lastDenied().Compare(b.lastDenied()) }))
	}
	for _, row := range rows {
		_ = c.tryToRead(ctx, now, batch{pass: b.pass, rows: []*Row{row}}) // the row has seen it
	}
}

func splitDenied(rows []*Row) (others, denied []*Row) {
	for _, row := range rows {
		if row.lastDenied().IsZero() {
			others = append(others, row)
		} else {
			denied = append(denied, row)
		}
	}
	return others, denied
}

// chunk puts no row into a call with one that is denied, unless it is denied too.
func chunk(rows []*Row) [][]*Row {
	others, denied := splitDenied(rows)
	return slices.AppendSeq(slices.Collect(slices.Chunk(others, awsapi.ServicesPerCall)), slices.Chunk(denied, awsapi.ServicesPerCall))
}

func (c *cluster) read(ctx context.Context, now time.Time, b batch) error {
	names, digests := make([]string, len(b.rows)), make([]awsapi.Digest, len(b.rows))
	for i, row := range b.rows {
		row.mu.Lock()
		names[i], digests[i] = row.scope.Spec.Name, row.digests[b.pass]
		row.mu.Unlock()
	}
	var known awsapi.Digest
	if digests = slices.Compact(digests); len(digests) == 1 {
		known = digests[0]
	}
	slices.Sort(names)
	found, digest, err := c.scope.Session.PollServices(ctx, c.scope.Cluster(), slices.Compact(names), known)
	if err != nil {
		return err
	}
	for _, row := range b.rows {
		row.seePolled(b, now, found, digest)
	}
	return nil
}

func (c *cluster) dueBatches(now time.Time) (due []batch) {
	var members [passCount][]*Row
	members[wholePass] = c.current()
	for _, row := range members[wholePass] {
		row.mu.Lock()
		switch {
		case row.watch.InView(row.id):
			members[inViewPass] = append(members[inViewPass], row)
		case row.busy():
			members[busyPass] = append(members[busyPass], row)
		}
		row.mu.Unlock()
	}
	taken := map[*Row]bool{}
	for p := range passCount {
		var batches []batch
		for _, rows := range chunk(members[p]) {
			b := batch{pass: p, rows: rows, due: now.Add(time.Hour)}
			for _, row := range rows {
				if at := row.nextPoll(paces[p].period); !taken[row] && at.Before(b.due) {
					b.due = at
				}
			}
			if b.due.Before(now.Add(tick / 2)) {
				batches = append(batches, b)
			}
		}
		slices.SortStableFunc(batches, func(a, b batch) int { return a.due.Compare(b.due) })
		for _, b := range batches[:min(len(batches), paces[p].calls)] {
			due = append(due, b)
			for _, row := range b.rows {
				taken[row] = true
			}
		}
	}
	return due
}

func (r *Row) nextPoll(period time.Duration) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failures > 0 {
		period = min(tick<<min(r.failures-1, 8), longestRetry)
	}
	return r.polledAt.Add(period)
}

func (r *Row) setDenied(at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deniedAt = at
}

func (r *Row) lastDenied() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.deniedAt
}

func (r *Row) retrySoon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failures = min(r.failures, 1)
}

func passes(err error) bool { return errors.As(err, new(*cloud.Retry)) }

func explain(err error) string {
	if retry, ok := errors.AsType[*cloud.Retry](err); ok {
		return retry.Detail
	}
	return strings.ReplaceAll(err.Error(), "\n", "; ")
}
