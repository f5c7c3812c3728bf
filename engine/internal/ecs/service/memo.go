package service

import (
	"maps"

	"github.com/slipway/slipway/engine/internal/ecs/controller"
	"github.com/slipway/slipway/engine/internal/step"
)

// The keys of a try's memo, beside those of the way back. Journals hold them, so they never change
// their meaning.
const (
	memoWrite    = "write"    // the kind of write that may have been sent
	memoStopped  = "stopped"  // the verdict, once slipway has set out to put the change back
	memoEnds     = "ends"     // the same, if the write is the one that does so
	memoRestored = "restored" // set once the change has been put back
	memoTheirs   = "theirs"   // what the undoing of a run leaves alone, in words
	memoBaking   = "baking"   // when the bake began, or baked
)

const baked = "done"

// The kinds of write.
const (
	writeTags     = "tags"
	writeSettings = "settings" // which start no deployment
	writeCreate   = "create"
	writeDeploy   = "deploy"
	writeForce    = "force"
	writeNone     = "join"
)

func kindOf(request controller.Request) string {
	switch {
	case request.Create:
		return writeCreate
	case request.Forced:
		return writeForce
	case request.Deploys():
		return writeDeploy
	}
	return writeSettings
}

// isDeployment reports whether a kind of write leaves a deployment to follow.
func isDeployment(write string) bool {
	return write != "" && write != writeTags && write != writeSettings
}

func withKeys(memo, more step.Memo) step.Memo {
	maps.Copy(memo, more)
	return memo
}
