package printer

import (
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/theme"
)

func TestReportsFitATerminalWithEveryWordWhole(t *testing.T) {
	at := time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)
	for _, name := range []string{"geo", "payments-reconciliation-worker"} {
		head := event.Header{Step: "service/" + name, Time: at}
		images := event.Images{name: "123456789012.dkr.ecr.us-east-1.amazonaws.com/shop/" + name + ":v101", "agent": "agent:7"}
		for verb, c := range map[event.Verb]struct {
			events []event.Event
			words  []string
		}{
			event.VerbStatus: {[]event.Event{
				&event.Cause{Header: head, Summary: "Container app exited with code 1 in 9 tasks in the last 10 minutes.", Logs: []string{"FATAL: no redis"}},
				&event.Status{
					Header: head, State: "steady", Health: event.HealthFailing, Serving: name + ":41", Images: &images, Main: name,
					Desired: 4, Running: 4, Last: event.Succeeded, LastAt: at.Add(-90 * time.Minute),
				},
			}, []string{head.Step, "failing", "4/4", "1h30m ago", "exited", "| FATAL: no redis"}},
			event.VerbDeployments: {[]event.Event{&event.Deployment{
				Header: head, Revision: name + ":41", Images: images, Main: name, Outcome: "rolled_back", Started: at, Finished: new(at.Add(95 * time.Second)),
				RegisteredBy: "arn:aws:sts::123456789012:assumed-role/deploy/alice", Message: "fix the cart",
				Changes: []event.Change{{Path: "cpu", From: new("256"), To: new("512")}},
			}}, []string{"1m35s", "rolled back", `registered by deploy/alice: "fix the cart"`, "256 -> 512"}},
		} {
			var out, page strings.Builder
			b := &board.Board{Verb: verb}
			for _, e := range c.events {
				b.Apply(e)
			}
			(&Plain{Out: NewWriter(&out), Board: b, Width: 80}).Summary()
			for line := range strings.SplitSeq(out.String(), "\n") {
				if theme.Width(line) > 80 {
					t.Errorf("%s is too wide:\n%s", verb, &out)
				}
			}
			for _, word := range append(c.words, name+":41", " "+name+":v101 +1") {
				if !strings.Contains(out.String(), word) {
					t.Errorf("%s lacks %q:\n%s", verb, word, &out)
				}
			}
			if Markdown(NewWriter(&page), b, false); !strings.Contains(page.String(), "| "+name+":v101 +1 |") {
				t.Errorf("the summary of %s lacks the image:\n%s", verb, &page)
			}
			t.Logf("\n%s\n%s", &out, &page)
		}
	}
}

func TestStatusGivesAClustersLockOnce(t *testing.T) {
	const frozen = "cluster prod is locked until it is unlocked: holidays"
	b := &board.Board{Verb: event.VerbStatus}
	b.Apply(&event.Status{Header: event.Header{Step: "service/api"}, Lock: frozen, ClusterLock: frozen})
	b.Apply(&event.Status{Header: event.Header{Step: "service/web"}, Lock: "locked: incident; " + frozen, ClusterLock: frozen})
	var out strings.Builder
	(&Plain{Out: NewWriter(&out), Board: b, Width: 80}).Summary()
	if want := "\n\nservice/web: locked: incident\n" + frozen + "\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("want the end %q:\n%s", want, &out)
	}
}
