package ecs_test

import (
	"os"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
)

// The first release wrote the journal. ECS had rolled the image back, and the run was detached as it
// set out to restore the count.
func TestAVersion1UndoOfTheCountResumes(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.image("crash", "desired_count: 6")
		r.want(r.Deploy(), event.RolledBack, "web:1")
		time.Sleep(time.Minute)

		r.Engine.StateDir = t.TempDir()
		if err := os.CopyFS(r.Engine.StateDir, os.DirFS("testdata/v1-count-undo")); err != nil {
			t.Fatal(err)
		}
		out := r.Run(engine.Request{Resume: "20000101-000000-000b3n", OnFailure: engine.Rollback})
		r.want(out, event.RolledBack, "web:1")
		equal(t, "the count", r.truth().Desired, 2)
	})
}
