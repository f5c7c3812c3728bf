package logs_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func request(req engine.Request, steps ...string) engine.Request {
	req.Verb, req.Steps = event.VerbLogs, steps
	return req
}

// withShop runs a test with web, whose streams are searched, and api, whose few are read one by one.
// It does so where searches work, give empty pages, and are denied.
func withShop(t *testing.T, test func(*testing.T, *enginetest.Rig)) {
	for name, fault := range map[string]awssim.Fault{
		"searched":    {Effect: awssim.Slow, Lag: time.Millisecond},
		"empty pages": {Effect: awssim.EmptyPage, Rate: 0.3},
		"denied":      {Effect: awssim.Deny, Action: "FilterLogEvents"},
	} {
		t.Run(name, func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
				rig.AWS.AddService(awssim.Service{Name: "web", Desired: 8})
				rig.AWS.AddService(awssim.Service{Name: "api", Desired: 1})
				for range 3 {
					rig.Stagger("web", 1, 1)
					rig.Stagger("api", 1, 1)
				}
				time.Sleep(time.Minute)
				rig.Manifest(`services: {web: {}, api: {}}`)
				rig.AwaitQuietLogs(5*time.Second, "web", "api")
				rig.AWS.Inject(fault)
				test(t, rig)
				if counts := rig.AWS.Counts(); counts.Throttles > 0 || counts.ByAction["FilterLogEvents"] == 0 {
					t.Errorf("want searches, and no throttle: %+v", counts)
				}
			})
		})
	}
}

func TestTheTailIsOfAllServicesTogether(t *testing.T) {
	withShop(t, func(t *testing.T, rig *enginetest.Rig) {
		all := rig.LogLines(time.Now().Add(-time.Minute), "web", "api")
		out := rig.Run(request(engine.Request{Tail: 20}, "web", "api")).WantExit(0)
		out.WantLastLines(all, 20)
		denied := slices.ContainsFunc(rig.AWS.Calls(), awssim.Call.Denied)
		if noted := strings.Contains(out.String(), "read task by task"); noted != denied {
			t.Errorf("denied: %t, noted: %t", denied, noted)
		}
	})
}

func TestServicesAreMergedByTime(t *testing.T) {
	withShop(t, func(_ *testing.T, rig *enginetest.Rig) {
		// The start falls in a quiet time too, since ECS's clock is known only to the second.
		const since = 98 * time.Second
		all := rig.LogLines(time.Now().Add(-since), "web", "api")
		rig.Run(request(engine.Request{Since: since}, "web", "api")).WantExit(0).WantLastLines(all, len(all))
	})
}

func TestFollowingMissesAndRepeatsNothing(t *testing.T) {
	withShop(t, func(t *testing.T, rig *enginetest.Rig) {
		from := time.Now().Add(-time.Minute)
		before := len(rig.LogLines(from, "web", "api"))
		out := rig.Start(request(engine.Request{Tail: 3, Follow: true}, "web", "api"))
		time.Sleep(25 * time.Second)
		all := rig.LogLines(from, "web", "api")
		out.Detach()
		got := enginetest.All[*event.Log](out, "")
		if len(got) < 3+15 {
			t.Fatalf("only %d lines:\n%s", len(got), out)
		}
		out.WantLastLines(all[:before-3+len(got)], len(got))
	})
}

func TestNewTasksAreFollowedFromTheirFirstLine(t *testing.T) {
	withShop(t, func(t *testing.T, rig *enginetest.Rig) {
		out := rig.Start(request(engine.Request{Since: time.Second, Grep: "starting", Follow: true}, "web"))
		rig.Stagger("web", 2, 1)
		time.Sleep(40 * time.Second)
		if got := enginetest.All[*event.Log](out.Detach(), ""); len(got) != 2 {
			t.Errorf("want the first lines of two tasks:\n%s", out)
		}
	})
}

func TestAPrefixThatServicesShareGivesOnlyOnesLines(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(_ *testing.T, rig *enginetest.Rig) {
		revision := rig.AWS.AddService(awssim.Service{Name: "web", Desired: 120})
		rig.AWS.AddService(awssim.Service{Name: "twin", Revision: revision, Desired: 1})
		rig.Stagger("twin", 3, 20)
		time.Sleep(time.Minute)
		rig.Manifest(`services: {web: {}}`)
		for _, count := range []int{5, 150} {
			rig.AwaitQuietLogs(4*time.Second, "web")
			all := rig.LogLines(time.Now().Add(-time.Minute), "web")
			rig.Run(request(engine.Request{Tail: count}, "web")).WantExit(0).WantLastLines(all, count)
		}
	})
}

func TestGrepSeesOnlyWhatIsShown(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.AWS.SetFate("example/web", awssim.Fate{Logs: []string{"password is hunter2-secret", "ERROR one", "ERROR two", "fine"}})
		rig.AWS.AddService(awssim.Service{Name: "web", ScaledToZero: true, Environment: map[string]string{"PASSWORD": "hunter2-secret"}})
		rig.AWS.Scale("prod", "web", 1)
		time.Sleep(time.Minute)
		rig.Manifest(`services: {web: {}}`)
		for pattern, want := range map[string]string{"hunter": "", "is h": "", "(?i)error": "ERROR two", "^password": "password is " + event.Mask} {
			var got strings.Builder
			for _, line := range enginetest.All[*event.Log](rig.Run(request(engine.Request{Grep: pattern, Tail: 1}, "web")).WantExit(0), "") {
				got.WriteString(line.Text)
			}
			if got.String() != want {
				t.Errorf("%q found %q, want %q", pattern, got.String(), want)
			}
		}
		rig.Run(request(engine.Request{Grep: "f(x"}, "web")).WantRefusal("--grep", "missing closing )")
		rig.Run(request(engine.Request{Tail: -1}, "web")).WantRefusal("1 or more")
	})
}

func TestOneContainerCanBeChosen(t *testing.T) {
	const logging = `"logConfiguration": {"logDriver": "awslogs", "options": {"awslogs-group": "/web", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "ecs"}}`
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.AWS.AddService(awssim.Service{Name: "web", Desired: 1, Definition: `{"family": "web", "memory": "512", "containerDefinitions": [
			{"name": "web", "image": "example/web:v1", ` + logging + `}, {"name": "proxy", "image": "example/proxy:v1", ` + logging + `}]}`})
		rig.Manifest(`services: {web: {}}`)
		proxy := slices.DeleteFunc(rig.LogLines(time.Time{}, "web"), func(line event.LogLine) bool { return line.Container != "proxy" })
		rig.Run(request(engine.Request{Container: "proxy"}, "web")).WantExit(0).WantLastLines(proxy, 1)
		rig.Run(request(engine.Request{Container: "prox"}, "web")).WantRefusal(`no container "prox"`, "proxy, web")

		console := rig.Start(engine.Request{Verb: event.VerbWatch, Interactive: true})
		enginetest.Await[*event.StepFinished](console, "")
		if got := console.Ask(event.LogsQuery{Step: "service/web", Container: "proxy"}).Logs; !slices.Equal(got, proxy) {
			t.Errorf("the pane has %v", got)
		}
		console.Detach()
	})
}
