package ecsfile

import (
	"slices"

	"github.com/slipway/slipway/config/internal/fault"
	"github.com/slipway/slipway/config/internal/tree"
)

// mostTargets is far more containers or volumes than ECS takes, and keeps the search among them short.
const mostTargets = 200

// checkLinks finds the entries that name nothing, or something that the definition lacks. ECS
// refuses them only on registration, when other steps may have been deployed. whole is nil for a
// bare array, whose volumes are those of the running revision.
func (r Reader) checkLinks(containers []*tree.Node, whole *tree.Node) {
	for _, c := range containers {
		r.require(c, "environment", "name")
		r.require(c, "secrets", "name", "valueFrom")
		r.refer(c, "dependsOn", "containerName", "container", containers)
		r.refer(c, "volumesFrom", "sourceContainer", "container", containers)
		if volumes := whole.Get("volumes"); whole != nil && !volumes.Is(tree.Invalid) {
			r.refer(c, "mountPoints", "sourceVolume", "volume", volumes.Elements())
		}
		r.warnOfRepeats(c.Get("environment").Elements())
	}
}

// require checks that each item of a container's list has the keys.
func (r Reader) require(container *tree.Node, list string, keys ...string) {
	for _, item := range container.Get(list).Elements() {
		for _, key := range keys {
			if value := item.Get(key); item.Is(tree.Map) && !value.Is(tree.Invalid) && value.Str() == "" {
				r.Faults.Add(item.At, "this item of %s has no %s; add one, or remove the item", list, key)
			}
		}
	}
}

// refer checks that key, in each item of a container's list, is the name of one of targets.
func (r Reader) refer(container *tree.Node, list, key, noun string, targets []*tree.Node) {
	items := container.Get(list).Elements()
	if len(items) == 0 || len(targets) > mostTargets {
		return
	}
	var names []string
	for _, target := range targets {
		if target.Is(tree.Invalid) || target.Get("name").Is(tree.Invalid) {
			return // it may be the one
		}
		names = append(names, target.Get("name").Str())
	}
	for _, item := range items {
		if name := item.Get(key); name.Str() != "" && !slices.Contains(names, name.Text) && !r.Faults.Full() {
			r.Faults.Add(name.At, "the task definition has no %s %s; %s", noun, name.Quote(), fault.Suggest(name.Text, names, "add it, or remove this item of "+list))
		}
	}
}

func (r Reader) warnOfRepeats(environment []*tree.Node) {
	values := make(map[string]string, len(environment))
	for _, variable := range environment {
		name, value := variable.Get("name"), variable.Get("value").Str()
		if first, seen := values[name.Str()]; seen && first != value && name.Str() != "" {
			r.Faults.Warn(name.At, "the environment has %s twice, and the later value counts; remove one", name.Quote())
		}
		values[name.Str()] = value
	}
}
