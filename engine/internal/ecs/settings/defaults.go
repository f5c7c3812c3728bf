package settings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// defaults are what an absent field means, by its key. For any other it is the zero value. ECS may
// report a default or leave it out.
var defaults = ecsdoc.Object{
	"assignPublicIp": "DISABLED", "availabilityZoneRebalancing": "DISABLED", "propagateTags": "NONE",

	"strategy": "ROLLING", "bakeTimeInMinutes": number(0),
	"stepPercent": number(10), "stepBakeTimeInMinutes": number(6),
	"canaryPercent": number(5), "canaryBakeTimeInMinutes": number(10),
	"resetOnHealthyTask": true, "thresholdConfiguration": ecsdoc.Object{"type": "BOUNDED_PERCENT", "value": number(50)},
	"targetType": "AWS_LAMBDA", "action": "ROLLBACK", "timeoutInMinutes": number(1440),

	"includeQueryParameters": "DISABLED", "perRequestTimeoutSeconds": number(15),
	"filesystemType": "xfs",
}

// required are the fields that the SDK demands of a block, and that have an evident value.
var required = map[string]ecsdoc.Object{
	"alarms":                 {"alarmNames": []any{}},
	"thresholdConfiguration": block(defaults["thresholdConfiguration"]),
}

// filledIn reports whether a live block's field has a value that ECS may have worked out by itself,
// from the rest of the block or from the account.
func filledIn(key string, live ecsdoc.Object) bool {
	value := fields.Text(live[key])
	switch key {
	case "idleTimeoutSeconds": // by the port's protocol
		return value == "300" || value == "3600"
	case "volumeType":
		return value == "gp2" || value == "gp3"
	case "iops":
		return value == "3000"
	case "throughput":
		return value == "125"
	case "sizeInGiB":
		return live["snapshotId"] != nil
	case "encrypted":
		return value == "true"
	}
	return false
}

// namedByARN are the fields that take a name or an ARN which ends in that name.
var namedByARN = []string{"roleArn", "capacityProvider", "hookTargetArn", "kmsKeyId", "kmsKey", "valueFrom"}

// sameText reports whether ECS may report the text want as live.
func sameText(key, want, live string) bool {
	switch {
	case want == live:
		return true
	case key == "field": // a placement strategy's "memory" comes back as "MEMORY"
		return strings.EqualFold(want, live)
	case key == namespace:
		return hidesName(want, live)
	}
	oneNamesTheOther := names(want, live) || names(live, want)
	return oneNamesTheOther && slices.Contains(namedByARN, key)
}

func names(name, resource string) bool {
	if name == "" || arn.IsARN(name) || !arn.IsARN(resource) {
		return false
	}
	return strings.HasSuffix(resource, "/"+strings.TrimPrefix(name, "/")) || strings.HasSuffix(resource, ":"+name)
}

// hidesName reports whether a namespace that was given by name is reported by its ARN, which holds an
// id and not the name.
func hidesName(want, live string) bool { return want != "" && !arn.IsARN(want) && arn.IsARN(live) }

// withDerivedNames returns two Service Connect services with the names that ECS gives where there are
// none: the port's name for discovery, and DISCOVERY.NAMESPACE for an alias.
func withDerivedNames(want, live ecsdoc.Object) (named, liveNamed ecsdoc.Object) {
	named = block(merge(ecsdoc.Object{"discoveryName": want["portName"]}, want))
	liveNamed = block(merge(ecsdoc.Object{"discoveryName": live["portName"]}, live))
	var aliases []any
	for _, alias := range fields.Objects(want["clientAliases"]) {
		derived := ecsdoc.Object{}
		for _, candidate := range fields.Objects(live["clientAliases"]) {
			if candidate["port"] == alias["port"] && strings.HasPrefix(fields.Text(candidate["dnsName"]), fields.Text(named["discoveryName"])+".") {
				derived["dnsName"] = candidate["dnsName"]
			}
		}
		aliases = append(aliases, merge(derived, alias))
	}
	named["clientAliases"] = aliases
	return named, liveNamed
}

// hasOtherAlias reports whether a Service Connect alias that want leaves to ECS has another name in
// live than ECS would give it. Only a namespace that is given by name shows that.
func hasOtherAlias(want, live ecsdoc.Object) bool {
	space := fields.Text(want[namespace])
	if space == "" || arn.IsARN(space) {
		return false
	}
	for _, service := range fields.Objects(want["services"]) {
		derived := cmp.Or(fields.Text(service["discoveryName"]), fields.Text(service["portName"])) + "." + space
		for _, alias := range fields.Objects(service["clientAliases"]) {
			name := aliasName(live, service["portName"], alias["port"])
			if alias["dnsName"] == nil && name != "" && !strings.EqualFold(name, derived) {
				return true
			}
		}
	}
	return false
}

func aliasName(connect ecsdoc.Object, portName, port any) string {
	for _, service := range fields.Objects(connect["services"]) {
		for _, alias := range fields.Objects(service["clientAliases"]) {
			if service["portName"] == portName && alias["port"] == port {
				return fields.Text(alias["dnsName"])
			}
		}
	}
	return ""
}
