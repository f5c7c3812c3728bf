package interruption

import (
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const movingImage = awssim.DefaultAccount + ".dkr.ecr." + awssim.DefaultRegion + ".amazonaws.com/web:latest"

// waysBack are the runs that take back what somebody else has deployed.
var waysBack = []release{
	wayBack("abort", engine.Request{Verb: event.VerbAbort}, rollOutForEver),
	wayBack("rollback of a rollout", engine.Request{Verb: event.VerbRollback}, rollOutForEver),
	wayBack("rollback, stop denied", engine.Request{Verb: event.VerbRollback}, func(rig *enginetest.Rig) {
		rig.AWS.Inject(awssim.Fault{Action: "StopServiceDeployment", Effect: awssim.Deny})
		rollOutForEver(rig)
	}),
	wayBack("rollback to a time, pinned", engine.Request{Verb: event.VerbRollback, Before: "30m"}, func(rig *enginetest.Rig) {
		rig.AWS.PushImage(movingImage)
		rig.AWS.DeployImage(awssim.DefaultCluster, "web", "example/web:v2")
		time.Sleep(time.Minute)
	}),
}

func wayBack(name string, request engine.Request, before func(*enginetest.Rig)) release {
	request.Steps = []string{"web"}
	services := []awssim.Service{{Name: "web", Image: movingImage, Earlier: []string{"example/web:old"}}}
	return release{name: name, request: request, services: services, steps: []step{webStep("")}, before: before}
}

func rollOutForEver(rig *enginetest.Rig) {
	rig.AWS.DeployImage(awssim.DefaultCluster, "web", "example/web:v2-hang")
}
