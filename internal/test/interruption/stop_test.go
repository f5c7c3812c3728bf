package interruption

import (
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// A task's id differs from one sandbox to the next, so a stop is no release.
func TestInterruptedStopsOfATask(t *testing.T) {
	for _, at := range stopsAt(release{}, []string{"StopTask"}) {
		t.Run(scenario{}.then(at).String(), func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{AWS: awssim.Options{Timing: timing}}, func(t *testing.T, rig *enginetest.Rig) {
				rig.AWS.AddService(web)
				rig.Manifest("services: {web: {}}")
				task := rig.AWS.Tasks("prod", "web")[0].ID
				request := engine.Request{Verb: event.VerbStop, Steps: []string{"web"}, Task: task}
				first := rig.Spawn(request, enginetest.Stop{Signal: at.signal, Applied: at.moment == after, At: enginetest.IsWrite}).Wait()
				if !first.Signalled() || !first.Resumable() {
					t.Fatalf("it was not interrupted:\n%s", first.Session)
				}
				rig.Spawn(engine.Request{Resume: first.ID()}, enginetest.Stop{}).Wait().Want("service/web", event.Succeeded)
				for _, each := range rig.AWS.Tasks("prod", "web") {
					if stopped := each.Status == "STOPPED"; stopped != (each.ID == task) {
						t.Errorf("task %s is %s, and the stop was for %s", each.ID, each.Status, task)
					}
				}
				if applied := rig.AWS.Counts().Applied; applied != 1 {
					t.Errorf("%d writes were carried out", applied)
				}
			})
		})
	}
}
