// Package ecsfile reads task and service definitions in the forms that people keep them in, and
// returns them as the ECS API takes them.
package ecsfile

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/config/internal/fault"
	"github.com/slipway/slipway/config/internal/keys"
	"github.com/slipway/slipway/config/internal/shape"
	"github.com/slipway/slipway/config/internal/tree"
)

// A Reader reads parsed definitions, whose variables have been substituted.
type Reader struct {
	Faults *fault.List
	// Lenient reads as ecspresso does: an unknown key is a warning, and no other tool's form is read.
	Lenient bool
}

var containerList = shape.TaskDefinition.Member("containerDefinitions").Shape

func (r Reader) conform(n *tree.Node, s *shape.Shape, name string) *tree.Node {
	checker := shape.Checker{Faults: r.Faults, Lenient: r.Lenient, Root: s}
	if s == containerList {
		checker.Root = shape.TaskDefinition
	}
	if !r.Lenient {
		n = withoutUnfilled(checker.DecodeText(n, s, name), s)
	}
	out := checker.Conform(n, s, name)
	if out == nil {
		r.Faults.Add(n.At, "%s is empty; fill it in, or check the command that wrote the file", name)
		return &tree.Node{Kind: tree.Invalid, At: n.At}
	}
	return out
}

// Task returns a RegisterTaskDefinition request as a Map, a bare array of containers as a List, or
// an Invalid node.
func (r Reader) Task(n *tree.Node) *tree.Node {
	before := r.Faults.Count()
	if r.isOtherThan(taskFile, n) {
		return &tree.Node{Kind: tree.Invalid, At: n.At}
	}
	if n = r.fromTerraform(n); n.Is(tree.List) {
		n = r.conform(n, containerList, "the containers")
		r.checkContainers(n, nil, r.Faults.Count() == before)
		return n
	}
	if inner := n.Get("taskDefinition"); inner.Is(tree.Map) {
		n = addOuterKeys(inner, n.Without("taskDefinition", "ResponseMetadata"))
	}
	if n = r.conform(n, shape.TaskDefinition, "the task definition"); !n.Is(tree.Map) {
		return n
	}
	sound := r.Faults.Count() == before
	if containers := n.Get("containerDefinitions"); containers != nil {
		r.checkContainers(containers, n, sound)
	} else if sound {
		r.Faults.Add(n.At, "the task definition has no containerDefinitions; add them")
	}
	return withoutReservedTags(n)
}

// addOuterKeys copies in the keys that are outside a definition's wrapper, such as its tags.
func addOuterKeys(inner, beside *tree.Node) *tree.Node {
	out := *inner
	out.Pairs = slices.Clone(inner.Pairs)
	for _, p := range beside.Pairs {
		if !p.Value.Is(tree.List) || len(p.Value.Items) > 0 {
			out.Pairs = append(out.Pairs, p)
		}
	}
	return &out
}

// checkContainers reports a missing key only if there is no other fault: it may just be misspelled.
func (r Reader) checkContainers(list, whole *tree.Node, sound bool) {
	if !sound || !list.Is(tree.List) {
		return
	}
	if len(list.Items) == 0 {
		r.Faults.Add(list.At, "there is no container; add one")
		return
	}
	names, essential := map[string]bool{}, false
	for _, c := range list.Items {
		switch name := c.Get("name"); {
		case c.Is(tree.Invalid) || name.Is(tree.Invalid):
		case name.Str() == "":
			r.Faults.Add(c.At, "this container has no name; add one")
		case !keys.ECSName.Matches(name.Text):
			r.Faults.Add(name.At, "%s cannot name a container; use %s", name.Quote(), keys.ECSName.Want)
		case names[name.Text]:
			r.Faults.Add(name.At, "two containers are named %s; rename one", name.Quote())
		default:
			names[name.Text] = true
		}
		essential = essential || c.Get("essential").Str() != "false"
	}
	if !essential {
		r.Faults.Add(list.At, "no container is essential, and ECS needs one that is; set essential to true")
	}
	r.checkLinks(list.Items, whole)
}

// withoutReservedTags drops the tags that only AWS may set, and an empty list, which ECS refuses.
func withoutReservedTags(n *tree.Node) *tree.Node {
	tags := slices.DeleteFunc(slices.Clone(n.Get("tags").Elements()), func(tag *tree.Node) bool {
		return strings.HasPrefix(strings.ToLower(tag.Get("key").Str()), "aws:")
	})
	if len(tags) == 0 {
		return n.Without("tags")
	}
	return n.With("tags", &tree.Node{Kind: tree.List, Items: tags, At: n.Get("tags").At})
}

// Service returns a CreateService request as a Map, or an Invalid node.
func (r Reader) Service(n *tree.Node) *tree.Node {
	if r.isOtherThan(serviceFile, n) {
		return &tree.Node{Kind: tree.Invalid, At: n.At}
	}
	if n.Is(tree.List) && !r.Lenient { // describe-services --query services
		n = (&tree.Node{Kind: tree.Map, At: n.At}).With("services", n)
	}
	if inner := n.Get("service"); inner.IsScalar() && !r.Lenient {
		n = r.fromUpdate(n)
	} else if inner.Is(tree.Map) {
		n = addOuterKeys(inner, n.Without("service", "ResponseMetadata"))
	} else if list := n.Get("services"); list.Is(tree.List) {
		if len(list.Items) != 1 {
			r.Faults.Add(list.At, "the file describes %d services; keep exactly one", len(list.Items))
			return &tree.Node{Kind: tree.Invalid, At: list.At}
		}
		n = list.Items[0]
	}
	described := n.Get("serviceArn") != nil
	if n = r.conform(n, shape.Service, "the service definition"); !n.Is(tree.Map) {
		return n
	}
	// ECS prints a count for a daemon, and refuses to be given one.
	if IsDaemon(n) && (described || r.Lenient || n.Get("desiredCount").Str() == "0") {
		n = n.Without("desiredCount")
	}
	if launch := n.Get("launchType"); launch != nil && len(n.Get("capacityProviderStrategy").Elements()) > 0 {
		r.Faults.Add(launch.At, "ECS takes launchType or capacityProviderStrategy, not both; remove one")
	}
	return withoutReservedTags(n)
}

// fromUpdate makes a CreateService request of an UpdateService one, and warns of the members that do
// less here than they do there.
func (r Reader) fromUpdate(n *tree.Node) *tree.Node {
	if count := n.Get("desiredCount"); count.Str() != "" {
		r.Faults.Warn(count.At, "a service definition's desiredCount is used only to create the service; set desired_count on the step to scale it")
	}
	if revision := n.Get("taskDefinition"); revision.Str() != "" {
		r.Faults.Warn(revision.At, "taskDefinition is ignored, since the step decides the revision; remove it, and use task_definition or image on the step")
	}
	if force := n.Get("forceNewDeployment"); force.True() {
		r.Faults.Warn(force.At, "forceNewDeployment is ignored; remove it, and pass --force to replace the tasks of an unchanged service")
	}
	return n.Without("service", "forceNewDeployment").With("serviceName", n.Get("service"))
}

// IsDaemon reports whether a service definition asks for one task on each instance.
func IsDaemon(service *tree.Node) bool { return service.Get("schedulingStrategy").Str() == "DAEMON" }

// Settings returns a service definition without the members that a step gives itself.
func Settings(service *tree.Node) *tree.Node {
	return service.Without("cluster", "serviceName", "taskDefinition", "clientToken")
}
