package ui_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestDeployFromThePicker(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		term.goToRow("web")
		d.wantNoWrite(func() {
			term.press("d")
			term.see("▸ v5-crash", "pushed")
			term.see("v3", "running")
			term.press("v4")
			term.seeNo("v5-crash")
			term.see("▸ v4 ")
			term.press(ctrlU, "v6-missing", enter)
			term.see("is not in ECR")
			term.see("› v6-missing")
			term.press(ctrlU, "40", enter)
			term.see("+", "shop:v40")
			term.press(esc)
			term.see("▸", "web", "healthy")
		})
		d.planAndApply(term, []string{"d", "v4", enter}, "+", "shop:v4")
		term.see("web", "rolling out", "v3 → v4")
		term.press(esc)
		term.see("web", "healthy", "shop:v4", "succeeded")
		mustEqual(t, "web's image", d.image("web"), registry+"shop:v4")
		term.press("q")
		term.exit(event.ExitOK)
		term.see("service/web", "succeeded", "v4")
	})
}

func TestThePickerOffersPastImagesOfAnotherRegistry(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		term.goToRow("geo")
		term.press("d")
		term.see("1.0", "deployed")
		d.planAndApply(term, []string{"1", enter}, "geo:2.0 → example/geo:1")
		term.see("geo", "healthy", "geo:1 ")
		mustEqual(t, "geo's image", d.image("geo"), "example/geo:1")
	})
}

func TestAReleaseGoesThroughItsMigrationAndGate(t *testing.T) {
	manifest := fmt.Sprintf(`
services:
  api: {image: "%[1]sapi:${tag}", needs: [web], approve: true}
  web: {image: "%[1]sshop:${tag}", needs: [migrate]}
  geo: {image: "example/geo:1.0"}
tasks:
  migrate: {service: web, command: [migrate]}`, registry)
	atHome(t, manifest, func(t *testing.T, d desk) {
		term := d.home()
		term.press("x", "x")
		term.see("2 marked")
		d.planAndApply(term, []string{"d", "v4", enter}, "task/migrate")
		term.see("task/migrate", "running")
		mustEqual(t, "web during the migration", d.image("web"), registry+"shop:v3")
		term.seeNo("marked")
		term.see("api", "at gate")
		term.see("1 waiting for you")
		mustEqual(t, "api at its gate", d.image("api"), registry+"api:v3")
		term.press("n", "c")
		term.see("api", "healthy", "api:v4")
		mustEqual(t, "the images", []string{d.image("api"), d.image("web"), d.image("geo")}, []string{registry + "api:v4", registry + "shop:v4", "example/geo:2.0"})
		mustEqual(t, "the migration's image", d.AWS.OneOffs()[0].Containers[0].Image, registry+"shop:v4")
		term.seeNo("task/migrate")
	})
}

func TestSeveralRunsAreUnderWayAndLeavingSaysHowToResume(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		d.planAndApply(term, []string{"d", "hang", enter}, "api:hang")
		term.goToRow("geo")
		d.planAndApply(term, []string{"d", "hang", enter}, "geo:hang")
		term.goToRow("web")
		d.planAndApply(term, []string{"d", "v5", enter}, "shop:v5-crash")
		term.see("web", "tasks failing")
		term.see("web", "healthy", "shop:v3", "rolled back")
		term.see("[Cause]")
		term.press("r")
		term.see("web", "tasks failing")
		term.see("web", "healthy", "rolled back")
		term.press("t")
		term.see("API budgets")
		term.press(esc, esc)
		term.seeNo("esc dismiss")

		term.goToRow("geo")
		term.press("a")
		term.see("rolls back to geo:2")
		term.press("y")
		term.see("geo", "healthy", "aborted")
		mustEqual(t, "geo's rollout", d.service("geo").Last().Outcome, awssim.RolledBack)

		d.wantNoWrite(func() {
			term.press("q")
			term.exit(event.ExitUnknown)
		})
		mustEqual(t, "api's rollout", d.service("api").Last().Outcome, awssim.Rolling)
		for _, text := range []string{"rolled back", "aborted", "slipway resume"} {
			mustEqual(t, "the summaries have "+text, strings.Contains(term.written()[strings.LastIndex(term.written(), "\x1b[?1049l"):], text), true)
		}
	})
}

func TestRollBackFromHome(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		term.goToRow("web")
		d.planAndApply(term, []string{"b"}, "roll web back from web:3", "to web:2")
		term.see("web", "healthy", "shop:v2")

		term.pickPane("History")
		term.press(enter)
		term.see("shop:v1")
		term.press("G")
		d.planAndApply(term, []string{"b"}, "to web:1")
		term.see("web", "healthy", "shop:v1")
		d.wantServing("web", "web:1")
		mustEqual(t, "the others", d.image("geo"), "example/geo:2.0")
	})
}

func TestScaleAndRestartMarkedRows(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		term.press("=", "many", enter)
		term.see("type a count such as 6")
		term.press(ctrlU, "9-3", enter)
		term.see("lies above")
		d.planAndApply(term, []string{ctrlU, "8 5-30", enter}, "service/api")
		term.see("api", "8/8 (5–30)")
		mustEqual(t, "api's bounds", d.AWS.Autoscaling("prod", "api"), awssim.Capacity{Min: 5, Max: 30})

		d.planAndApply(term, []string{"j", "x", "x", "=", "3", enter}, "2 to update")
		term.see("geo", "3/3")
		term.see("web", "3/3")
		mustEqual(t, "the counts", []int{d.service("api").Desired, d.service("geo").Desired, d.service("web").Desired}, []int{8, 3, 3})
		term.press("=", "3", enter)
		term.see("Nothing to change.")

		deployments := func() (n []int) {
			for _, name := range []string{"api", "geo", "web"} {
				n = append(n, len(d.service(name).Deployments))
			}
			return n
		}
		before := deployments()
		d.planAndApply(term, []string{esc, "g", "x", "x", ctrlR}, "2 to update")
		pass(time.Minute)
		mustEqual(t, "the deployments", deployments(), []int{before[0] + 1, before[1] + 1, before[2]})
	})
}

func TestSetAndUnsetAVariable(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		term.goToRow("web")
		term.press("e", "MODE", enter)
		term.see("type NAME=VALUE")
		d.planAndApply(term, []string{"=maintenance", enter}, "MODE", "(hidden)")
		term.see("web", "succeeded")
		d.planAndApply(term, []string{"e", "-TOKEN", enter}, "TOKEN")
		pass(time.Minute)
		mustEqual(t, "the variables", d.AWS.Revision(d.service("web").Serving).Containers[0].Environment, map[string]string{"MODE": "maintenance"})
		term.press("q")
		term.exit(event.ExitOK)
		mustEqual(t, "a value that was never typed is shown", strings.Contains(term.written(), "old-secret"), false)
	})
}

func TestLockAndUnlock(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		term.goToRow("web")
		d.planAndApply(term, []string{"L", "cart is down", tab, enter}, "cart is down")
		term.see("web", "locked: cart is down")
		mustEqual(t, "the lock's tags", len(d.AWS.Tags("service/prod/web")), 3)
		d.wantNoWrite(func() {
			term.press("d", "v4", enter)
			term.see("cart is down")
			term.see("› v4")
			term.press(esc)
		})
		d.planAndApply(term, []string{"L"}, "service/web")
		pass(time.Minute)
		term.seeNo("locked")
		mustEqual(t, "the tags that are left", len(d.AWS.Tags("service/prod/web")), 0)
	})
}

func TestStopTheTaskUnderTheCursor(t *testing.T) {
	atHome(t, "", func(t *testing.T, d desk) {
		term := d.home()
		term.goToRow("web")
		term.press(ctrlK)
		term.see("No task is selected")
		term.pickPane("Tasks")
		term.press(enter)
		term.see("▸", "running")
		term.press("j")
		task := regexp.MustCompile(`[0-9a-f]{8,32}`).FindString(term.line("▸", "running"))
		d.planAndApply(term, []string{ctrlK}, task[:8])
		term.see("web", "succeeded")
		stops := d.AWS.Calls("StopTask")
		mustEqual(t, "the stops", len(stops), 1)
		mustEqual(t, "that task was stopped", strings.Contains(string(stops[0].Request), task), true)
	})
}
