package panes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// troubles say how to show each health that is no good, and where to look next at a service.
var troubles = map[event.Health]struct {
	tone   theme.Tone
	advice string
}{
	event.HealthFailing:  {theme.Bad, "Tasks says why each one stopped, and Logs has their last lines."},
	event.HealthDown:     {theme.Bad, "Timeline has ECS's own events, and Tasks says why any stopped."},
	event.HealthDegraded: {theme.Warn, "Tasks shows those that are starting or have stopped, and Timeline has ECS's own events."},
	event.HealthUnknown:  {theme.Warn, "The counts are right, but a crash loop would go unseen. slipway doctor says what this role may read."},
}

func statusOf(row *board.Row) *event.Status { return cmp.Or(row.Status, &event.Status{}) }

// Serving returns the revision that a row's latest status or event says to serve.
func Serving(row *board.Row) string {
	if row.Watched && row.Status != nil {
		return row.Status.Serving
	}
	return row.Serving
}

func isUnwell(row *board.Row) bool {
	_, unwell := troubles[statusOf(row).Health]
	return unwell
}

// condition is the Cause of a watched step: first how it is now, and then, dated, what is over.
func condition(in Input, room int) []string {
	row, status := in.Row, statusOf(in.Row)
	lock := in.say(theme.Warn, theme.When(status.Lock != "", "Deploys are refused: "+status.Lock))
	switch {
	case row.Result == nil && row.Cause != nil && !isOfReplacedRollout(row):
		return paragraphs(attempt(in, room), lock)
	case row.Result == nil:
		return paragraphs(slices.Concat(present(in), currentState(in)), lock, earlierCause(in))
	case row.Stale != nil && row.Result.Verdict == event.Unknown: // the verdict says only that again
		return paragraphs(present(in), lock)
	case row.Result.Verdict == event.Skipped: // there is no service
		return paragraphs(present(in), lock, currentState(in))
	case causeHolds(row):
		lines := in.say(theme.Bad, row.Cause.Summary)
		return paragraphs(append(lines, evidence(in, room-len(lines))...), lock)
	}
	now := append(present(in), lock...)
	if row.Result.Verdict.OK() {
		for _, warning := range row.Result.Warnings {
			now = append(now, phrase.Warning(in.Theme, warning, in.Width)...)
		}
		return paragraphs(now, earlierCause(in))
	}
	heading := in.aside("The last deployment" + theme.When(!status.LastAt.IsZero(), ", "+in.ago(status.LastAt)) + ":")
	if row.Cause != nil && !explainsEnding(row) {
		return paragraphs(now, append(heading, currentState(in)...), earlierCause(in))
	}
	return slices.Concat(now, heading, attempt(in, room-len(now)-len(heading)))
}

// present words the latest status.
func present(in Input) []string {
	row, status := in.Row, statusOf(in.Row)
	if trouble, unwell := troubles[status.Health]; unwell {
		hasService := isWatchedService(row) && status.Desired > 0
		return append(in.say(trouble.tone, cmp.Or(status.Cause, phrase.Words(status.Health))), in.aside(theme.When(hasService, trouble.advice))...)
	}
	counts := fmt.Sprintf("%d of %d tasks", status.Running, status.Desired)
	switch {
	case status.Health != event.HealthHealthy:
		return in.say(theme.Normal, status.Cause)
	case !isWatchedService(row):
		return nil
	case row.Stale != nil:
		return in.aside("When last read it was healthy, with " + counts + ".")
	}
	return in.say(theme.Good, "It is healthy now, with "+counts+".")
}

// causeHolds reports whether the row's cause is the watch's own, which it keeps only while tasks fail.
func causeHolds(row *board.Row) bool { return row.Cause != nil && row.Cause.Try == 0 }

func explainsEnding(row *board.Row) bool {
	return strings.Contains(phrase.Outcome(row.Result), row.Cause.Summary)
}

// isOfReplacedRollout reports whether somebody has started another deployment since the row's cause.
func isOfReplacedRollout(row *board.Row) bool {
	if causeHolds(row) {
		return false
	}
	for _, e := range slices.Backward(row.History) {
		if then, ok := e.(*event.Rollout); ok && !then.Time.After(row.Cause.Time) {
			return row.Rollback == nil && row.Rollout != nil && then.Try == row.Rollout.Try && then.To != row.Rollout.To
		}
	}
	return false
}

func earlierCause(in Input) []string {
	if in.Row.Cause == nil {
		return nil
	}
	return in.aside("Earlier, " + in.ago(in.Row.Cause.Time) + ": " + in.Row.Cause.Summary)
}
