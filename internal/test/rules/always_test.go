package rules

import (
	"fmt"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const alwaysMigrate = "tasks: {migrate: {service: web, command: [bin/migrate], when: always}}\nservices: {web: {needs: [migrate]}}"

// withAndWithoutListing runs a test of alwaysMigrate, whose task takes 20 s, with ListTasks allowed
// and denied.
func withAndWithoutListing(t *testing.T, test func(*testing.T, rig)) {
	for name, denied := range map[string][]string{"ListTasks allowed": nil, "ListTasks denied": {"ListTasks"}} {
		setup{aws: awssim.Options{Timing: awssim.Timing{Job: 20 * time.Second}}}.subtest(t, name, func(t *testing.T, r rig) {
			r.deny(denied...)
			r.Manifest(alwaysMigrate)
			test(t, r)
		})
	}
}

func TestATaskThatAlwaysRunsIsNotReplayed(t *testing.T) {
	withAndWithoutListing(t, func(_ *testing.T, r rig) {
		for i := range 3 {
			r.wantVerdict(r.OtherMachine().Deploy(), migrate, event.Succeeded)
			r.wantEqual("tasks", len(r.AWS.OneOffs()), i+1)
		}
	})
}

func TestAnEarlierSuccessDoesNotHideAFailure(t *testing.T) {
	withAndWithoutListing(t, func(_ *testing.T, r rig) {
		r.Deploy().WantExit(event.ExitOK)
		r.AWS.DecideFate(func(l awssim.Launch) (awssim.Fate, bool) { return awssim.Fate{Kind: awssim.Crash}, l.Service == "" })
		r.wantVerdict(r.Deploy(), migrate, event.Failed)
	})
}

func TestATaskThatAlwaysRunsAdoptsARunningOne(t *testing.T) {
	for earlier := range 2 {
		t.Run(fmt.Sprint(earlier, " earlier runs"), func(t *testing.T) {
			withAndWithoutListing(t, func(_ *testing.T, r rig) {
				for range earlier {
					r.Deploy().WantExit(event.ExitOK)
				}
				first, second := r.twoJobs(10 * time.Second)
				r.wantVerdict(first, migrate, event.Succeeded)
				r.wantVerdict(second, migrate, event.Succeeded)
				r.wantEqual("tasks", len(r.AWS.OneOffs()), earlier+1)
			})
		})
	}
}

func TestATaskThatAlwaysRunsAdoptsItsOwnOnResume(t *testing.T) {
	for earlier := range 2 {
		for _, applied := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d earlier runs, applied %t", earlier, applied), func(t *testing.T) {
				withAndWithoutListing(t, func(_ *testing.T, r rig) {
					for range earlier {
						r.Deploy().WantExit(event.ExitOK)
					}
					p := r.Spawn(engine.Request{}, enginetest.Stop{Signal: enginetest.Kill, At: nthCall("RunTask", 1), Applied: applied}).Wait()
					time.Sleep(10 * time.Minute)
					r.wantVerdict(r.resume(p), migrate, event.Succeeded)
					r.wantEqual("tasks", len(r.AWS.OneOffs()), earlier+1)
				})
			})
		}
	}
}

func TestATaskThatRunsOnChangeStillAdoptsAFinishedOne(t *testing.T) {
	withAndWithoutListing(t, func(_ *testing.T, r rig) {
		r.Manifest("tasks: {migrate: {service: web}}\nservices: {web: {image: 'example/web:v2', needs: [migrate], approve: true}}")
		r.Deploy()
		r.Run(engine.Request{Approve: []string{web}}).WantExit(event.ExitOK)
		r.wantEqual("tasks", len(r.AWS.OneOffs()), 1)
	})
}
