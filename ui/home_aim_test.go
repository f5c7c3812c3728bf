package ui_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cli/homehost"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/ui"
)

// These tests are about what a key on the home screen reaches, and about runs that must stay in reach.

const gatedWeb = "services: {web: {approve: true}, geo: {}}"

func TestNoKeyFollowsTheFilesAwayFromWhatIsShown(t *testing.T) {
	atHome(t, "services: {web: {}}", func(_ *testing.T, d desk) {
		d.AWS.AddService(awssim.Service{Name: "web", Cluster: "staging", Image: registry + "shop:v40", Exec: true})
		term := d.home()
		d.Manifest("services: {web: {}}\naws: {region: us-east-1, cluster: staging}")
		d.wantNoWrite(func() {
			for _, keys := range [][]string{{ctrlR}, {"d", "v4", enter}, {"=", "2", enter}, {"s"}, {"f", "8080:80", enter}} {
				term.press(keys...)
				term.see("service/web is shown in", "cluster prod")
				term.seeNo("y apply")
				term.press(esc)
			}
		})
		term.press(":", "manifest", enter)
		term.see("web", "healthy", "shop:v40")
		d.planAndApply(term, []string{"=", "5", enter}, "cluster staging")
		term.see("web", "5/5")
	})
}

func TestRollingBackInHistoryGoesNowhereButToTheCursor(t *testing.T) {
	t.Run("while it cannot be read", func(t *testing.T) {
		atHome(t, "", func(_ *testing.T, d desk) {
			term := d.home()
			d.AWS.Inject(awssim.Fault{Effect: awssim.Slow, Action: "ListServiceDeployments", Lag: 10 * time.Second})
			term.goToRow("web")
			term.press(enter, "b")
			term.see("No deployment is selected")
		})
	})
	t.Run("without a host", func(t *testing.T) {
		atHome(t, "services: {web: {}}", func(_ *testing.T, d desk) {
			term := d.open(engine.Request{Verb: event.VerbWatch})
			term.see("web", "healthy")
			term.press(enter)
			term.see("shop:v1")
			term.press("G", "b")
			term.see("cannot go back to a chosen deployment")
		})
	})
}

func TestARunStaysInReachWhateverWayLeadsBack(t *testing.T) {
	atHome(t, gatedWeb, func(_ *testing.T, d desk) {
		d.AWS.In("123456789012", "eu-west-1").AddService(awssim.Service{Name: "web", Image: registry + "shop:v40"})
		opts := d.hostOptions()
		opts.Source.Region = ""
		term := d.openHome(opts, 140, 36)
		term.see("web", "healthy")
		term.goToRow("web")
		d.planAndApply(term, []string{"d", "v5", enter}, "shop:v5-crash")
		term.see("web", "at gate")

		term.press(":", "region eu-west-1", enter)
		term.see("web", "healthy", "shop:v40")
		term.see("1 run waiting for you in another place")
		term.press(":", "region us-east-1", enter)
		term.see("web", "at gate")
		term.goToRow("web")
		term.press("c", ":", "region eu-west-1", enter)
		term.see("1 run ended badly in another place")
		term.press(":")
		term.see("▸ run", "deploy web", "ended badly")
		term.press(enter)
		term.see("web", "rolled back")
		term.see("r retry")
	})
}

func TestOneRunDoesNotHideAnotherOnItsService(t *testing.T) {
	t.Run("a gate", func(t *testing.T) {
		atHome(t, gatedWeb, func(_ *testing.T, d desk) {
			term := d.home()
			term.goToRow("web")
			d.planAndApply(term, []string{"d", "v4", enter}, "shop:v4")
			term.see("web", "at gate")
			d.AWS.Inject(awssim.Fault{Effect: awssim.Deny, Action: "TagResource"})
			d.planAndApply(term, []string{"L", "wait", enter}, "wait")
			pass(time.Minute)
			term.see("web", "at gate")
		})
	})
	t.Run("a bad ending", func(t *testing.T) {
		atHome(t, "", func(_ *testing.T, d desk) {
			term := d.home()
			term.goToRow("web")
			d.planAndApply(term, []string{"d", "v5", enter}, "shop:v5-crash")
			term.see("1 ended badly")
			d.AWS.Inject(awssim.Fault{Effect: awssim.Slow, Action: "TagResource"})
			d.planAndApply(term, []string{"L", "wait", enter}, "wait")
			pass(time.Minute)
			term.see("1 ended badly")
			d.planAndApply(term, []string{"L"}, "service/web")
			pass(time.Minute)
			d.planAndApply(term, []string{"d", "v4", enter}, "shop:v4")
			term.see("3 healthy")
		})
	})
}

func TestAQueuedStepIsFailingIfItsServiceIsAndTheCursorStaysWithItsRun(t *testing.T) {
	manifest := "services: {api: {}, geo: {}, web: {needs: [migrate]}}\ntasks: {migrate: {service: web, command: [migrate], approve: true}}"
	atHome(t, manifest, func(_ *testing.T, d desk) {
		term := d.home()
		term.goToRow("web")
		d.planAndApply(term, []string{"d", "v4", enter}, "task/migrate")
		term.see("task/migrate", "at gate")
		d.AWS.CrashTasks("prod", "web", 2)
		term.see("1 failing")
		term.goToRow("task/migrate")
		term.press("c")
		term.see("web", "shop:v4", "succeeded")
		term.see("▸", "web")
	})
}

func TestATypedRegionStaysInTheDemo(t *testing.T) {
	atHome(t, "", func(_ *testing.T, d desk) {
		opts := d.hostOptions()
		opts.Source.Region = "ap-south-1"
		term := d.openHome(opts, 140, 36)
		term.see("there is no ECS cluster")
		term.press("d")
		term.see("SIMULATED", "failing")
		term.press(":", "region ca-central-1", enter)
		term.see("region ca-central-1")
		term.see("SIMULATED")
	})
}

func TestAPromptTakesAPasteWholeOrNotAtAll(t *testing.T) {
	paste := func(text string) string { return "\x1b[200~" + text + "\x1b[201~" }
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		term.press("e", "KEY=", paste("first\rsecond"))
		term.see("several lines")
		term.press("\x1b[200~")
		for range 50 {
			term.press(strings.Repeat("k", 100))
		}
		term.press("\x1b[201~")
		term.see("longer than")
		d.planAndApply(term, []string{paste("whole\r"), enter}, "KEY")
		term.see("api", "succeeded")
		mustEqual(t, "the value", d.AWS.Revision(d.service("api").Serving).Containers[0].Environment["KEY"], "whole")
	})
}

// A slowHost takes a while to find that nobody need sign in.
type slowHost struct{ host.Host }

func (slowHost) SignIn(context.Context, host.Place) host.Program {
	time.Sleep(time.Second)
	return nil
}

func TestNoWatchOutlivesItsPlace(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		ctx, interrupt := context.WithCancel(context.Background())
		term := start(t, func(shown ui.Options) (int, error) {
			shown.Host = slowHost{homehost.New(ctx, d.hostOptions())}
			return ui.Home(ctx, shown)
		}, 100, 30)
		t.Cleanup(func() {
			interrupt()
			<-term.done
		})
		term.press("r", "r", "r")
		term.see("web", "healthy")
		pass(10 * time.Second)
		term.press(":", "region ap-south-1", enter)
		term.see("there is no ECS cluster")
		d.AWS.ResetCalls()
		pass(time.Minute)
		mustEqual(t, "polls of the place that was left", len(d.AWS.Calls("DescribeServices")), 0)
	})
}
