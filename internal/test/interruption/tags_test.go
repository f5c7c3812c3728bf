package interruption

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// Locks and messages are tags on more than a service, which an outcome does not hold.
func TestInterruptedLocksAndMessages(t *testing.T) {
	for _, c := range []struct {
		request             engine.Request
		step, resource, key string
		// before and after are the tag's values.
		before, after string
	}{
		{engine.Request{Verb: event.VerbLock, Message: "why", LockFor: time.Hour}, "cluster/prod", "cluster/prod", "slipway:lock", "old", "why"},
		{engine.Request{Verb: event.VerbUnlock, Steps: []string{"web"}}, "service/web", "service/prod/web", "slipway:lock", "old", ""},
		{engine.Request{Message: "why"}, "service/web", "task-definition/web:2", "slipway:message", "", "why"},
	} {
		for _, at := range stopsAt(release{}, []string{"TagResource"}) {
			t.Run(c.resource+" "+scenario{}.then(at).String(), func(t *testing.T) {
				enginetest.Run(t, sandbox.Options{AWS: awssim.Options{Timing: timing}}, func(t *testing.T, rig *enginetest.Rig) {
					rig.AWS.AddService(web)
					rig.Manifest("services: {web: {image: 'example/web:v2'}}")
					if c.before != "" {
						rig.AWS.Tag(c.resource, map[string]string{c.key: c.before})
					}
					first := rig.Spawn(c.request, enginetest.Stop{Signal: at.signal, Applied: at.moment == after, At: func(req *http.Request) bool {
						return enginetest.IsWrite(req) && strings.HasSuffix(req.Header.Get("X-Amz-Target"), "agResource")
					}}).Wait()
					if !first.Signalled() || !first.Resumable() {
						t.Fatalf("it was not interrupted:\n%s", first.Session)
					}
					rig.Spawn(engine.Request{Resume: first.ID()}, enginetest.Stop{}).Wait().Want(c.step, event.Succeeded)
					if got := rig.AWS.Tags(c.resource)[c.key]; got != c.after {
						t.Errorf("%s is %q, want %q", c.key, got, c.after)
					}
				})
			})
		}
	}
}
