package ecs_test

import (
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestADenialOfOneServiceLeavesTheOthersFresh(t *testing.T) {
	scene(t, nil, func(t *testing.T, r rig) {
		const denied, alsoDenied, neighbour = "service/s3", "service/s5", "service/s4"
		r.fleet(10, awssim.Service{})
		out := r.standingWatch()
		allow := r.AWS.Inject(awssim.Fault{Effect: awssim.Deny, Action: "DescribeServices", Subject: "s3"})
		allowToo := r.AWS.Inject(awssim.Fault{Effect: awssim.Deny, Action: "DescribeServices", Subject: "s5"})
		contains(t, staleAfter(out, denied, 10*time.Second), "denied")
		equal(t, "the neighbour's staleness", staleAfter(out, neighbour, 0), "")
		before := len(enginetest.All[*event.Staleness](out, neighbour))
		r.AWS.CrashTasks("prod", "s4", 2)
		equal(t, "the neighbour's health", statusAfter(out, neighbour, time.Minute).Health, event.HealthFailing)
		equal(t, "its later staleness events", len(enginetest.All[*event.Staleness](out, neighbour)), before)

		allow()
		equal(t, "staleness once it is allowed", staleAfter(out, denied, time.Minute), "")
		contains(t, staleAfter(out, alsoDenied, 0), "denied")
		allowToo()
		equal(t, "staleness once both are", staleAfter(out, alsoDenied, 20*time.Second), "")
	})
}
