package ui_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui"
)

// printed is all that one call of Show wrote and returned.
type printed struct {
	out, errOut, events, summary strings.Builder
	code                         int
	err                          error
}

func show(run ui.Run, opts ui.Options) *printed {
	p := &printed{}
	if opts.Out == nil {
		opts.Out = &p.out
	}
	opts.Err, opts.Events, opts.Summary, opts.Environ = &p.errOut, &p.events, &p.summary, []string{}
	p.code, p.err = ui.Show(context.Background(), run, opts)
	return p
}

// showAside shows a script that the test goes on to send.
func showAside(run ui.Run, opts ui.Options) <-chan *printed {
	done := make(chan *printed, 1)
	go func() { done <- show(run, opts) }()
	return done
}

func mustHold(t *testing.T, name, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%s", name, want, text)
		}
	}
}

func mustEqual[T any](t *testing.T, name string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

var formats = []ui.Format{ui.Plain, ui.JSON, ui.Console}

func eachFormat(t *testing.T, test func(*testing.T, ui.Format)) {
	for _, format := range formats {
		t.Run(string(format), func(t *testing.T) { test(t, format) })
	}
}

func TestEveryOutputTellsTheWholeOutcome(t *testing.T) {
	eachFormat(t, func(t *testing.T, format ui.Format) {
		p := show(replay(shopRun()...), ui.Options{Format: format})
		if p.code != event.ExitRolledBack || p.err != nil {
			t.Fatalf("Show returned %d, %v", p.code, p.err)
		}
		for name, text := range map[string]string{"Out": p.out.String(), "Events": p.events.String(), "Summary": p.summary.String()} {
			mustHold(t, name, text, "service/web", "rolled", "shop:41", "the circuit breaker tripped", "FATAL: no database",
				"Check the environment.", "no task ran", "alarms cannot be read", "nsg/edge keeps its new rule", "slipway resume r1")
		}
	})
}

func TestPlainLines(t *testing.T) {
	mustEqual(t, "Out", show(replay(shopRun()...), ui.Options{}).out.String(), `09:30:00  slipway deploy shop, 4 steps, run r1

AWS    account 123456789012, region us-east-1, cluster prod
Azure  subscription 0b1f6471-1bf0-4dda-aec3-111122223333, resource group net

+ nsg/edge  1 rule
    + rules.https  100 inbound allow tcp 443
    note: keeps 2 rules of others

~ service/api  new revision of shop
    ~ app.image                     shop/app:v1 -> shop/app:v2
    - app.environment.DATABASE_URL  (hidden)

~ service/web  new revision of shop
    ! warning: the circuit breaker is off
    ~ app.image                     shop/app:v1 -> shop/app:v2
    - app.environment.DATABASE_URL  (hidden)
    after service/api

= service/mail  no changes

Plan: 1 to create, 2 to update, 1 unchanged. 1 warning.

09:30:07  nsg/edge      state          nsg edge is Updating
09:30:08  nsg/edge      state          nsg edge is Succeeded
09:30:09  nsg/edge      succeeded      1 rule in 1 write
09:30:11  service/api   backing off    family busy: somebody else is registering shop, attempt 2 in 0.8s
09:30:12  service/api   registered     shop:43
09:30:13  service/api   succeeded      serving shop:43
09:30:15  service/web   rolling out
09:30:16  service/web   tasks          shop:41 -> shop:44, 0/2 running, 3/3 failed
09:30:18  service/web   cause          Container app exited with code 1.
09:30:18  service/web                  | FATAL: no database
09:30:18  service/web                  This revision removes DATABASE_URL.
09:30:18  service/web                  Check the environment.
09:30:19  service/web   rolling back   to shop:41
09:30:20                note           alarms cannot be read
09:30:21  service/web   rolled back    serving shop:41, the circuit breaker tripped
09:30:22  service/mail  skipped        serving mail:7, it needs service/web

STEP          VERDICT      SERVING  TIME  DETAIL
nsg/edge      succeeded             3s    1 rule in 1 write
service/api   succeeded    shop:43  3s
service/web   rolled back  shop:41  7s    the circuit breaker tripped
service/mail  skipped      mail:7         it needs service/web

service/web: Container app exited with code 1.
  | FATAL: no database
  This revision removes DATABASE_URL.
  Check the environment.

Warnings:
  service/api: no task ran

Notes:
  alarms cannot be read

Not undone:
  nsg/edge keeps its new rule

1 rolled back, 1 skipped, 2 succeeded in 23s. Exit code 3 (a step rolled back).
To continue: slipway resume r1
`)
}

func TestMarkdownSummary(t *testing.T) {
	mustEqual(t, "Summary", show(replay(shopRun()...), ui.Options{}).summary.String(), strings.ReplaceAll(`## slipway deploy shop

**1 rolled back, 1 skipped, 2 succeeded in 23s. Exit code 3 (a step rolled back).**

- AWS account 123456789012, region us-east-1, cluster prod
- Azure subscription 0b1f6471-1bf0-4dda-aec3-111122223333, resource group net

| Step | Verdict | Serving | Time | Detail |
| --- | --- | --- | --- | --- |
| nsg/edge | succeeded |  | 3s | 1 rule in 1 write |
| service/api | succeeded | shop:43 | 3s |  |
| service/web | rolled back | shop:41 | 7s | the circuit breaker tripped |
| service/mail | skipped | mail:7 |  | it needs service/web |

### service/web

Container app exited with code 1.

'''text
FATAL: no database
'''

This revision removes DATABASE\_URL.

Check the environment.

### Warnings

- service/api: no task ran

### Notes

- alarms cannot be read

### Not undone

- nsg/edge keeps its new rule

### To continue

'''sh
slipway resume r1
'''

`, "'", "`"))
}

func TestJSONIsOneObjectForEachEventAndNothingElse(t *testing.T) {
	events := shopRun()
	p := show(replay(events...), ui.Options{Format: ui.JSON})
	lines := slices.Collect(strings.Lines(p.out.String()))
	mustEqual(t, "lines", len(lines), len(events))
	for _, line := range lines {
		var fields map[string]any
		if err := json.Unmarshal([]byte(line), &fields); err != nil || fields["type"] == nil || fields["time"] == nil || fields["run"] != "r1" {
			t.Errorf("%s: %v", line, err)
		}
		for name, value := range fields {
			if value == nil {
				t.Errorf("%s is null in %s", name, line)
			}
		}
	}
	mustEqual(t, "Events", p.events.String(), p.out.String())
	mustEqual(t, "Err", p.errOut.String(), "")
}

func TestProblemsGoToErr(t *testing.T) {
	eachFormat(t, func(t *testing.T, format ui.Format) {
		p := show(replay(started(event.VerbDeploy, "service/web"), &event.RunFinished{ExitCode: 2, Problems: []string{"no cluster prod"}}), ui.Options{Format: format})
		mustEqual(t, "code", p.code, 2)
		mustEqual(t, "Err", p.errOut.String(), "slipway: no cluster prod\nNothing was written.\n")
		mustHold(t, "Summary", p.summary.String(), "- no cluster prod")
	})
}

func TestEventsThatStopShortNeverReadAsSuccess(t *testing.T) {
	eachFormat(t, func(t *testing.T, format ui.Format) {
		p := show(replay(started(event.VerbDeploy, "service/api", "service/web"), &event.RunConfirmed{},
			finished("service/api", event.Succeeded, "shop:43", ""), &event.StepStarted{Header: of("service/web")}), ui.Options{Format: format})
		mustEqual(t, "code", p.code, event.ExitUnknown)
		mustHold(t, "Summary", p.summary.String(), "1 with no verdict, 1 succeeded", "may still be rolling")
		mustEqual(t, "code with no events", show(replay(), ui.Options{Format: format}).code, event.ExitUnknown)
	})
}

func TestSimulatedRunNamesTheRealExitCode(t *testing.T) {
	p := show(replay(shopRun()...), ui.Options{Simulated: true})
	mustHold(t, "Out", p.out.String(), "simulated: no real cloud is touched", "slipway deploy would exit 3")
}

func TestConfirmation(t *testing.T) {
	answers := map[string]event.Command{
		"y\n": event.Confirm{}, "YES\r\n": event.Confirm{}, "y": event.Confirm{},
		"n\n": event.Decline{}, "\n": event.Decline{}, "": event.Decline{}, "yep\n": event.Decline{},
	}
	for _, format := range []ui.Format{ui.Plain, ui.JSON} {
		for typed, want := range answers {
			synctest.Test(t, func(t *testing.T) {
				run := newScript()
				done := showAside(run, ui.Options{Format: format, In: strings.NewReader(typed)})
				run.send(append(shopPlan(event.VerbDeploy), &event.ConfirmationNeeded{})...)
				synctest.Wait()
				mustEqual(t, "the answer to "+typed, run.received(), []event.Command{want})
				run.send(&event.RunConfirmed{})
				run.finish(0)
				p := <-done
				mustHold(t, "Err", p.errOut.String(), "Apply this plan? [y/N]")
				mustEqual(t, "plans shown", strings.Count(p.out.String()+p.errOut.String(), "Plan: 1 to create"), 1)
				mustEqual(t, "a plan among the JSON", format == ui.JSON && strings.Contains(p.out.String(), "Plan:"), false)
			})
		}
	}
}

func TestRunMayEndWhileTheQuestionIsOpen(t *testing.T) {
	in, typist := io.Pipe()
	defer typist.Close()
	p := show(replay(append(shopPlan(event.VerbDeploy), &event.ConfirmationNeeded{}, &event.RunFinished{ExitCode: 5})...), ui.Options{In: in})
	mustHold(t, "Out", p.out.String(), "Nothing was written. Exit code 5")
}

func TestPlanThatNobodySawIsDeclined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		done := showAside(run, ui.Options{In: strings.NewReader("y\n"), Out: brokenPipe{}})
		run.send(append(shopPlan(event.VerbDeploy), &event.ConfirmationNeeded{})...)
		synctest.Wait()
		mustEqual(t, "commands", run.received(), []event.Command{event.Decline{}})
		run.finish(5)
		<-done
	})
}

func TestRevealReachesOnlyOut(t *testing.T) {
	eachFormat(t, func(t *testing.T, format ui.Format) {
		for _, wanted := range []bool{false, true} {
			run := replay(append(shopPlan(event.VerbPlan), &event.RunFinished{})...)
			run.ask = reveal
			p := show(run, ui.Options{Format: format, Reveal: wanted})
			mustEqual(t, "the value in Out", strings.Contains(p.out.String(), secret), wanted)
			mustEqual(t, "the value in a file", strings.Contains(p.events.String()+p.summary.String(), "hunter2"), false)
			mustHold(t, "Summary", p.summary.String(), "~ service/api  new revision of shop", "Plan: 1 to create")
		}
	})
}

func TestStatusIsATable(t *testing.T) {
	p := show(replay(started(event.VerbStatus, "service/web", "nsg/edge", "service/gone"),
		&event.Status{Header: of("service/web"), State: "steady", Serving: "shop:41", Desired: 2, Running: 1, Pending: 1,
			Health: event.HealthDegraded, Cause: "Only 1 of 2 tasks run.", Images: &event.Images{"app": "example/shop:v7"},
			Last: event.RolledBack, LastAt: morning.Add(-90 * time.Minute), Detail: "shop:44 failed"},
		&event.Status{Header: of("nsg/edge"), State: "Succeeded", Health: event.HealthHealthy},
		&event.Note{Text: "history cannot be read"},
		finished("service/gone", event.Failed, "", "access denied"),
		&event.RunFinished{}), ui.Options{Format: ui.Console})
	mustEqual(t, "Out", p.out.String(), `STEP          HEALTH    STATE      TASKS           SERVING  IMAGE    LAST DEPLOYMENT
service/web   degraded  steady     1/2, 1 pending  shop:41  shop:v7  rolled back 1h30m ago
nsg/edge      healthy   Succeeded
service/gone  unknown

service/web: Only 1 of 2 tasks run.
service/web: last deployment rolled back 1h30m ago: shop:44 failed
service/gone: access denied
`)
	mustEqual(t, "Err", p.errOut.String(), "slipway: history cannot be read\n")
}

func logLine(text string) *event.Log {
	return &event.Log{Header: of("service/web"), LogLine: event.LogLine{At: morning, Task: "0123456789abcdef", Container: "app", Text: text}}
}

func TestLogsAreJustTheLines(t *testing.T) {
	p := show(replay(started(event.VerbLogs, "service/web"), planned("service/web"), &event.RunConfirmed{},
		logLine("a · b → c │ d"), logLine("a · b → c │ d"), finished("service/web", event.Failed, "", "no log group"), &event.RunFinished{ExitCode: 1}),
		ui.Options{Format: ui.Console})
	mustEqual(t, "Out", p.out.String(), strings.Repeat("09:30:00 01234567 app  a · b → c │ d\n", 2))
	mustEqual(t, "Err", p.errOut.String(), "slipway: service/web: no log group\n")
}

func TestHeartbeatFillsLongSilences(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		done := showAside(run, ui.Options{})
		run.send(started(event.VerbDeploy, "service/web"), &event.StepStarted{Header: of("service/web")})
		for range 70 { // what is repeated is not printed, so it does not count as a sign of life
			run.send(phase("service/web", event.PhaseRollingOut, ""))
			pass(time.Second)
		}
		run.finish(4)
		out := (<-done).out.String()
		mustEqual(t, "heartbeats", strings.Count(out, "still going"), 2)
		mustHold(t, "Out", out, "still going after 1m00s: 1 running; service/web rolling out")
	})
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestLostOutputCostsNothingElse(t *testing.T) {
	eachFormat(t, func(t *testing.T, format ui.Format) {
		synctest.Test(t, func(t *testing.T) {
			run, events := newScript(), shopRun()
			done := showAside(run, ui.Options{Format: format, Out: brokenPipe{}})
			run.send(events[:8]...)
			pass(time.Second)
			var want []event.Command
			if format == ui.Console {
				want = []event.Command{event.Detach{}} // nobody could abort or leave it any more
			}
			mustEqual(t, "commands", run.received(), want)
			run.send(events[8:]...)
			run.end()
			p := <-done
			if p.code != event.ExitRolledBack || !errors.Is(p.err, syscall.EPIPE) {
				t.Errorf("Show returned %d, %v", p.code, p.err)
			}
			mustEqual(t, "events written", strings.Count(p.events.String(), "\n"), len(events))
			mustHold(t, "Summary", p.summary.String(), "Exit code 3")
		})
	})
}

func TestFollowedLogsEndWithTheirReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		done := showAside(run, ui.Options{Out: brokenPipe{}})
		run.send(started(event.VerbLogs, "service/web"), logLine("one"), logLine("two"))
		synctest.Wait()
		mustEqual(t, "commands", run.received(), []event.Command{event.Detach{}})
		run.finish(0)
		mustEqual(t, "error", (<-done).err, nil)
	})
}

func TestUnknownFormatEndsTheRun(t *testing.T) {
	p := show(replay(shopRun()...), ui.Options{Format: "yaml"})
	if p.code != event.ExitRolledBack || p.err == nil || !strings.Contains(p.err.Error(), `unknown format "yaml"`) {
		t.Errorf("Show returned %d, %v", p.code, p.err)
	}
}

func TestLongCauseIsSplitBetweenTheTableAndTheEvidence(t *testing.T) {
	cause := func(summary string, logs ...string) event.Event {
		return &event.Cause{Header: of(web), Summary: summary, Logs: logs, Change: "It removes X."}
	}
	p := show(replay(started(event.VerbDeploy, web), &event.RunConfirmed{},
		cause("1 task exited.", "starting"), cause("1 task exited.", "starting", "FATAL"),
		cause("2 tasks exited.", "starting"), cause("2 tasks exited.", "starting", "FATAL"),
		finished(web, event.Failed, "", "The breaker tripped. 2 tasks exited. It removes X. The rollback failed."),
		&event.RunFinished{ExitCode: 1}), ui.Options{})
	mustHold(t, "Out", p.out.String(), "service/web  failed   2 tasks exited.\n", "  It removes X.\n  The breaker tripped. The rollback failed.\n")
	mustHold(t, "Summary", p.summary.String(), "The breaker tripped. The rollback failed.")
	mustEqual(t, "copies of the late log line, the summary's included", strings.Count(p.out.String(), "| FATAL"), 2)
}
