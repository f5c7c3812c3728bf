package stopped_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/internal/ecs/stopped"
	"github.com/slipway/slipway/engine/internal/worker"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestRepeatedReadsCostLittle(t *testing.T) {
	for name, c := range map[string]struct {
		// services are asked about, and another has noise stopped tasks.
		services, noise int
		// The listings of the first round, and of each later one.
		first, later int
	}{
		"a few services":  {services: 3, first: 3, later: 3},
		"many":            {services: 8, first: 1, later: 1},
		"a noisy cluster": {services: 4, noise: 101, first: 1 + 4, later: 4},
	} {
		t.Run(name, func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
				for i := range c.services {
					rig.AWS.AddService(awssim.Service{Name: fmt.Sprint("s", i)})
				}
				rig.AWS.AddService(awssim.Service{Name: "noise", Desired: c.noise})
				rig.AWS.CrashTasks("prod", "noise", c.noise)
				rig.AWS.CrashTasks("prod", "s0", 2)

				pool := awsapi.NewPool(awsapi.Options{
					Access:  access.Options{Simulator: rig.Engine.Simulator, Transport: rig.Engine.Transport},
					Budgets: &pace.Budgets{}, Note: func(note string) { t.Error(note) },
				})
				defer pool.Close()
				reader := worker.New(worker.Config{})
				session, err := pool.Session(t.Context(), reader, spec.AWS{Region: "us-east-1"})
				if err != nil {
					t.Fatal(err)
				}
				store := stopped.NewStore(session, 10*time.Minute)
				round := func(after time.Duration, ofFirst, listings, descriptions int) {
					t.Helper()
					time.Sleep(after)
					rig.AWS.ResetCalls()
					for i := range c.services {
						tasks, err := store.Of(t.Context(), reader, stopped.Service{Cluster: "prod", Name: fmt.Sprint("s", i)}, c.services)
						if err != nil || len(tasks) != ofFirst {
							t.Fatalf("s%d has %d tasks (%v), want %d", i, len(tasks), err, ofFirst)
						}
						ofFirst = 0
					}
					if listed, described := len(rig.AWS.Calls("ListTasks")), len(rig.AWS.Calls("DescribeTasks")); listed != listings || described != descriptions {
						t.Fatalf("%d listings and %d descriptions, want %d and %d", listed, described, listings, descriptions)
					}
				}
				round(time.Minute, 2, c.first, 1)
				round(time.Minute, 2, c.later, 0)
				rig.AWS.CrashTasks("prod", "s0", 1)
				round(time.Minute, 3, c.later, 1)
				round(7*time.Minute+30*time.Second, 1, c.later, 0)
			})
		})
	}
}
