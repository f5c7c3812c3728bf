package board

import (
	"cmp"

	"github.com/slipway/slipway/engine/event"
)

// trouble is what one source has said is wrong with a step. A watched step has two: its try, which
// follows one deployment, and the watch, which reports on it whatever the tries do.
type trouble struct {
	cause *event.Cause
	stale *event.Staleness
}

// observeAtRest takes an event of no try. A status is never news, and a cause only when the step begins
// to fail: they change all day, and would crowd out the rest of its history.
func (r *Row) observeAtRest(e event.Event) (news bool) {
	switch e := e.(type) {
	case *event.Status:
		if r.Status = e; e.Health != event.HealthFailing {
			r.rest.cause = nil
		}
		return false
	case *event.Cause:
		news, r.rest.cause = r.rest.cause == nil, e
		return news
	case *event.Staleness:
		return r.observeStaleness(&r.rest, e)
	}
	return r.observe(e)
}

func (r *Row) observeStaleness(source *trouble, e *event.Staleness) (news bool) {
	switch {
	case !e.Stale:
		source.stale = nil
	case source.stale == nil:
		source.stale = e
	default: // it has been stale since the first reason
		source.stale = &event.Staleness{Header: source.stale.Header, Stale: true, Detail: e.Detail}
	}
	return (r.Stale == nil) != (cmp.Or(r.rest.stale, r.own.stale) == nil)
}

// showTrouble sets Cause and Stale. A try knows what its deployment changed, so its cause is the better
// one until it has ended.
func (r *Row) showTrouble() {
	r.Cause, r.Stale = cmp.Or(r.rest.cause, r.own.cause), cmp.Or(r.rest.stale, r.own.stale)
	if r.Result == nil {
		r.Cause = cmp.Or(r.own.cause, r.rest.cause)
	}
}
