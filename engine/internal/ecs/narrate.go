package ecs

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/step"
)

// stallPatience is how long a stall must last to be a cause: most pass by themselves.
const stallPatience = 10 * time.Second

// A narrator turns service events and findings into events for the operator.
type narrator struct {
	r       step.Reader
	secrets *secrets
	changes []event.Change
	// since is the time of the last service event that was passed on, and told the ids at that time.
	since time.Time
	told  []string

	found      finding
	stall      *diagnose.Stall
	stallText  string
	stallSince time.Time
	shown      event.Cause
}

// skipEvents makes old news of a read's events.
func (n *narrator) skipEvents(live *types.Service) {
	for _, e := range live.Events {
		n.note(e)
	}
}

func (n *narrator) note(e types.ServiceEvent) {
	at := aws.ToTime(e.CreatedAt)
	if at.After(n.since) {
		n.since, n.told = at, nil
	}
	if at.Equal(n.since) {
		n.told = append(n.told, aws.ToString(e.Id))
	}
}

func (n *narrator) seeEvents(live *types.Service) {
	if live == nil {
		return
	}
	fresh := slices.DeleteFunc(slices.Clone(live.Events), func(e types.ServiceEvent) bool {
		return aws.ToTime(e.CreatedAt).Before(n.since) || slices.Contains(n.told, aws.ToString(e.Id))
	})
	slices.Reverse(fresh)
	slices.SortStableFunc(fresh, func(a, b types.ServiceEvent) int { return aws.ToTime(a.CreatedAt).Compare(aws.ToTime(b.CreatedAt)) })
	for _, e := range fresh {
		n.note(e)
		message := n.secrets.hide(aws.ToString(e.Message))
		n.r.Emit(&event.ServiceMessage{Message: message})
		switch stall, moving := diagnose.Message(aws.ToString(e.Message)); {
		case stall != nil && stall != n.stall:
			n.stall, n.stallText, n.stallSince = stall, message, time.Now()
		case moving:
			n.stall = nil
		}
	}
}

func (n *narrator) seeFinding(found finding) {
	change := diagnose.Mentioned(n.changes, found.failure, found.logs)
	if found.failure.What == n.found.failure.What {
		change = cmp.Or(change, n.shown.Change) // a later task's last lines need not mention it again
	}
	n.found = found
	n.emit(event.Cause{
		Summary: diagnose.Summary(found.failure.What, found.failure.Evidence, found.count, found.total),
		Logs:    found.logs, Advice: found.failure.Advice, Change: change,
	})
}

// tick reports a stall that has lasted, unless failed tasks tell more.
func (n *narrator) tick() {
	if n.stall != nil && n.found.total == 0 && time.Since(n.stallSince) >= stallPatience {
		n.emit(event.Cause{Summary: sentences(n.stall.What + ": " + n.stallText), Advice: n.stall.Advice})
	}
}

func (n *narrator) emit(cause event.Cause) {
	if !reflect.DeepEqual(cause, n.shown) {
		n.shown = cause
		cause.Logs = append([]string{}, cause.Logs...)
		n.r.Emit(&cause)
	}
}

// cause is the diagnosis as it goes into a verdict. It holds no log line, because journals keep it.
func (n *narrator) cause() string {
	if n.found.total == 0 && n.stall == nil {
		return ""
	}
	return sentences(n.shown.Summary, n.shown.Change)
}
