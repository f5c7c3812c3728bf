package ui_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui"
)

const (
	ecr        = "123456789012.dkr.ecr.us-east-1.amazonaws.com/team/"
	longFamily = "payments-reconciliation-worker-eu-prod"
	longStep   = "service/" + longFamily
)

func imagesOf(step, revision, image string) *event.RevisionImages {
	return &event.RevisionImages{Header: of(step), Revision: revision, Main: "app", Images: event.Images{"app": ecr + image, "agent": "datadog/agent:7"}}
}

func bump(name, container string, serving int) *event.Planned {
	now := fmt.Sprintf("%s:%d", name, serving)
	return &event.Planned{
		Header: of("service/" + name), Target: prod, Action: event.ActionUpdate, Serving: now,
		Summary: fmt.Sprintf("new revision of %s, now on %s", name, now),
		Changes: []event.Change{{Path: "containerDefinitions[" + container + "].image", From: new(ecr + "shop:v100"), To: new(ecr + "shop:v101")}},
	}
}

func TestSummariesNameTheImagesThatChanged(t *testing.T) {
	digest := "sha256:" + strings.Repeat("0123456789abcdef", 4)
	for name, c := range map[string]struct {
		to      event.Images
		verdict event.Verdict
		serving string
		want    string
	}{
		"the main container": {event.Images{"app": ecr + "shop:v101", "agent": "datadog/agent:7"}, event.Succeeded, "web:2", "shop:v100 -> v101"},
		"a sidecar":          {event.Images{"app": ecr + "shop:v100", "agent": "datadog/agent:8"}, event.Succeeded, "web:2", "agent:7 -> 8"},
		"none":               {event.Images{"app": ecr + "shop:v100", "agent": "datadog/agent:7"}, event.Succeeded, "web:2", "shop:v100 "},
		"a digest":           {event.Images{"app": ecr + "shop@" + digest, "agent": "datadog/agent:7"}, event.Succeeded, "web:2", "shop:v100 -> @0123456789ab "},
		"another registry":   {event.Images{"app": "localhost:5000/shop:v100", "agent": "datadog/agent:7"}, event.Succeeded, "web:2", "team/shop:v100 -> localhost:5000/shop:v100"},
		"a rollback":         {event.Images{"app": ecr + "shop:v101", "agent": "datadog/agent:7"}, event.RolledBack, "web:1", "shop:v100 (not v101)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := show(replay(started(event.VerbDeploy, web), imagesOf(web, "web:1", "shop:v100"), &event.Planned{Header: of(web), Serving: "web:1"},
				&event.RunConfirmed{}, &event.RevisionImages{Header: of(web), Revision: "web:2", Images: c.to},
				&event.RevisionCreated{Header: of(web), Revision: "web:2"}, finished(web, c.verdict, c.serving, ""), &event.RunFinished{}), ui.Options{})
			_, table, _ := strings.Cut(p.out.String(), "IMAGE")
			mustHold(t, "the table", strings.ReplaceAll(table, "\n", " "), c.want)
			mustHold(t, "Summary", strings.NewReplacer("&gt;", ">", `\`, "").Replace(p.summary.String()), c.want)
		})
	}
}

func TestNarrowRowsKeepTheNewRevisionAndImage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, old, next := newScript(), longFamily+":141", longFamily+":143"
		run.ask = func(context.Context, event.Query) (event.Answer, error) {
			return event.Answer{Consequence: "ECS stops the rollout of " + next + " and rolls back to " + old + "."}, nil
		}
		term := open(t, run, 80, 24)
		run.send(started(event.VerbDeploy, longStep), imagesOf(longStep, old, "shop:v100"), bump(longFamily, "app", 141), &event.RunConfirmed{})
		term.see("planned", "shop:v100 → v101")
		run.send(&event.StepStarted{Header: of(longStep)}, imagesOf(longStep, next, "shop:v101"), phase(longStep, event.PhaseRollingOut, next),
			&event.Rollout{Header: of(longStep), Desired: 4, Running: 2, From: old, To: next})
		term.see("rolling out", ":143 (shop:v101) 2/4 up")
		term.press("a")
		term.see("│ (shop:v101) and rolls back to " + old)
		term.see("│ (shop:v100).")
		term.press("n")
		run.send(&event.Rollout{Header: of(longStep), Desired: 4, Failed: 2, Threshold: 3, From: old, To: next})
		term.see("tasks failing", "v101", "2/3 failed")
		run.send(finished(longStep, event.Succeeded, next, ""))
		term.see("succeeded", ":143 (shop:v100 → v101)")
	})
}

func planOf(plans ...*event.Planned) *printed {
	first := &event.RunStarted{Verb: event.VerbPlan}
	events := []event.Event{first}
	for _, plan := range plans {
		first.Steps, events = append(first.Steps, plan.Step), append(events, plan)
	}
	return show(replay(append(events, &event.RunFinished{})...), ui.Options{})
}

func TestEqualPlansAreGrouped(t *testing.T) {
	gated, warned, other := bump("mail", "mail", 3), bump("cron", "cron", 4), bump("geo", "geo", 5)
	gated.Wave, gated.Gate = 2, true
	warned.Warnings = []string{"the circuit breaker is off"}
	other.Changes[0].To = new(ecr + "shop:v102")
	p := planOf(bump("shop", "shop", 41), warned, bump("api", "api", 7), gated, other)
	mustHold(t, "Out", p.out.String(), `
~ 3 steps, each:  new revision of <name>, now on <name>:<n>
    waiting for nothing:
      service/shop (n=41)  service/api (n=7)
    wave 2, waits for approval:
      service/mail (n=3)
    ~ containerDefinitions[<name>].image
        - `+ecr+`shop:v100
        + `+ecr+`shop:v101

~ service/cron  new revision of cron, now on cron:4
    ! warning: the circuit breaker is off
`, "~ service/geo ", "shop:v102", "5 to update")
	mustHold(t, "Summary", p.summary.String(), "~ 3 steps, each:")
	mustEqual(t, "planned events", strings.Count(p.events.String(), "containerDefinitions["), 5)
}

func TestGroupsSayWhatDiffers(t *testing.T) {
	plans := []*event.Planned{bump("api", "app", 1), bump("web", "puma", 1), bump("jobs", "sidekiq", 1)}
	mustHold(t, "Out", planOf(plans...).out.String(), "now on <name>:1\n", "service/web (container=puma)", "[<container>].image")

	for _, plan := range plans {
		plan.Changes = append(plan.Changes, event.Change{Path: "environment[TOKEN]", To: new(event.Mask), Masked: true})
	}
	mustHold(t, "Out", planOf(plans...).out.String(), "3 steps", "may differ from step to step")

	for i, value := range []string{"api", "web", "<name>"} {
		plans[i].Changes[1] = event.Change{Path: "command", To: &value}
	}
	if out := planOf(plans...).out.String(); strings.Contains(out, "steps, each") {
		t.Errorf("a value that reads like a placeholder was grouped:\n%s", out)
	}
}
