package ecs_test

import (
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
)

func TestAResumedRestoreLeavesTheTagsOfALaterRelease(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		release := func(tag string) {
			r.image(tag, "bake: 1m", "service_definition: {tags: [{key: release, value: "+tag+"}]}")
		}
		r.Engine.StateDir = t.TempDir()
		release("dies")
		out := r.Start(engine.Request{Yes: true, FailFast: true})
		out.AwaitPhase(web, event.PhaseBaking)
		untagged := make(chan struct{})
		r.onceAfter("UntagResource", func() { close(untagged) })
		<-untagged
		time.Sleep(time.Second)
		resume := engine.Request{Resume: out.Detach().Finished().Run, FailFast: true}

		time.Sleep(time.Hour)
		release("hotfix")
		r.Deploy().Want(web, event.Succeeded)

		release("dies")
		r.Run(resume).Want(web, event.Superseded)
		equal(t, "the release tag", r.ServiceConfig("web").Tags["release"], "hotfix")
	})
}
