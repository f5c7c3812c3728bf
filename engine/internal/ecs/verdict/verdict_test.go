package verdict

import (
	"fmt"
	"testing"

	"github.com/slipway/slipway/engine/event"
)

const earlier, ours, theirs = "web:1", "web:2", "web:3"

var reads = map[string]Read{
	"settled on ours":               {Exists: true, Target: ours, Settled: true, Serving: ours},
	"settled on ours, old draining": {Exists: true, Target: ours, Settled: true, Serving: earlier},
	"settled on ours, no task":      {Exists: true, Target: ours, Settled: true},
	"rolling to ours":               {Exists: true, Target: ours, Serving: earlier},
	"settled on the earlier":        {Exists: true, Target: earlier, Settled: true, Serving: earlier},
	"settled on the earlier, down":  {Exists: true, Target: earlier, Settled: true, Down: true},
	"rolling to the earlier":        {Exists: true, Target: earlier, Serving: ours},
	"theirs begun over ours":        {Exists: true, Target: theirs, Serving: ours, Replaced: true},
	"theirs begun over the earlier": {Exists: true, Target: theirs, Serving: earlier, Replaced: true},
	"settled on theirs":             {Exists: true, Target: theirs, Settled: true, Serving: theirs, Replaced: true},
	"deleted":                       {},
}

func TestAVerdictThatClaimsAStateNeedsTheReadToShowIt(t *testing.T) {
	type byRead map[string]event.Verdict
	restored := func(as event.Verdict) byRead {
		return byRead{
			"settled on ours":               event.Unknown,
			"settled on ours, old draining": event.Unknown,
			"settled on ours, no task":      event.Unknown,
			"rolling to ours":               event.Unknown,
			"settled on the earlier":        as,
			"rolling to the earlier":        event.Unknown,
			"theirs begun over ours":        event.Superseded,
			"theirs begun over the earlier": as,
			"settled on theirs":             event.Superseded,
			"deleted":                       event.Failed,
		}
	}
	for _, c := range []struct {
		ending Ending
		want   byRead
	}{
		{Ending{Outcome: Completed, Revision: ours}, byRead{
			"settled on ours":               event.Succeeded,
			"settled on ours, old draining": event.Succeeded,
			"settled on ours, no task":      event.Succeeded,
			"rolling to ours":               event.Unknown,
			"settled on the earlier":        event.Unknown,
			"rolling to the earlier":        event.Unknown,
			"theirs begun over ours":        event.Succeeded,
			"theirs begun over the earlier": event.Superseded,
			"settled on theirs":             event.Superseded,
			"deleted":                       event.Failed,
		}},
		{Ending{Outcome: RolledBack, Revision: earlier}, byRead{
			"settled on ours":               event.Unknown,
			"settled on ours, no task":      event.Unknown,
			"rolling to ours":               event.Unknown,
			"settled on the earlier":        event.RolledBack,
			"rolling to the earlier":        event.Unknown,
			"theirs begun over ours":        event.Failed,
			"theirs begun over the earlier": event.RolledBack,
			"settled on theirs":             event.Failed,
			"deleted":                       event.Failed,
		}},
		{Ending{Outcome: RolledBack}, byRead{"settled on the earlier": event.RolledBack, "settled on theirs": event.Failed, "deleted": event.Failed}},
		{Ending{Outcome: Completed}, byRead{"settled on the earlier": event.Succeeded, "rolling to ours": event.Succeeded, "deleted": event.Failed}},
		{Ending{Outcome: NotNeeded}, byRead{"settled on ours": event.Unchanged, "deleted": event.Failed}},
		{Ending{Outcome: NotNeeded, Revision: ours}, byRead{"settled on ours": event.Unchanged, "settled on theirs": event.Superseded}},
		{Ending{Outcome: Completed, Restoring: event.RolledBack, Revision: earlier}, restored(event.RolledBack)},
		{Ending{Outcome: Completed, Restoring: event.Aborted, Revision: earlier}, restored(event.Aborted)},
		{Ending{Outcome: NotNeeded, Restoring: event.RolledBack, Revision: earlier}, restored(event.RolledBack)},
		{Ending{Outcome: NotNeeded, Restoring: event.Aborted, Revision: earlier}, restored(event.Aborted)},
		{Ending{Outcome: NotNeeded, Restoring: event.RolledBack, Revision: earlier}, byRead{"settled on the earlier, down": event.Failed}},
		{Ending{Outcome: NotNeeded, Restoring: event.Aborted, Revision: earlier}, byRead{"settled on the earlier, down": event.Aborted}},
	} {
		for name, want := range c.want {
			t.Run(fmt.Sprintf("%+v/%s", c.ending, name), func(t *testing.T) {
				got, objection := Of(c.ending, reads[name])
				if overruled := want != byEnding(c.ending); got != want || overruled != (objection != "") {
					t.Errorf("%s (%q), want %s", got, objection, want)
				}
			})
		}
	}
}

func TestAnyOtherVerdictHoldsWhateverIsRead(t *testing.T) {
	// The columns are the step's own change, the way back after a failure, and the way back after an abort.
	restoring := []event.Verdict{"", event.RolledBack, event.Aborted}
	for outcome, want := range map[Outcome][]event.Verdict{
		Unconfirmed:    {event.Unknown, event.Unknown, event.Unknown},
		Failed:         {event.Failed, event.Failed, event.Failed},
		FailedReplaced: {event.Failed, event.Failed, event.Aborted},
		Superseded:     {event.Superseded, event.Superseded, event.Superseded},
		NoWayBack:      {event.Failed, event.Failed, event.Aborted},
		RolledBack:     {"", event.Failed, event.Failed},
	} {
		for column, verdict := range want {
			for name, read := range reads {
				ending := Ending{Outcome: outcome, Restoring: restoring[column], Revision: ours}
				if got, objection := Of(ending, read); verdict != "" && (got != verdict || objection != "") {
					t.Errorf("%+v, %s: %s (%q), want %s", ending, name, got, objection, verdict)
				}
			}
		}
	}
}
