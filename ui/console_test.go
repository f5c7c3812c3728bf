package ui_test

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui"
)

// These tests drive the console from a script, to reach the states and the races that a real run
// passes through too quickly or too rarely.

// underWay opens a console on a confirmed run of the steps.
func underWay(t *testing.T, run *script, steps []string, adjust ...func(*ui.Options)) *terminal {
	term := open(t, run, 120, 30, adjust...)
	run.send(started(event.VerbDeploy, steps...), &event.RunConfirmed{})
	return term
}

func services(n int) []string {
	steps := make([]string, n)
	for i := range steps {
		steps[i] = fmt.Sprintf("service/s%03d", i)
	}
	return steps
}

const web = "service/web"

func TestRowShowsWhatItsStepIsDoing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		term := underWay(t, run, []string{web})
		run.send(planned(web), &event.StepStarted{Header: of(web)}, &event.Phase{Header: of(web), Phase: event.PhaseLane, Detail: "family shop is busy", Ahead: 2})
		term.see(web, "queued", "family shop is busy · 2 ahead")

		run.send(phase(web, event.PhaseRegistering, "shop"), &event.Backoff{Header: of(web), Attempt: 2, DelayMS: 4000, Reason: event.ReasonThrottled, Detail: "RegisterTaskDefinition"})
		term.see(web, "backing off", "throttled: RegisterTaskDefinition · attempt 3 in 3.")
		term.see(web, "backing off", "in 1.")
		term.see(web, "registering", "4s")

		run.send(&event.Phase{Header: of(web), Phase: event.PhaseBaking, Until: time.Now().Add(time.Minute)},
			&event.Rollout{Header: of(web), Desired: 4, Running: 2, From: "shop:41", To: "shop:43", Stage: "BAKE_TIME", TrafficPercent: new(12.5)})
		term.see(web, "baking", "shop:41 → shop:43 ━━━━──── 2/4 58s left 12.5% traffic · bake time")

		run.send(&event.Staleness{Header: of(web), Stale: true, Detail: "connection refused"})
		term.see(web, "stale for 2s · connection refused")
		run.send(&event.Staleness{Header: of(web)}, phase(web, event.PhaseRollingOut, ""), &event.Rollout{Header: of(web), Desired: 4, Failed: 2, Threshold: 3})
		term.see(web, "tasks failing", "breaker ■■□ 2/3 failed")

		run.send(&event.RollbackStarted{Header: of(web), To: "shop:41"})
		term.see(web, "rolling back", "shop:43 → shop:41")
		run.send(finished(web, event.RolledBack, "shop:41", "tasks crashed"), &event.RunSettled{ExitCode: 3})
		term.see("↩", web, "rolled back", "serving shop:41 · tasks crashed")
		term.see("slipway", "exit 3")

		run.send(&event.StepStarted{Header: event.Header{Step: web, Try: 2}})
		term.see(web, "starting", "0s")
		term.seeNo("exit 3")
	})
}

func TestRowsSayWhereWhenPlacesDiffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		term := underWay(t, run, []string{web, "service/eu"})
		run.send(planned(web))
		term.see("slipway deploy shop 123456789012 · us-east-1 · prod")
		term.seeNo("WHERE")
		eu := planned("service/eu")
		eu.Target.Account, eu.Target.Region = "210987654321", "eu-west-1"
		run.send(eu, &event.Note{Text: "logs cannot be read"})
		term.see("2 accounts · 2 regions · prod")
		term.see("service/eu 210987654321 eu-west-1")
		term.see("note logs cannot be read")
	})
}

func TestFindingTroubleAmongManyRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, steps := newScript(), services(500)
		term := underWay(t, run, steps)
		term.press("n")
		term.see("No step needs attention.")
		run.send(finished(steps[120], event.Failed, "", "no such image"), finished(steps[121], event.Skipped, "", "it needs s120"), phase(steps[480], event.PhaseGate, ""))
		term.see("1 waiting for you · 1 failed · 1 skipped · 497 waiting")
		term.see("▸", "s000")

		for _, step := range []struct{ key, row string }{
			{"n", "s120"}, {"n", "s480"}, {"n", "s120"}, {"N", "s480"}, {"j", "s481"}, {up, "s480"}, {"k", "s479"},
			{"G", "s499"}, {down, "s499"}, {"g", "s000"}, {"\x1b[<65;10;6M", "s001"}, {"\x1b[<0;10;8M", "s003"}, {pageDown, "s016"},
		} {
			term.press(step.key)
			term.see("▸", step.row)
		}

		term.press("/", "S48", "x", backspace, enter)
		term.see("/S48: 10 of 500")
		term.see("▸", "s480")
		term.press(esc, "/", "!", enter)
		term.see("2 of 500")
		run.send(phase(steps[480], event.PhaseQueued, ""), finished(steps[7], event.Failed, "", "no room"))
		term.see("s007", "no room")
		term.see("▸", "s480", "queued") // it no longer passes the filter, and the cursor stays

		term.press(esc, "/", "qa", enter, "a")
		term.see("No step passes the filter.")
		term.see("No step is selected.")
		mustEqual(t, "commands", run.received(), nil)
	})
}

func TestKeyThatCannotActSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		term := underWay(t, run, []string{web})
		refused := func(reasons map[string]string) {
			for key, reason := range reasons {
				term.press(key)
				term.see(reason)
			}
		}
		run.send(&event.StepStarted{Header: of(web)})
		refused(map[string]string{"r": "has not ended", "R": "No step has ended badly", "b": "has not ended", "c": "not waiting at a gate", "v": "Nothing here is hidden"})
		run.send(&event.Backoff{Header: of(web), DelayMS: 60_000, Mandated: true})
		refused(map[string]string{"r": "The server named this wait"})
		run.send(finished(web, event.Succeeded, "shop:2", ""))
		refused(map[string]string{"r": "nothing to retry", "a": "nothing to abort", "A": "Every step has ended", "p": "no queue", "b": "nothing is known"})
		mustEqual(t, "commands", run.received(), nil)
	})
}

func TestRefusedAnswerLeavesThePlanOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		run.do = func(event.Command) error { return errors.New("the journal cannot be written") }
		term := open(t, run, 80, 24)
		run.send(shopPlan(event.VerbDeploy)...)
		term.see("4/4 planned: nothing has been written")
		term.press("a")
		term.see("Nothing has started yet.")
		run.send(&event.ConfirmationNeeded{})
		term.press(enter)
		term.see("Answer first: y or n.")
		term.press("y")
		term.see("the journal cannot be written")
		term.see("y apply")
		run.finish(5)
		term.exit(5)
	})
}

func TestDialogSendsOnlyWhatWasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, words := newScript(), make(chan string)
		run.ask = func(ctx context.Context, _ event.Query) (event.Answer, error) {
			select {
			case consequence := <-words:
				return event.Answer{Consequence: consequence}, nil
			case <-ctx.Done():
				return event.Answer{}, ctx.Err()
			}
		}
		term := underWay(t, run, []string{web})
		term.press("a", "y")
		term.see("Wait to read what this would do.")
		words <- "It will never start."
		term.see("It will never start.")

		run.send(&event.StepStarted{Header: of(web)}, phase(web, event.PhaseRollingOut, ""))
		words <- "ECS will roll back."
		term.see("ECS will roll back.")

		run.send(&event.StepStarted{Header: event.Header{Step: web, Try: 2}})
		term.press("y")
		term.seeNo("Abort service/web?")
		mustEqual(t, "commands", run.received(), nil)
	})
}

func TestSlowPaneHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		run.ask = func(ctx context.Context, q event.Query) (event.Answer, error) {
			if q == (event.TasksQuery{Step: "service/s001"}) {
				return event.Answer{Tasks: []event.Task{{ID: "abc", New: true, State: "RUNNING"}}}, nil
			}
			<-ctx.Done()
			return event.Answer{Tasks: []event.Task{{ID: "late"}}}, nil
		}
		term := underWay(t, run, services(2))
		pass(time.Minute)
		mustEqual(t, "queries with no pane open", run.asked(), nil)
		term.press(tab)
		term.see("Loading")
		run.send(finished("service/s001", event.Succeeded, "s:2", ""))
		term.see("s001", "succeeded")
		term.press("j")
		term.see("abc new running")
		pass(time.Minute)
		term.seeNo("late")
		mustEqual(t, "queries", len(run.asked()), 2)
	})
}

func TestLogsFollowUntilScrolled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, start := newScript(), time.Now()
		run.ask = func(context.Context, event.Query) (event.Answer, error) {
			var answer event.Answer
			for n := range 10 { // a line a second, of which a query returns the last ten
				n += int(time.Since(start).Seconds())
				answer.Logs = append(answer.Logs, event.LogLine{At: start.Add(time.Duration(n) * time.Second), Text: fmt.Sprintf("line %d.", n)})
			}
			return answer, nil
		}
		term := underWay(t, run, []string{web})
		term.press(tab, tab, enter)
		term.see("line 60.")
		term.press("g")
		pass(10 * time.Second)
		mustEqual(t, "copies of an early line", strings.Count(term.text(), "line 5."), 1)
		term.see("G follow")
		term.press("G")
		term.see("line 80.")
	})
}

func TestValuesAreRevealedOnRequestAndHiddenAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		run.ask = reveal
		term := underWay(t, run, []string{web}, func(o *ui.Options) { o.Reveal = true })
		run.send(planned(web))
		term.press(backTab, backTab)
		term.see("DATABASE_URL", secret)
		term.press("v")
		term.see("DATABASE_URL", event.Mask)
		term.seeNo(secret)
	})
}

func TestReadOnlyConsoleHasNoKeyThatWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		term := open(t, run, 120, 50)
		run.send(&event.RunStarted{Verb: event.VerbWatch, ReadOnly: true}, &event.RunConfirmed{}, &event.StepAdded{Header: of(web)}, phase(web, event.PhaseHook, ""))
		term.see("READ-ONLY")
		term.seeNo("abort")
		term.seeNo("continue")
		for _, key := range "rRaAbpc" {
			term.press(string(key), "y")
		}
		term.press("a")
		term.see("This console is read-only.")
		term.press("?")
		term.see("filter by name")
		term.seeNo("abort")
		mustEqual(t, "commands", run.received(), nil)
		run.finish(0)
		term.exit(0)
	})
}

func TestSecondQuitGivesTheTerminalBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		term := underWay(t, run, []string{web})
		term.press(ctrlC)
		term.see("Detaching. Nothing in the cloud changes.")
		term.press("q")
		mustEqual(t, "full screen", term.fullScreen(), false)
		mustEqual(t, "commands", run.received(), []event.Command{event.Detach{}})
	})
}

func TestIdleConsoleWritesNothingAndLongRunRings(t *testing.T) {
	for length, bells := range map[time.Duration]int{5 * time.Second: 0, time.Minute: 1} {
		synctest.Test(t, func(t *testing.T) {
			run := newScript()
			term := underWay(t, run, []string{web})
			run.send(&event.StepStarted{Header: of(web)})
			pass(length)
			run.send(finished(web, event.Succeeded, "shop:2", ""), &event.RunSettled{})
			term.see("done in")
			pass(time.Second)
			before := len(term.written())
			pass(time.Hour)
			mustEqual(t, "bytes written while idle", len(term.written())-before, 0)
			mustEqual(t, "bells", term.bells, bells)
		})
	}
}

func TestLooks(t *testing.T) {
	look := func(t *testing.T, background color.Color, env ...string) (written string) {
		synctest.Test(t, func(t *testing.T) {
			run, events := newScript(), shopRun()
			term := open(t, run, 100, 30, environ(env...))
			term.emulator.SetBackgroundColor(background)
			run.send(events[:len(events)-1]...)
			run.send(&event.Note{Text: "配置 é"})
			term.press("n", "t", "?")
			written = term.written()
			run.finish(3)
			term.exit(3)
		})
		return written
	}
	coloured := func(s string) bool {
		return strings.Contains(s, "38;") || strings.Contains(s, "[31") || strings.Contains(s, "[32")
	}
	dark := look(t, color.Black)
	mustEqual(t, "colour by default", coloured(dark), true)
	mustHold(t, "a dark screen", dark, "48;5;236", "配置")
	mustHold(t, "a light screen", look(t, color.White), "48;5;254")
	mustEqual(t, "colour under NO_COLOR", coloured(look(t, color.Black, "NO_COLOR=1", "CLICOLOR_FORCE=0")), false)
	mustEqual(t, "more than ASCII under LC_ALL=C", slices.Max([]rune(look(t, color.Black, "LC_ALL=C"))) > unicode.MaxASCII, false)
}

// A stalledTerminal takes no output until it is closed.
type stalledTerminal chan struct{}

func (s stalledTerminal) Write(p []byte) (int, error) {
	<-s
	return len(p), nil
}

// Bubble Tea waits on a mutex while its terminal stalls, so this test cannot run in a bubble.
func TestStalledTerminalNeverStallsTheRun(t *testing.T) {
	run, stalled, steps := newScript(), make(stalledTerminal), services(5000)
	done := showAside(run, ui.Options{Format: ui.Console, Out: stalled})
	run.send(started(event.VerbDeploy, steps...), &event.RunConfirmed{})
	for _, step := range steps {
		run.send(&event.StepStarted{Header: of(step)}, finished(step, event.Succeeded, "", ""))
	}
	run.finish(0)
	close(stalled)
	mustHold(t, "Summary", (<-done).summary.String(), "5000 succeeded")
}

func TestPanicRestoresTheTerminalAndDetaches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := newScript()
		run.ask = func(context.Context, event.Query) (event.Answer, error) { panic("a bug") }
		var summary strings.Builder
		term := open(t, run, 120, 30, func(o *ui.Options) { o.Summary, o.Err = &summary, io.Discard })
		run.send(started(event.VerbDeploy, web), &event.RunConfirmed{})
		term.press("a")
		pass(time.Second)
		mustEqual(t, "full screen", term.fullScreen(), false)
		mustEqual(t, "commands", run.received(), []event.Command{event.Detach{}})
		run.finish(4)
		<-term.done
		if term.code != 4 || term.err == nil || !strings.Contains(term.err.Error(), "a bug") {
			t.Errorf("Show returned %d, %v", term.code, term.err)
		}
		term.see("Exit code 4")
		mustHold(t, "Summary", summary.String(), "Exit code 4")
	})
}
