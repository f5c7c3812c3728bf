package azure_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

var (
	console   = engine.Request{Yes: true, Interactive: true}
	slowAzure = armsim.Options{OperationTime: 30 * time.Second}
	abortEdge = event.Abort{Step: "nsg/edge"}
)

func TestAnAbortBeforeTheWriteSendsNothing(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
		w.Azure.Hold(edge, time.Minute)
		run := w.Start(console)
		enginetest.Await[*event.Backoff](run, "nsg/edge")
		w.wantText(run.Ask(event.ConsequenceQuery{Command: abortEdge}).Consequence, "sends no further write")
		run.Do(abortEdge)
		enginetest.Await[*event.RunSettled](run, "")
		run.Want("nsg/edge", event.Aborted)
		w.wantWrites("", 0)
	})
}

func TestAnAbortedWriteIsFollowedAndNotRepeated(t *testing.T) {
	for verdict, meanwhile := range map[event.Verdict]func(fixture){
		event.Succeeded: func(fixture) {},
		event.Aborted:   func(w fixture) { w.Azure.Supersede(edge) },
	} {
		simulate(t, slowAzure, httpsRule, func(_ *testing.T, w fixture) {
			run := w.Start(console)
			run.AwaitPhase("nsg/edge", event.PhaseProvisioning)
			w.wantText(run.Ask(event.ConsequenceQuery{Command: abortEdge}).Consequence, "Azure cannot cancel the write to nsg edge")
			run.Do(abortEdge)
			run.AwaitPhase("nsg/edge", event.PhaseAborting)
			meanwhile(w)
			enginetest.Await[*event.RunSettled](run, "")
			run.Want("nsg/edge", verdict)
			w.wantText(w.Azure.State(edge), "Succeeded")
			w.wantWrites("", 1)
		})
	}
}

func (w fixture) confirmAfter(req engine.Request, meanwhile func()) *enginetest.Session {
	req.Yes = false
	run := w.Start(req)
	enginetest.Await[*event.ConfirmationNeeded](run, "")
	meanwhile()
	run.Do(event.Confirm{})
	return run.Wait()
}

func TestAPlanWithNothingToDoNeverWrites(t *testing.T) {
	for says, drift := range map[string]func(fixture){
		"differs in rules.https": func(w fixture) { w.Azure.RemoveRule(edge, "https", time.Second) },
		"is Failed":              func(w fixture) { w.Azure.SetState(edge, "Failed") },
	} {
		simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
			w.Deploy().WantExit(event.ExitOK)
			w.Azure.After(once(armsim.Gets(edge), func() { drift(w) }))
			run := w.Start(engine.Request{Interactive: true})
			enginetest.Await[*event.RunSettled](run, "")
			w.wantText(run.Want("nsg/edge", event.Failed).Cause, "the plan had nothing to do, but now nsg edge "+says, "deploy again")
			w.wantWrites("", 1)

			run.Do(event.Retry{Step: "nsg/edge"})
			enginetest.Await[*event.ConfirmationNeeded](run, "nsg/edge")
			w.wantWrites("", 1)
			run.Do(event.Confirm{Step: "nsg/edge"})
			enginetest.Await[*event.RunSettled](run, "")
			run.Want("nsg/edge", event.Succeeded)
			w.wantRules("https", balancer.Name)
		})
	}
}

func TestWhatChangedWhileTheOperatorReadThePlan(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
		w.Deploy().WantExit(event.ExitOK)
		w.Manifest(strings.Replace(httpsRule, "rules:", "tags: {team: shop}, rules:", 1))
		out := w.confirmAfter(engine.Request{}, func() { w.Azure.RemoveRule(edge, "https", 0) })
		w.wantText(out.Want("nsg/edge", event.Succeeded).Warnings, "[rules.https had gone since the plan, and was put back]")
	})
	simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
		out := w.confirmAfter(engine.Request{}, func() {
			w.Azure.AddRule(edge, armsim.Rule{Name: "https", Priority: 100, Port: "8443", Source: "Internet"}, 0)
		})
		w.wantText(out.Want("nsg/edge", event.Succeeded).Warnings, "rules.https.port had become 8443 since the plan")
	})
	simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
		w.wantText(w.confirmAfter(engine.Request{}, func() { w.Azure.Delete(edge) }).Want("nsg/edge", event.Failed).Cause, "deleted after the plan")
		w.wantWrites("", 0)
	})
}

func TestTheRuleTable(t *testing.T) {
	const manifest = `security_groups: {edge: {rules: {old: {absent: true},
  https: {priority: 100, port: [443, 80], source: Internet}, ssh: {priority: 110, port: 22, source: 192.0.2.1}}}}`
	simulate(t, armsim.Options{}, manifest, func(t *testing.T, w fixture) {
		w.Azure.SeedNSG(edge, balancer, armsim.Rule{Name: "old", Priority: 300}, armsim.Rule{Name: "ssh", Priority: 110})
		run := w.Start(engine.Request{Interactive: true})
		table := func(want string) {
			t.Helper()
			var got strings.Builder
			for _, r := range run.Ask(event.RulesQuery{Step: "nsg/edge"}).Rules {
				fmt.Fprintf(&got, "%d %s %v %s%s; ", r.Priority, r.Ports, r.Ours, r.Owner, r.Pending)
			}
			if got.String() != want {
				t.Errorf("got  %s\nwant %s", &got, want)
			}
		}
		enginetest.Await[*event.ConfirmationNeeded](run, "")
		table("100 443,80 true add; 110 22 true change; 300 * true remove; 500 8080 false Kubernetes; ")
		run.Do(event.Confirm{})
		enginetest.Await[*event.RunSettled](run, "")
		table("100 443,80 true ; 110 22 true ; 500 8080 false Kubernetes; ")
	})
}

func TestARunThatRollsBackNamesWhatStaysInAzure(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule+attachWeb, func(_ *testing.T, w fixture) {
		w.Azure.Inject(armsim.Fault{Match: armsim.Puts(web), Error: armsim.Denied("write", web)})
		w.wantText(w.Run(engine.Request{OnFailure: engine.Rollback}).WantExit(event.ExitFailed).Finished().Kept, "nsg edge was changed")
	})
}

func TestStatus(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule+attachVM+"virtual_networks: {main: {}}\npublic_ips: {gateway: {}}", func(_ *testing.T, w fixture) {
		w.Azure.Hold(network, time.Minute)
		w.Azure.SetState(vm0, "Failed")
		out := w.Run(engine.Request{Verb: event.VerbStatus}).WantExit(event.ExitOK)
		for step, want := range map[string]string{
			"nsg/edge": "Succeeded/succeeded/1 rule, 1 change pending", "vnet/main": "Updating//as in the manifest",
			"nic/vm0": "Failed/failed/", "ip/gateway": "missing//",
		} {
			status := enginetest.Last[*event.Status](out, step)
			w.wantText(fmt.Sprintf("%s/%s/%s", status.State, status.Last, status.Detail), want)
		}
		for step, want := range map[string]int{"nsg/edge": event.ExitOK, "vnet/main": event.ExitOK, "nic/vm0": event.ExitFailed, "ip/gateway": event.ExitFailed} {
			w.Run(engine.Request{Verb: event.VerbStatus, Check: true, Steps: []string{step}}).WantExit(want)
		}
		w.wantWrites("", 0)
	})
}

func TestWatch(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule+attachVM, func(_ *testing.T, w fixture) {
		w.Azure.Hold(edge, time.Minute)
		w.Azure.SetState(vm0, "Failed")
		out := w.Run(engine.Request{Verb: event.VerbWatch}).WantExit(event.ExitFailed)
		out.Want("nsg/edge", event.Succeeded)
		out.Want("nic/vm0", event.Failed)
		w.wantText(w.Azure.State(edge), "Succeeded")

		run := w.Start(engine.Request{Verb: event.VerbWatch, Interactive: true})
		enginetest.Await[*event.RunSettled](run, "")
		mend := w.Azure.Inject(armsim.Fault{})
		enginetest.Await(run, "nsg/edge", func(e *event.Staleness) bool { return e.Stale })
		mend()
		enginetest.Await(run, "nsg/edge", func(e *event.Staleness) bool { return !e.Stale })
		w.Azure.AddRule(edge, armsim.Rule{Name: "late", Priority: 600}, 10*time.Second)
		enginetest.Await(run, "nsg/edge", func(e *event.Provisioning) bool { return e.State == "Updating" })
		w.wantText(enginetest.Await[*event.StepFinished](run, "nsg/edge").Detail, "2 rules")
		w.wantWrites("", 0)
	})
}
