package settings

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/ecsdoc"
)

// keptByECS are the fields that stay, or that ECS chooses, when a block is sent without them, and those
// without which it cannot be sent.
var keptByECS = []string{namespace, "resetOnHealthyTask", "thresholdConfiguration", "subnets", "logDriver", "format"}

// whole returns s with its blocks replacing the live ones, as they do when they are sent as written.
func (s Settings) whole(live Settings) Settings {
	whole := s.Without()
	for member, value := range s {
		if block(value) == nil {
			continue
		}
		cleared := clearing(block(value), block(live[member]), keptByECS...)
		if member == deploymentConfiguration { // which ECS merges at its top level
			maps.DeleteFunc(cleared, func(_ string, field any) bool { return field == nil })
		}
		whole[member] = cleared
	}
	return whole
}

// Omitted names what live has and keeps although s does not mention it: the members that ecspresso
// would remove, and the parts of a deployment configuration that s gives.
func (s Settings) Omitted(live Settings) []string {
	omitted := slices.DeleteFunc([]string{"loadBalancers", serviceConnect, "volumeConfigurations", "vpcLatticeConfigurations"}, func(member string) bool {
		return s[member] != nil || satisfied(member, nil, live[member])
	})
	given := block(s[deploymentConfiguration])
	if given == nil {
		return omitted
	}
	usual := ecsdoc.Object{"minimumHealthyPercent": number(100), "maximumPercent": number(200)}
	if live["schedulingStrategy"] == "DAEMON" {
		usual = ecsdoc.Object{"minimumHealthyPercent": number(0), "maximumPercent": number(100)}
	}
	result := block(s.Over(live)[deploymentConfiguration])
	for _, key := range slices.Sorted(maps.Keys(result)) {
		if given[key] == nil && !satisfied(key, usual[key], result[key]) {
			omitted = append(omitted, deploymentConfiguration+"."+key)
		}
	}
	return omitted
}
