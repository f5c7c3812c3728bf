package interruption

import (
	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func init() {
	autoscaled := []awssim.Service{{Name: "web", Autoscaling: awssim.Capacity{Min: 1, Max: 3}}}
	withCount := engine.Request{Verb: event.VerbScale, Counts: map[string]int32{"web": 5}, Min: new(int32(4)), Max: new(int32(6))}
	intoRange := engine.Request{Verb: event.VerbScale, Steps: []string{"web"}, Min: new(int32(3))}
	undo := engine.Request{Verb: event.VerbRollback}
	everyKind := fullRelease(goodAPI)[:4] // a task, a service, a definition and a group
	everyKind[1] = webStep("image: 'example/web:v2', " + everything)
	releases = append(releases,
		release{name: "bounds and count", request: withCount, services: autoscaled, steps: []step{webStep("")}},
		release{name: "bounds that move the count", request: intoRange, services: autoscaled, steps: []step{webStep("")}},
		release{name: "undoing bounds", request: undo, undoes: &withCount, services: autoscaled, steps: []step{webStep("")}},
		release{name: "undoing a release", request: undo, undoes: &engine.Request{}, services: webAndAPI, steps: everyKind},
	)
}
