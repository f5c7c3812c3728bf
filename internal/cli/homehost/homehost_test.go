package homehost_test

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cli/homehost"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func options(rig *enginetest.Rig) homehost.Options {
	return homehost.Options{
		Source: rig.Config, StateDir: rig.Engine.StateDir, Access: access.Options{Simulator: rig.Engine.Simulator, Transport: rig.Engine.Transport},
	}
}

// planned starts a change, and returns it once it waits for its plan to be accepted.
func planned(t *testing.T, h host.Host, at host.Place, change host.Change) *enginetest.Session {
	t.Helper()
	run, err := h.Start(t.Context(), at, change)
	if err != nil {
		t.Fatal(err)
	}
	s := enginetest.Follow(t, run.(*engine.Run))
	enginetest.Await[*event.ConfirmationNeeded](s, "")
	return s
}

func carryOut(s *enginetest.Session) *enginetest.Session {
	s.Do(event.Confirm{})
	enginetest.Await[*event.RunSettled](s, "")
	return s.Detach()
}

func watched(t *testing.T, h host.Host, at host.Place) (steps []string, settled host.Place) {
	t.Helper()
	run, settled, err := h.Watch(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	s := enginetest.Follow(t, run.(*engine.Run))
	steps = enginetest.Await[*event.RunStarted](s, "").Steps
	s.Detach()
	return steps, settled
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func use(program host.Program, keys string) (string, error) {
	var out bytes.Buffer
	program.SetStdin(strings.NewReader(keys))
	program.SetStdout(&out)
	program.SetStderr(io.Discard)
	err := program.Run()
	return out.String(), err
}

func TestThePlaceIsTheManifestOrElseTheOnlyCluster(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		h := homehost.New(t.Context(), options(rig))
		_, _, err := h.Watch(t.Context(), h.First())
		wantError(t, err, "there is no ECS cluster in us-east-1")

		rig.AWS.AddService(awssim.Service{Name: "web"})
		if steps, at := watched(t, h, h.First()); at.Cluster != "prod" || !slices.Equal(steps, []string{"service/web"}) {
			t.Errorf("it shows %q at %+v", steps, at)
		}
		rig.AWS.AddCluster("staging")
		if _, _, err := h.Watch(t.Context(), h.First()); !errors.Is(err, host.ErrChoose) {
			t.Errorf("with two clusters the error is %v", err)
		}

		europe := rig.AWS.In("", "eu-west-1")
		europe.AddService(awssim.Service{Name: "api"})
		europe.AddService(awssim.Service{Name: "other"})
		rig.Manifest("aws: {region: eu-west-1, cluster: prod}\nservices: {api: {image: 'example/api:${tag}'}}")
		if steps, _ := watched(t, h, h.First()); !slices.Equal(steps, []string{"service/api"}) {
			t.Errorf("the manifest shows %q", steps)
		}
		found, err := h.Destinations(t.Context(), h.First())
		if err != nil || found[0].Kind != "manifest" || found[1].Name != "prod" || found[2].Kind != "region" {
			t.Fatalf("the destinations are %+v, %v", found, err)
		}
		if steps, _ := watched(t, h, found[1].Place); !slices.Equal(steps, []string{"service/api", "service/other"}) {
			t.Errorf("the manifest's cluster shows %q", steps)
		}

		rig.AWS.Inject(awssim.Fault{Action: "ListClusters", Effect: awssim.Hang})
		if found, err = h.Destinations(t.Context(), h.First()); err == nil || len(found) < 2 {
			t.Errorf("without clusters the destinations are %+v, %v", found, err)
		}
	})
}

func TestEachChangeWaitsForItsPlanAndReachesTheCloud(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.AWS.AddService(awssim.Service{Name: "web", Autoscaling: awssim.Capacity{Min: 1, Max: 4}})
		h, at := homehost.New(t.Context(), options(rig)), host.Place{Cluster: "prod"}
		web := func() awssim.ServiceState { return rig.AWS.Service("prod", "web") }
		main := func() awssim.Container { return rig.AWS.Revision(web().Serving).Containers[0] }
		locked := func() bool { return rig.AWS.Tags("service/prod/web")["slipway:lock"] == "why" }
		first := rig.AWS.Tasks("prod", "web")[0].ID
		for _, c := range []struct {
			change host.Change
			holds  func() bool
		}{
			{host.Change{Verb: event.VerbStop, Task: first}, func() bool { return len(rig.AWS.Calls("StopTask")) == 1 }},
			{host.Change{Verb: event.VerbDeploy, Image: "v2"}, func() bool { return main().Image == "example/web:v2" }},
			{host.Change{Verb: event.VerbDeploy, Image: "other/web:v3", Container: "web"}, func() bool { return main().Image == "other/web:v3" }},
			{host.Change{Verb: event.VerbRollback, To: "web:1"}, func() bool { return web().Serving == "web:1" }},
			{host.Change{Verb: event.VerbScale, Count: new(int32(3))}, func() bool { return web().Desired == 3 }},
			{host.Change{Verb: event.VerbScale, Min: new(int32(2)), Max: new(int32(9))}, func() bool { return rig.AWS.Autoscaling("prod", "web").Max == 9 }},
			{host.Change{Verb: event.VerbEnv, Set: map[string]string{"A": "1"}}, func() bool { return main().Environment["A"] == "1" }},
			{host.Change{Verb: event.VerbRestart}, func() bool { return len(web().StartedBy(awssim.ByClient)) == 5 }},
			{host.Change{Verb: event.VerbLock, Reason: "why", For: time.Hour}, locked},
			{host.Change{Verb: event.VerbUnlock}, func() bool { return !locked() }},
		} {
			c.change.Steps = []string{"service/web"}
			before := rig.AWS.Counts().Writes
			s := planned(t, h, at, c.change)
			if rig.AWS.Counts().Writes != before {
				t.Fatalf("%s wrote before its plan was accepted", c.change.Verb)
			}
			if carryOut(s).Want("service/web", event.Succeeded); !c.holds() {
				t.Fatalf("%+v had no effect:\n%s", c.change, s)
			}
		}
		if calls := len(rig.AWS.Calls("GetCallerIdentity")); calls != 1 {
			t.Errorf("the runs signed in %d times", calls)
		}
		_, err := h.Start(t.Context(), at, host.Change{Verb: event.VerbDeploy, Steps: []string{"service/web"}, Image: "v 2"})
		wantError(t, err, "neither a tag nor an image")

		opts := options(rig)
		opts.ReadOnly = true
		h = homehost.New(t.Context(), opts)
		_, err = h.Start(t.Context(), at, host.Change{Verb: event.VerbRestart, Steps: []string{"service/web"}})
		wantError(t, err, "read-only")
		_, err = h.Connect(t.Context(), at, host.Connection{Step: "service/web"})
		wantError(t, err, "read-only")
	})
}

func TestTwoRunsTakeTurnsInAFamily(t *testing.T) {
	enginetest.Run(t, sandbox.Options{AWS: awssim.Options{RegisterLatency: time.Second}}, func(t *testing.T, rig *enginetest.Rig) {
		h := homehost.New(t.Context(), options(rig))
		runs := map[string]*enginetest.Session{}
		for _, name := range []string{"api", "web"} {
			rig.AWS.AddService(awssim.Service{Name: name, Family: "shop"})
			runs["service/"+name] = planned(t, h, host.Place{Cluster: "prod"}, host.Change{Verb: event.VerbDeploy, Steps: []string{"service/" + name}, Image: "v2"})
		}
		for _, s := range runs {
			s.Do(event.Confirm{})
		}
		for step, s := range runs {
			enginetest.Await[*event.RunSettled](s, "")
			s.Detach().Want(step, event.Succeeded)
		}
		if collisions := rig.AWS.Counts().Collisions; collisions > 0 {
			t.Errorf("there were %d collisions", collisions)
		}
	})
}

func TestSigningInSaysWhatIsMissingAndAsksForOneCode(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		const role = "arn:aws:iam::123456789012:role/ops"
		rig.AWS.AddService(awssim.Service{Name: "web"})
		rig.AWS.RequireMFA(role, "123456")
		rig.File("config", "[profile base]\naws_access_key_id=sandbox\naws_secret_access_key=sandbox\n"+
			"[profile ops]\nregion=us-east-1\nsource_profile=base\nrole_arn="+role+"\nmfa_serial=arn:aws:iam::123456789012:mfa/key\n")
		for _, variable := range os.Environ() {
			if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
				t.Setenv(name, "")
			}
		}
		t.Setenv("AWS_CONFIG_FILE", filepath.Join(rig.Config.Dir, "config"))
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(rig.Config.Dir, "none"))
		t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
		t.Setenv("AWS_ENDPOINT_URL", rig.Engine.Simulator)
		opts := options(rig)
		opts.Access.Simulator = ""
		h := homehost.New(t.Context(), opts)

		_, _, err := h.Watch(t.Context(), host.Place{})
		wantError(t, err, "no AWS region is set")
		_, _, err = h.Watch(t.Context(), host.Place{Region: "us-east-1"})
		wantError(t, err, "no AWS credentials")
		found, _ := h.Destinations(t.Context(), host.Place{})
		ops := found[len(found)-1].Place
		if ops.Profile != "ops" {
			t.Fatalf("the destinations are %+v", found)
		}

		if shown, err := use(h.SignIn(t.Context(), ops), "000000\r\r"); err == nil || !strings.Contains(shown, "refused the MFA code") {
			t.Errorf("a wrong code gave %q, %v", shown, err)
		}
		if shown, err := use(h.SignIn(t.Context(), ops), "123456\r"); err != nil || shown != "MFA code for profile ops: " {
			t.Fatalf("the right code gave %q, %v", shown, err)
		}
		_, at := watched(t, h, ops)
		carryOut(planned(t, h, at, host.Change{Verb: event.VerbRestart, Steps: []string{"service/web"}})).Want("service/web", event.Succeeded)
		if h.SignIn(t.Context(), at) != nil || len(rig.AWS.Calls("AssumeRole")) != 2 {
			t.Errorf("it asks again, or has assumed the role %d times", len(rig.AWS.Calls("AssumeRole")))
		}
	})
}

func TestOneReleaseInTheDemoMeetsAllThreeFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := homehost.New(t.Context(), homehost.Options{OnlyDemo: true, Examples: os.DirFS("../../..")})
		at := h.First()
		s := carryOut(planned(t, h, at, host.Change{Verb: event.VerbDeploy, Steps: []string{"service/api", "service/web"}, Image: "v42"}))
		want := map[string]event.Verdict{
			"task/migrate": event.Succeeded, "service/api": event.Succeeded, "service/web": event.RolledBack,
			"nsg/edge": event.Succeeded, "subnet/app": event.Succeeded,
		}
		if !maps.Equal(s.Verdicts(), want) {
			t.Fatalf("the verdicts are %v:\n%s", s.Verdicts(), s)
		}
		for _, text := range []string{string(event.ReasonFamilyBusy), "PAYMENTS_URL is not set", "edge is Updating"} {
			if !strings.Contains(s.String(), text) {
				t.Errorf("no event has %s:\n%s", text, s)
			}
		}

		run, err := h.Start(t.Context(), at, host.Change{Verb: event.VerbDeploy, Steps: []string{"service/cart"}, Image: "v24"})
		if err != nil {
			t.Fatal(err)
		}
		enginetest.Follow(t, run.(*engine.Run)).Wait().WantRefusal("cart:v24")

		gated := planned(t, h, at, host.Change{Verb: event.VerbDeploy, Steps: []string{"service/billing"}, Image: "v42"})
		gated.Do(event.Confirm{})
		gated.AwaitPhase("service/billing", event.PhaseGate)
		gated.Detach()

		shell, err := h.Connect(t.Context(), at, host.Connection{Step: "service/cart"})
		if err != nil {
			t.Fatal(err)
		}
		if shown, err := use(shell, "whoami\rexit\r"); err != nil || !strings.Contains(shown, "simulated # root") {
			t.Errorf("the shell showed %q, %v", shown, err)
		}
		found, err := h.Destinations(t.Context(), at)
		if err != nil || len(found) != 5 {
			t.Fatalf("the destinations are %+v, %v", found, err)
		}
		for _, to := range found {
			if steps, _ := watched(t, h, to.Place); len(steps) < 3 {
				t.Errorf("%s %s shows %q", to.Kind, to.Name, steps)
			}
		}
		if _, settled := watched(t, h, host.Place{Cluster: "prod", Profile: "real"}); !settled.Demo {
			t.Errorf("the demo was left for %+v", settled)
		}
	})
}
