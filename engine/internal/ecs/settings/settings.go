// Package settings works out what to send so that a service has the settings that a manifest
// gives, and keeps every other. It does no I/O.
package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/internal/ecsdoc"
	"github.com/slipway/slipway/internal/spec"
)

// Settings are the members (top-level JSON fields) of a CreateService request. Methods return new
// Settings and never modify their receiver or arguments. Inside a block, a field that is absent
// keeps its live value, and one that is nil is cleared.
type Settings ecsdoc.Object

// Count is the member that holds the desired count.
const Count = "desiredCount"

const (
	deploymentConfiguration = "deploymentConfiguration"
	capacity                = "capacityProviderStrategy"
	serviceConnect          = "serviceConnectConfiguration"
	namespace               = "namespace"
	launchType              = "launchType"
)

var (
	// rolling members belong to a deployment: changing one starts a new one, and ECS's own rollback
	// restores it.
	rolling = []string{
		"networkConfiguration", "loadBalancers", "serviceRegistries", serviceConnect, "platformVersion",
		"volumeConfigurations", "vpcLatticeConfigurations", capacity,
	}
	// atLaunch members are read when a task is launched.
	atLaunch = []string{"enableExecuteCommand", "enableECSManagedTags", "propagateTags", "placementConstraints", "placementStrategy"}
	// fixed members are sent only when a service is created.
	fixed = []string{launchType, "schedulingStrategy", "deploymentController"}
	// unreported members can be sent, but DescribeServices does not return them.
	unreported = []string{"monitoring", "gatewayConnectors"}
)

// Wanted returns the settings that a step gives, for a service that is being created or not.
func Wanted(s *spec.Service, creating bool) (Settings, error) {
	want, err := ecsdoc.Parse(s.Settings)
	if err != nil {
		return nil, err
	}
	if !creating {
		delete(want, Count)
	}
	if s.DesiredCount != nil {
		want[Count] = number(*s.DesiredCount)
	}
	overrides := ecsdoc.Object{}
	if b := s.CircuitBreaker; b != nil {
		overrides["deploymentCircuitBreaker"] = ecsdoc.Object{"enable": b.Enable, "rollback": b.Rollback}
	}
	if s.MinimumHealthyPercent != nil {
		overrides["minimumHealthyPercent"] = number(*s.MinimumHealthyPercent)
	}
	if s.MaximumPercent != nil {
		overrides["maximumPercent"] = number(*s.MaximumPercent)
	}
	if len(overrides) > 0 {
		want[deploymentConfiguration] = merge(want[deploymentConfiguration], overrides)
	}
	if creating && want[Count] == nil && want["schedulingStrategy"] != string(types.SchedulingStrategyDaemon) {
		want[Count] = number(1)
	}
	return want, nil
}

// ForUpdate returns the settings that a step gives for a service that has live.
func ForUpdate(s *spec.Step, live Settings) (Settings, error) {
	want, err := Wanted(s.Service, false)
	if err != nil || s.Project == nil {
		return want, err
	}
	if s.Project.NoCapacityProviders && want[launchType] != nil {
		want[capacity] = []any{}
	}
	return want.whole(live), nil
}

// Scaled returns the settings that change the count alone.
func Scaled(count int32) Settings { return Settings{Count: number(count)} }

func number(n int32) json.Number { return json.Number(fmt.Sprint(n)) }

// Of returns the settings that a service has. It is empty for nil.
func Of(service *types.Service) (Settings, error) {
	if service == nil {
		return Settings{}, nil
	}
	live, err := ecsdoc.EncodeObject(ecsdoc.CreateRequest(service))
	if err != nil {
		return nil, err
	}
	described := ecsdoc.Object{
		"propagateTags": "NONE", "schedulingStrategy": "REPLICA", "deploymentController": ecsdoc.Object{"type": "ECS"},
	}
	maps.Copy(described, live)
	return described, nil
}

// Without returns s less some members.
func (s Settings) Without(members ...string) Settings {
	return s.where(func(member string) bool { return !slices.Contains(members, member) })
}

// Rolling returns the members that belong to a deployment.
func (s Settings) Rolling() Settings { return s.where(StartsDeployment) }

// StartsDeployment reports whether changing a member starts a deployment.
func StartsDeployment(member string) bool { return slices.Contains(rolling, member) }

// InPlace returns the members that change with no deployment, and that a rollback by ECS leaves alone.
func (s Settings) InPlace() Settings { return s.Without(rolling...).Without(unreported...) }

func (s Settings) where(keep func(member string) bool) Settings {
	kept := Settings{}
	for member, value := range s {
		if keep(member) {
			kept[member] = value
		}
	}
	return kept
}

// Unmet returns the members of s that an update must send, because live differs from them.
func (s Settings) Unmet(live Settings) Settings {
	return s.Without(fixed...).Without(unreported...).Without("role", "tags").where(func(member string) bool {
		return !satisfied(member, applicable(member, s[member], live[member]), live[member])
	})
}

// Unlike returns the members of s in which two descriptions of a service differ.
func (s Settings) Unlike(one, other Settings) Settings {
	one, other = ordered(one), ordered(other)
	return s.where(func(member string) bool { return fields.JSON(one[member]) != fields.JSON(other[member]) })
}

// Unreported returns the parts of s that cannot be compared with live, and what to tell the operator.
func (s Settings) Unreported(live Settings) (parts Settings, notes []string) {
	parts = s.where(func(member string) bool { return slices.Contains(unreported, member) })
	if len(parts) > 0 {
		notes = append(notes, fmt.Sprintf("ECS does not report %s, so a change there alone needs --force", strings.Join(parts.Members(), " or ")))
	}
	name := fields.Text(block(s[serviceConnect])[namespace])
	if block(s[serviceConnect])["enabled"] != false && hidesName(name, fields.Text(block(live[serviceConnect])[namespace])) {
		parts[serviceConnect] = ecsdoc.Object{namespace: name}
		notes = append(notes, "ECS reports the Service Connect namespace by its ARN, so a change of its name alone needs --force; give the ARN to have it compared")
	}
	return parts, notes
}

// ForNewTasks returns the members that start no deployment, and that a running task does not get.
func (s Settings) ForNewTasks() Settings {
	return s.where(func(member string) bool { return slices.Contains(atLaunch, member) })
}

// Rolls reports whether sending s starts a deployment.
func (s Settings) Rolls() bool {
	return slices.ContainsFunc(rolling, func(member string) bool { return s[member] != nil })
}

// NeedsForce reports whether ECS takes s only with forceNewDeployment.
func (s Settings) NeedsForce() bool { return s[capacity] != nil }

// Over returns the members of s as they are sent: with the fields that they omit filled in from live,
// since ECS replaces a whole block, and without the parts that ECS would refuse beside the rest.
func (s Settings) Over(live Settings) Settings {
	filled := Settings{}
	for member, value := range s {
		if block(value) != nil {
			value = fill(member, applicable(member, value, live[member]), live[member])
		}
		filled[member] = complete(member, applicable(member, value, nil))
	}
	return filled
}

// Applied returns all of live as it is once s has been sent.
func (s Settings) Applied(live Settings) Settings {
	result := maps.Clone(live)
	maps.Copy(result, s.Over(live))
	if providers, _ := s[capacity].([]any); len(providers) > 0 {
		delete(result, launchType)
	}
	return result
}

// Inverse returns what to send to return to live after s has been sent.
func (s Settings) Inverse(live Settings) Settings {
	inverse, sent := Settings{}, s.Over(live)
	for member, value := range s.Without(unreported...) {
		// Another strategy, or switching Service Connect off, removes fields that s does not name.
		for key := range block(live[member]) {
			if block(sent[member])[key] == nil {
				value = merge(value, ecsdoc.Object{key: nil})
			}
		}
		if back := restore(member, value, live[member]); back != nil {
			inverse[member] = back
		}
	}
	return inverse
}

// Changes lists what sending s changes in live.
func (s Settings) Changes(live Settings) []event.Change {
	before := live.where(func(member string) bool { return s[member] != nil })
	return Diff(before, s.Over(live))
}

// Diff lists the fields in which two descriptions of a service differ.
func Diff(from, to Settings) []event.Change {
	changes := fields.Diff(fields.Flatten(ordered(from)), fields.Flatten(ordered(to)))
	for i := range changes {
		changes[i].Path = "service." + changes[i].Path
	}
	return changes
}

// Members returns the names of the members, sorted.
func (s Settings) Members() []string { return slices.Sorted(maps.Keys(s)) }

// Create returns s as a CreateService request.
func (s Settings) Create() (*ecs.CreateServiceInput, error) {
	return ecsdoc.DecodeObject[ecs.CreateServiceInput](s)
}

// Update returns s as an UpdateService request.
func (s Settings) Update() (*ecs.UpdateServiceInput, error) {
	return ecsdoc.DecodeObject[ecs.UpdateServiceInput](s)
}

// Tags returns a list of tags as a map.
func Tags(list []types.Tag) map[string]string {
	tags := make(map[string]string, len(list))
	for _, tag := range ecsdoc.OwnTags(list) {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}

// Merge returns the members of both. Where they overlap, down to the last field, top's value counts.
func (s Settings) Merge(top Settings) Settings {
	merged := s.Without()
	for member, value := range top {
		merged[member] = merge(s[member], value)
	}
	return merged
}

// FreeForm reports whether a member has a part whose keys the user chooses, such as a log driver's
// options. Such a part might hold a secret.
func (s Settings) FreeForm(member string) bool {
	for path := range fields.Flatten(ecsdoc.Object{member: s[member]}) {
		if strings.Contains(path, ".logConfiguration.options") || strings.Contains(path, ".hookDetails") {
			return true
		}
	}
	return false
}
