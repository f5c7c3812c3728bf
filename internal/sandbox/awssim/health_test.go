package awssim_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestAnUnhealthyTaskIsReplacedFirstIfThereIsRoom(t *testing.T) {
	for name, c := range map[string]struct {
		settings      string
		fewestRunning int
	}{
		"room":    {`{}`, 4},
		"no room": {`{"deploymentConfiguration": {"minimumHealthyPercent": 50, "maximumPercent": 100}, "availabilityZoneRebalancing": "DISABLED"}`, 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cloud := awssim.New(awssim.Options{})
				cloud.AddService(awssim.Service{Name: "web", Desired: 4, Settings: c.settings})
				cloud.FailHealthChecks("prod", "web", 2)
				if healthy := cloud.Service("prod", "web").Healthy["web:1"]; healthy != 2 {
					t.Errorf("%d tasks are healthy, want 2", healthy)
				}
				fewest := 4
				for range 600 {
					time.Sleep(100 * time.Millisecond)
					fewest = min(fewest, cloud.Service("prod", "web").Running["web:1"])
				}
				web := cloud.Service("prod", "web")
				if fewest != c.fewestRunning || !web.Steady || web.Last().FailedTasks != 2 {
					t.Errorf("at least %d ran (want %d), steady %t, %d failed tasks", fewest, c.fewestRunning, web.Steady, web.Last().FailedTasks)
				}
			})
		})
	}
}
