package home

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/runview"
	"github.com/slipway/slipway/ui/internal/screen"
)

// rows are the entries of one place, in their order, and those of them that pass the filter.
type rows struct {
	all    []*entry
	byID   map[string]*entry
	list   screen.List[*entry]
	filter *screen.Filter
	order  int
	// held says that the operator has pressed a key, after which no row moves by itself.
	held bool
	// watch is the one that the entries are of, and adopted how many of its rows have one.
	watch   *feed.Feed
	adopted int
	// line and height are where the rows were last drawn.
	line, height int
}

// orders are the ways to sort, which o goes through.
var orders = []struct {
	name    string
	compare func(a, b *entry) int
}{
	{"trouble first", func(a, b *entry) int { return cmp.Or(cmp.Compare(sortRank(a), sortRank(b)), byPlace(a, b)) }},
	{"name", func(a, b *entry) int { return strings.Compare(a.id, b.id) }},
	{"latest deployment", func(a, b *entry) int { return cmp.Or(deployedAt(b).Compare(deployedAt(a)), byPlace(a, b)) }},
}

// sortRank keeps the rows that are well from changing places with those that have yet to load.
func sortRank(e *entry) condition { return min(e.condition(), loading) }

func byPlace(a, b *entry) int {
	index := func(e *entry) int { return cmp.Or(e.watched.Row, &board.Row{}).Index }
	return index(a) - index(b)
}

func deployedAt(e *entry) time.Time { return cmp.Or(e.status(), &event.Status{}).DeployedAt }

func newRows(console screen.Console) *rows {
	r := &rows{byID: map[string]*entry{}}
	r.filter = screen.NewFilter(console, func() { r.show(nil) }, r.list.Move)
	return r
}

func (r *rows) hold() { r.held = r.held || len(r.all) > 0 }

// refresh catches up with the watch, which may be nil, and with the runs, which are oldest first.
func (r *rows) refresh(watch *feed.Feed, runs []*run) {
	r.adoptWatched(watch)
	r.adoptRuns(runs)
	r.keepCursorNear()
	if !r.held {
		slices.SortStableFunc(r.all, orders[r.order].compare)
		r.list.Cursor = nil
	}
	r.show(r.list.Cursor)
}

// keepCursorNear moves a cursor whose entry has gone to the next one, and not to the top. Below a run's
// own line, such as a migration's, is the service that it was for.
func (r *rows) keepCursorNear() {
	remains := func(e *entry) bool { return r.byID[e.id] == e }
	if cursor := r.list.Cursor; cursor != nil && !remains(cursor) {
		r.list.Seek(+1, remains)
	}
}

func (r *rows) adoptWatched(watch *feed.Feed) {
	if watch != r.watch {
		r.watch, r.adopted = watch, 0
		for _, e := range r.all {
			e.watched = runview.Step{}
		}
	}
	if watch == nil {
		return
	}
	for _, row := range watch.Board.Rows[r.adopted:] {
		r.ensure(row.ID, len(r.all)).watched = runview.Step{Feed: watch, Row: row}
	}
	r.adopted = len(watch.Board.Rows)
}

// ensure returns the entry of a step, which it puts at a position if there is none.
func (r *rows) ensure(id string, position int) *entry {
	if r.byID[id] == nil {
		r.byID[id] = &entry{id: id}
		r.all = slices.Insert(r.all, position, r.byID[id])
	}
	return r.byID[id]
}

func (r *rows) adoptRuns(runs []*run) {
	for _, e := range r.all {
		if e.own != nil && e.own.Result != nil && e.own.Result.Verdict.OK() {
			e.lately = e.own.Result
		}
		e.run, e.own = nil, nil
	}
	for _, started := range runs {
		for _, row := range started.Board.Rows {
			if started.shows(row) {
				r.ensure(row.ID, r.firstOf(started)).take(started, row)
			}
		}
	}
	r.all = slices.DeleteFunc(r.all, func(e *entry) bool {
		gone := e.watched.Row == nil && e.own == nil
		if gone {
			delete(r.byID, e.id)
		}
		return gone
	})
}

// firstOf returns the position of the highest entry among a run's steps, above which its others go.
func (r *rows) firstOf(started *run) int {
	if at := slices.IndexFunc(r.all, func(e *entry) bool { return started.Board.Row(e.id) != nil }); at >= 0 {
		return at
	}
	return len(r.all)
}

// take lets a run speak for the entry, unless an earlier one has more need to. A bad ending gives way
// for good to whatever is deployed after it.
func (e *entry) take(started *run, row *board.Row) {
	const ownRolloutSeenLate = time.Minute
	if watched := e.watched.Row; row.Result != nil && watched != nil && watched.Rollout != nil {
		started.dismissed[e.id] = watched.Began.Sub(row.Result.Time) > ownRolloutSeenLate
	}
	if e.own != nil && started.outdates(e.run, e.own) {
		e.run.dismissed[e.id] = true
	}
	if e.own == nil || claim(row) >= claim(e.own) {
		e.run, e.own = started, row
	}
}

// claim ranks the rows that several runs have for one step. Each is shown once those above it are done.
func claim(row *board.Row) int {
	switch row.Class() {
	case board.Held:
		return 3
	case board.Waiting:
		return 1
	case board.Bad:
		return 0
	}
	return 2
}

// show lists the entries that pass the filter, and one that stays though it may not.
func (r *rows) show(kept *entry) {
	shown := slices.Clone(r.all)
	if r.filter.Active() {
		shown = slices.DeleteFunc(shown, func(e *entry) bool { return e != kept && !r.filter.Matches(e.words(), e.needsAttention()) })
	}
	r.list.Set(shown)
}

// sortByNext returns the name of the order.
func (r *rows) sortByNext() string {
	r.order = (r.order + 1) % len(orders)
	slices.SortStableFunc(r.all, orders[r.order].compare)
	return orders[r.order].name
}

// inView returns the ids of the watched steps on the screen, the cursor's first.
func (r *rows) inView() []string {
	var ids []string
	for _, e := range r.list.Window(r.line, r.height) {
		if e.watched.Row == nil {
			continue
		}
		if ids = append(ids, e.id); e == r.list.Cursor {
			ids[0], ids[len(ids)-1] = e.id, ids[0]
		}
	}
	return ids
}

// marked includes those that the filter hides.
func (r *rows) marked() []*entry {
	return slices.DeleteFunc(slices.Clone(r.all), func(e *entry) bool { return !e.marked })
}

func (r *rows) unmark() {
	for _, e := range r.all {
		e.marked = false
	}
}

func (r *rows) count() (counts [conditionCount]int) {
	for _, e := range r.all {
		counts[e.condition()]++
	}
	return counts
}
