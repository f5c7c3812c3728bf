package cli_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

func backoff(t *testing.T, out clitest.Result, reason event.Reason, detail string) {
	t.Helper()
	if !slices.ContainsFunc(clitest.Events[*event.Backoff](out), func(b *event.Backoff) bool {
		return b.Reason == reason && strings.Contains(b.Detail, detail)
	}) {
		t.Errorf("no %s backoff names %q in %s", reason, detail, out)
	}
}

func TestFamiliesRegisterInTurnAndSideBySide(t *testing.T) {
	sh := shop(t, "family")
	// The first registration of each family is held until the other's has arrived too.
	var both sync.WaitGroup
	both.Add(2)
	arrive := map[string]func(){"shop": sync.OnceFunc(both.Done), "jobs": sync.OnceFunc(both.Done)}
	sh.AWS.Before("RegisterTaskDefinition", func(call awssim.Call) {
		arrive[call.Subject]()
		both.Wait()
	})
	out := sh.Run("deploy", "--yes", "-o", "json", "--timeout", "1m").Want(0)
	if counts := sh.AWS.Counts(); counts.Collisions != 0 || counts.ByAction["RegisterTaskDefinition"] != 12 || len(sh.AWS.Revisions("jobs")) != 10 {
		t.Errorf("%+v", counts)
	}
	for _, name := range []string{"backend", "worker"} {
		serving := sh.AWS.Service("prod", name).Serving
		got := out.Verdict("service/"+name, event.Succeeded)
		if container := sh.AWS.Revision(serving).Containers[0]; got.Serving != serving || container.Name != name || container.Image != "example/"+name+":v42" {
			t.Errorf("%s says %s, and serves %s with %+v", name, got.Serving, serving, container)
		}
	}
	deploysNothingMore(t, sh)
}

func TestAnOutsidersRegistrationIsWaitedOut(t *testing.T) {
	sh := shop(t, "family")
	sh.AWS.Inject(awssim.Fault{Effect: awssim.Collide, Action: "RegisterTaskDefinition", Times: 2})
	out := sh.Run("deploy", "invoices", "--yes", "-o", "json").Want(0)
	backoff(t, out, event.ReasonFamilyBusy, "jobs")
	out.Verdict("definition/invoices", event.Succeeded)
}

func TestAnyOtherClientExceptionFailsAtOnce(t *testing.T) {
	sh := shop(t, "family")
	sh.AWS.Inject(awssim.Fault{Effect: awssim.Refuse, Action: "RegisterTaskDefinition", Message: "Role is not valid"})
	out := sh.Run("deploy", "invoices", "--yes", "-o", "json").Want(1)
	if cause := out.Verdict("definition/invoices", event.Failed).Cause; !strings.Contains(cause, "Role is not valid") || writes(sh) != 1 {
		t.Errorf("%d writes, and the cause %q", writes(sh), cause)
	}
}

func TestACrashingImageIsNeverASuccess(t *testing.T) {
	for breaker, want := range map[string]event.Verdict{"true": event.RolledBack, "{enable: true, rollback: false}": event.Failed} {
		t.Run(string(want), func(t *testing.T) {
			sh := shop(t, "rollback")
			sh.File("slipway.yaml", strings.Replace(sh.Read("slipway.yaml"), "circuit_breaker: true", "circuit_breaker: "+breaker, 1))
			old := sh.AWS.Service("prod", "frontend").Serving
			out := sh.Run("deploy", "--yes", "-o", "json", "--summary", "summary.md", "--events", "events.jsonl", "--debug", "debug.log")
			out.Want(event.ExitCode(want), "DATABASE_URL")
			if got := out.Verdict("service/frontend", want); got.Serving != old || sh.AWS.Service("prod", "frontend").Serving != old {
				t.Errorf("serving %s, want %s", got.Serving, old)
			}
			summary, debug := sh.Read("summary.md"), sh.Read("debug.log")
			if sh.Read("events.jsonl") != out.Out || !strings.Contains(summary, "frontend") || !strings.Contains(debug, `"action":"UpdateService"`) || !strings.Contains(debug, "request_id") {
				t.Errorf("summary:\n%s\ndebug:\n%s", summary, debug)
			}
			if all := out.String() + summary + debug + sh.Run("history", clitest.Events[*event.RunStarted](out)[0].Run, "-o", "json").Want(0).Out; strings.Contains(all, "postgres://") {
				t.Errorf("an environment value got out:\n%s", all)
			}
			sh.Run("plan", "--check").Want(6)
		})
	}
}

func TestRevealShowsEnvironmentValues(t *testing.T) {
	sh := shop(t, "rollback")
	if out := sh.Run("plan").Want(0, "DB_URL"); strings.Contains(out.String(), "postgres://") {
		t.Error(out)
	}
	sh.Run("plan", "--reveal").Want(0, "postgres://db.shop.example/shop")
}

var edge = armsim.Group{Subscription: armsim.DefaultSubscription, Name: "shop"}.NSG("edge")

func TestAGroupIsWrittenOnceAndThenAttached(t *testing.T) {
	sh := shop(t, "network")
	sh.Run("deploy", "--yes").Want(0)
	record := sh.Azure.Record()
	if len(record.Writes(edge)) != 1 || len(record.Writes("")) != 4 || len(record.Refusals()) != 0 || len(sh.Azure.Rules(edge)) != 21 {
		t.Errorf("%d writes, refusals %v, %d rules", len(record.Writes("")), record.Refusals(), len(sh.Azure.Rules(edge)))
	}
	deploysNothingMore(t, sh)
	sh.Run("rollback", "nsg/edge", "--yes").Want(0)
	if rules := sh.Azure.Rules(edge); len(rules) != 1 || !strings.HasPrefix(rules[0].Name, "k8s") {
		t.Errorf("after the rollback: %v", rules)
	}
}

func TestAGroupThatAnOutsiderHoldsIsWaitedFor(t *testing.T) {
	sh := shop(t, "network")
	hold := sync.OnceFunc(func() { sh.Azure.Hold(edge, 2*time.Second) })
	sh.Azure.Before(func(call armsim.Call) {
		if call.Method == http.MethodPut && strings.Contains(call.ID, "/subnets/") {
			hold()
		}
	})
	backoff(t, sh.Run("deploy", "--yes", "-o", "json").Want(0), event.ReasonDependencyBusy, "edge")
}

func TestAReleaseStopsAtItsGateAndResumes(t *testing.T) {
	sh := shop(t, "release")
	sh.File("slipway.yaml", strings.Replace(sh.Read("slipway.yaml"), "bake: 5s", "bake: 1s", 1))
	out := sh.Run("deploy", "--yes", "-o", "json", "--var", "tag=v43").Want(5, "--approve service/api", "--var tag=VALUE")
	out.Verdict("service/canary", event.Succeeded)
	out.Verdict("service/billing-eu", event.Skipped)
	sh.Run("resume", "--yes").Want(2, "render differently")
	sh.Run("resume", "--yes", "--var", "tag=v43", "--approve", "api").Want(0)
	europe := sh.AWS.In("210987654321", "eu-west-1")
	if image := europe.Revision(europe.Service("prod", "billing").Serving).Containers[0].Image; image != "example/billing:v43" || len(sh.AWS.OneOffs()) != 1 {
		t.Errorf("Europe runs %s, after %d migrations", image, len(sh.AWS.OneOffs()))
	}
	sh.Run("resume", "--yes").Want(2, "no interrupted run")
	sh.Run("history").Want(0, "finished", "6 succeeded", "billing:v41 -> v43", "prod (210987654321 eu-west-1)", " as ")
	sh.Run("history", "-o", "json").Want(0, `"service/billing-eu":{"billing":"example/billing:v43"}`,
		`{"account":"210987654321","region":"eu-west-1","cluster":"prod"}`, `"callers":["arn:aws:`)
}

func TestDayToDayVerbsNeedNoManifest(t *testing.T) {
	sh := shop(t, "")
	image := func() string { return sh.AWS.Revision(sh.AWS.Service("prod", "api").Serving).Containers[0].Image }
	sh.Run("deploy", "--cluster", "prod", "--image", "api=example/api:v2", "--yes").Want(0)
	if image() != "example/api:v2" {
		t.Errorf("after the deploy: %s", image())
	}
	sh.Run("status", "--cluster", "prod").Want(0, "service/api", "api:2", "service/mailer")
	sh.Run("watch", "--cluster", "prod").Want(0, "service/api")
	sh.Run("logs", "--cluster", "prod", "api", "--since", "1m").Want(0)
	sh.Run("rollback", "--cluster", "prod", "api", "--yes").Want(0)
	sh.Run("scale", "--cluster", "prod", "api=3", "--yes").Want(0)
	sh.Run("restart", "--cluster", "prod", "api", "--yes").Want(0)
	api := sh.AWS.Service("prod", "api")
	if image() != "example/api:v41" || api.Desired != 3 || len(api.StartedBy(awssim.ByClient)) != 3 {
		t.Errorf("at the end: %s, %+v", image(), api.Deployments)
	}
}
