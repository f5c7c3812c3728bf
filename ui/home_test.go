package ui_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cli/homehost"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
	"github.com/slipway/slipway/internal/test/enginetest"
	"github.com/slipway/slipway/ui"
)

// These tests are an operator at the home screen, with the real host and engine. Each checks what is
// on the screen and what reached the sandbox.

const registry = "123456789012.dkr.ecr.us-east-1.amazonaws.com/"

// atHome gives a test the cluster prod with api, geo and web, which has had two releases before its
// present one. Without a manifest, the folder is empty.
func atHome(t *testing.T, manifest string, test func(*testing.T, desk)) {
	t.Parallel()
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.AWS.AddService(awssim.Service{Name: "api", Image: registry + "api:v3", Desired: 6, Autoscaling: awssim.Capacity{Min: 4, Max: 20}})
		rig.AWS.AddService(awssim.Service{Name: "geo", Image: "example/geo:2.0", Earlier: []string{"example/geo:1.0"}})
		rig.AWS.AddService(awssim.Service{
			Name: "web", Image: registry + "shop:v3", Earlier: []string{registry + "shop:v1", registry + "shop:v2"},
			Environment: map[string]string{"TOKEN": "old-secret"}, Exec: true,
		})
		for _, tag := range []string{"v4", "v40", "v5-crash"} {
			pass(time.Minute)
			rig.AWS.PushImage(registry + "shop:" + tag)
			rig.AWS.PushImage(registry + "api:" + tag)
		}
		if manifest != "" {
			rig.Manifest(manifest)
		}
		test(t, desk{rig, t})
	})
}

func (d desk) hostOptions() homehost.Options {
	source := d.Config
	source.Region = "us-east-1"
	return homehost.Options{
		Source: source, StateDir: d.Engine.StateDir, Examples: os.DirFS(clitest.Root()),
		Access: access.Options{Simulator: d.Engine.Simulator, Transport: d.Engine.Transport},
	}
}

func (d desk) openHome(opts homehost.Options, width, height int, adjust ...func(*ui.Options)) *terminal {
	ctx, interrupt := context.WithCancel(context.Background())
	host := homehost.New(ctx, opts)
	term := start(d.t, func(shown ui.Options) (int, error) {
		shown.Host = host
		return ui.Home(ctx, shown)
	}, width, height, adjust...)
	d.t.Cleanup(func() {
		interrupt()
		<-term.done
	})
	return term
}

// home returns the screen once its rows have loaded.
func (d desk) home() *terminal {
	term := d.openHome(d.hostOptions(), 140, 36)
	term.see("web", "healthy", "shop:v3")
	return term
}

// goToRow moves the cursor to the row that has a word.
func (term *terminal) goToRow(word string) {
	term.t.Helper()
	term.press("g")
	for moves := 0; term.line("▸", word) == ""; moves++ {
		if term.press("j"); moves > 30 {
			term.t.Fatalf("no row has %q:\n%s", word, term.text())
		}
	}
}

// pickPane turns to a pane.
func (term *terminal) pickPane(name string) {
	term.t.Helper()
	for turns := 0; term.line("["+name+"]") == ""; turns++ {
		if term.press(tab); turns > 10 {
			term.t.Fatalf("there is no pane %s:\n%s", name, term.text())
		}
	}
}

// rowOrder returns which of some names have rows, from the top down.
func (term *terminal) rowOrder(names ...string) (order []string) {
	table, _, _ := strings.Cut(term.text(), "── service/")
	for line := range strings.Lines(table) {
		if fields := strings.Fields(strings.TrimLeft(line, "▸● ")); len(fields) > 2 && slices.Contains(names, fields[1]) {
			order = append(order, fields[1])
		}
	}
	return order
}

// planAndApply presses keys that lead to a plan with a line of these words, checks that nothing has
// been written, and accepts it.
func (d desk) planAndApply(term *terminal, keys []string, words ...string) {
	d.t.Helper()
	before := d.AWS.Counts().Writes
	term.press(keys...)
	term.see("y apply")
	term.see(words...)
	pass(5 * time.Second)
	mustEqual(d.t, "writes before y", d.AWS.Counts().Writes-before, 0)
	term.press("y")
}

func (d desk) image(service string) string {
	return d.AWS.Revision(d.service(service).Serving).Containers[0].Image
}

func TestHomeShowsWhatRuns(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		d.AWS.CrashTasks("prod", "geo", 2)
		pass(20 * time.Second)
		d.Run(engine.Request{Verb: event.VerbLock, Steps: []string{"api"}, Message: "incident", Load: d.cluster("api")}).WantExit(0)
		var term *terminal
		d.wantNoWrite(func() {
			term = d.home()
			term.see("slipway", "prod · 123456789012 · us-east-1", "1 failing · 2 healthy")
			term.see("▸", "! geo", "failing", "2/2", "geo:2.0", "exited with code 1")
			term.see("✓ api", "healthy", "6/6 (4–20)", "api:v3", "ago", "locked: incident")
			term.see("service/geo", "[Cause]")
			mustEqual(t, "the order", term.rowOrder("api", "geo", "web"), []string{"geo", "api", "web"})
		})

		term.press("j")
		d.AWS.DeployImage("prod", "web", registry+"shop:v4")
		term.see("web", "rolling", "shop:v3 → v4")
		mustEqual(t, "the order after a key", term.rowOrder("api", "geo", "web"), []string{"geo", "api", "web"})
		term.see("web", "healthy", "shop:v4")
		term.press("o")
		mustEqual(t, "the order by name", term.rowOrder("api", "geo", "web"), []string{"api", "geo", "web"})
		term.press("o")
		mustEqual(t, "the latest deployment", term.rowOrder("api", "geo", "web")[0], "web")
		term.press("/", "locked", enter)
		mustEqual(t, "the filtered rows", term.rowOrder("api", "geo", "web"), []string{"api"})
		term.press(esc, "n")
		term.see("▸", "geo")
		term.press("q")
		term.exit(event.ExitOK)
	})
}

func (d desk) cluster(services ...string) func(context.Context) (config.Manifest, error) {
	return func(ctx context.Context) (config.Manifest, error) {
		return config.Load(ctx, config.Options{Cluster: "prod", Region: "us-east-1", Services: services})
	}
}

func TestHomeShowsAzureSteps(t *testing.T) {
	manifest := "services: {web: {}}\nsecurity_groups: {edge: {rules: {https: {priority: 100, port: 443, source: '*'}}}}"
	atHome(t, manifest, func(_ *testing.T, d desk) {
		shop := armsim.Group{Subscription: armsim.DefaultSubscription, Name: "shop"}
		d.Azure.SeedNSG(shop.NSG("edge"), armsim.Rule{Name: "ssh", Priority: 500, Source: "10.0.0.0/8", Port: "22"})
		term := d.home()
		term.see("nsg/edge", "succeeded", "1 rule", "1 change pending")
		term.goToRow("nsg/edge")
		term.press("d")
		term.see("nsg/edge is not a service.")
	})
}

func TestHomeGoesToOtherPlaces(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		d.AWS.AddService(awssim.Service{Name: "preview", Cluster: "staging"})
		d.AWS.In("123456789012", "eu-west-1").AddService(awssim.Service{Name: "edge", Cluster: "europe"})
		term := d.openHome(d.hostOptions(), 100, 30)
		term.see("cluster staging")
		term.press("prod", enter)
		term.see("web", "healthy")
		term.goToRow("web")
		d.planAndApply(term, []string{"d", "v4", enter}, "shop:v4")

		term.press(":", "stag", enter)
		term.see("slipway", "staging · 123456789012 · us-east-1")
		term.see("preview", "healthy")
		term.see("1 run under way in another place")
		term.seeNo("web", "healthy")
		term.press(":", "region eu-west-1", enter)
		term.see("europe · 123456789012 · eu-west-1")
		term.see("edge", "healthy")
		pass(time.Minute)
		mustEqual(t, "web's image", d.image("web"), registry+"shop:v4")
		term.press("q")
		term.exit(event.ExitOK)
		term.see("service/web", "succeeded")
	})
}

func TestHomeGoesToOtherEnvironments(t *testing.T) {
	manifest := "services: {web: {}}\nenvironments: {staging: {aws: {cluster: staging}}, live: {}}"
	atHome(t, manifest, func(t *testing.T, d desk) {
		d.AWS.AddService(awssim.Service{Name: "web", Cluster: "staging", Image: registry + "shop:v40"})
		term := d.openHome(d.hostOptions(), 100, 30)
		term.see("environment live")
		term.press("environment stag", enter)
		term.see("web", "healthy", "shop:v40")
		d.planAndApply(term, []string{"=", "5", enter}, "scale from 2 to 5")
		term.see("web", "5/5")
		term.press(":", "live", enter)
		term.see("live · prod · 123456789012")
		term.see("web", "2/2", "shop:v3")
		mustEqual(t, "the count in staging", d.AWS.Service("staging", "web").Desired, 5)
	})
}

func TestHomeSaysWhatToDoWithoutAccessAndOffersTheDemo(t *testing.T) {
	atHome(t, "", func(_ *testing.T, d desk) {
		d.AWS.RejectKey("sandbox")
		term := d.openHome(d.hostOptions(), 80, 24)
		term.see("Nothing to show yet")
		term.see("credentials")
		term.see("explore a simulated account")
		d.AWS.RenewKey("sandbox")
		term.see("web", "healthy")

		term.press(":", "region ap-south-1", enter)
		term.see("there is no ECS cluster in ap-south-1")
		d.wantNoWrite(func() {
			term.press("d")
			term.see("SIMULATED")
			term.see("failing")
		})
	})
}

func TestHomeGreysWhatCannotBeReadAndRecovers(t *testing.T) {
	atHome(t, "", func(_ *testing.T, d desk) {
		allow := d.AWS.Inject(awssim.Fault{Effect: awssim.Deny, Action: "ListTasks"})
		term := d.openHome(d.hostOptions(), 160, 30)
		term.see("web", "unknown", "2/2", "shop:v3", "denied")
		term.seeNo("healthy")
		allow()
		term.see("3 healthy")

		allow = d.AWS.Inject(awssim.Fault{Effect: awssim.Deny, Action: "DescribeScalableTargets"})
		term.see("api", "healthy", "6/6 (?)")
		term.see("DescribeScalableTargets")
		allow()
		term.see("api", "6/6 (4–20)")

		d.AWS.ExpireKey("sandbox", 0)
		term.see("web", "unknown", "2/2", "shop:v3", "not read since")
		term.see("expired")
		term.see("3 unknown")
		d.AWS.RenewKey("sandbox")
		term.see("3 healthy")
		term.seeNo("not read since")
	})
}

func TestAReadOnlyHomeWritesNothingWhateverIsPressed(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		opts := d.hostOptions()
		opts.ReadOnly = true
		term := d.openHome(opts, 140, 36)
		term.see("READ-ONLY")
		d.AWS.DeployImage("prod", "web", registry+"shop:hang")
		term.see("web", "rolling")
		d.wantNoWrite(func() {
			for _, opening := range [][]string{{"g"}, {"j"}, {"G"}, {"l", enter}} {
				term.press(opening...)
				for _, key := range []string{"x", "d", "b", "=", ctrlR, "e", "L", "s", "f", ctrlK, "a", "A", "r", "R", "c", "p"} {
					if term.press(key); key != "x" || term.line("SERVICE") != "" { // a pane has no marks
						term.see("This console is read-only.")
					}
					term.press("2", "y")
				}
			}
		})
		mustEqual(t, "sessions", len(d.AWS.Sessions()), 0)
		term.press("?")
		term.see("go to another environment")
		term.seeNo("deploy:")
	})
}

func TestHomeFitsEveryTerminal(t *testing.T) {
	for _, size := range [][2]int{{60, 15}, {80, 24}, {200, 60}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			atHome(t, "", func(t *testing.T, d desk) {
				d.AWS.CrashTasks("prod", "geo", 2)
				term := d.openHome(d.hostOptions(), size[0], size[1], environ("LANG=C", "NO_COLOR=1"))
				term.see("prod - 123456789012 - us-east-1", "1 failing")
				term.see("! geo", "failing", "2/2", "geo:2.0")
				term.see("api", "healthy", "6/6 (4-20)", "api:v3")
				term.see("d deploy", "? help", "q quit")
				term.press("G")
				term.press("d")
				term.see("v3", "running")
				term.see("enter plan", "esc cancel")
				if at := strings.IndexFunc(term.written(), func(r rune) bool { return r > unicode.MaxASCII }); at >= 0 {
					t.Errorf("the screen is not in ASCII: %.40q", term.written()[at:])
				}
			})
		})
	}
}
