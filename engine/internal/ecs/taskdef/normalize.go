package taskdef

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// normalize removes from a register request every difference that ECS itself makes or ignores:
// defaults, units, and the order of lists that it does not keep. What is not known to be such a
// difference stays, so that a doubtful case shows as a change.
//
// A task's client token derives from the result. So a new rule drops a default rather than adds it,
// where it can: a definition that does not spell the default then keeps its digest.
func normalize(d ecsdoc.Object, account string) {
	dropDefault(d, "networkMode", "bridge")
	inUnits(d, "cpu", "vcpu")
	inUnits(d, "memory", "gb")
	for _, key := range []string{"taskRoleArn", "executionRoleArn"} {
		if _, name, ours := strings.Cut(fields.Text(d[key]), ":iam::"+account+":role/"); ours {
			d[key] = name
		}
	}
	unordered(d, "requiresCompatibilities")
	byName(d, "tags", "key", "value")
	if proxy := block(d, "proxyConfiguration"); proxy != nil {
		dropDefault(proxy, "type", "APPMESH")
		byName(proxy, "properties", "name", "value")
	}
	dropDefault(block(d, "trustedExecutionConfiguration"), "isolationMode", "SHARED")
	sortBy(d, "placementConstraints", "expression")
	sortBy(d, "inferenceAccelerators", "deviceName")
	for _, volume := range fields.Objects(d["volumes"]) {
		normalizeVolume(volume)
	}
	mode := fields.Text(d["networkMode"])
	for _, container := range fields.Objects(d["containerDefinitions"]) {
		normalizeContainer(container, mode == "awsvpc" || mode == "host")
	}
	byName(d, "volumes", "name", "")
	byName(d, "containerDefinitions", "name", "")
	dropEmpty(d)
}

func normalizeVolume(volume ecsdoc.Object) {
	efs := block(volume, "efsVolumeConfiguration")
	dropDefault(efs, "rootDirectory", "/")
	dropDefault(efs, "transitEncryption", "DISABLED")
	dropDefault(block(efs, "authorizationConfig"), "iam", "DISABLED")
	dropDefault(block(volume, "s3filesVolumeConfiguration"), "rootDirectory", "/")
	// This default is added: an empty block would make a Docker volume equal to a bind mount.
	if docker := block(volume, "dockerVolumeConfiguration"); docker != nil && fields.Text(docker["driver"]) == "" {
		docker["driver"] = "local"
	}
}

func normalizeContainer(c ecsdoc.Object, sharesPorts bool) {
	if c["firelensConfiguration"] != nil {
		dropDefault(c, "user", "0")
	}
	dropDefault(c, "essential", "true")
	dropDefault(c, "versionConsistency", "enabled")
	byName(c, "environment", "name", "value")
	byName(c, "secrets", "name", "valueFrom")
	for _, port := range fields.Objects(c["portMappings"]) {
		dropDefault(port, "protocol", "tcp")
		dropDefault(port, "hostPort", "0")
		if sharesPorts {
			dropDefault(port, "hostPort", fields.Text(port["containerPort"]))
		}
	}
	for key, value := range map[string]string{"interval": "30", "timeout": "5", "retries": "3", "startPeriod": "0"} {
		dropDefault(block(c, "healthCheck"), key, value)
	}
	dropDefault(block(c, "restartPolicy"), "restartAttemptPeriod", "300")
	unordered(block(c, "restartPolicy"), "ignoredExitCodes")
	if logs := block(c, "logConfiguration"); logs != nil {
		byName(logs, "secretOptions", "name", "valueFrom")
	}
	normalizeLinux(block(c, "linuxParameters"))
	unordered(c, "links")
	sortBy(c, "portMappings", "containerPort", "containerPortRange", "protocol", "hostPort", "name")
	sortBy(c, "volumesFrom", "sourceContainer")
	sortBy(c, "mountPoints", "containerPath")
	sortBy(c, "dependsOn", "containerName")
	sortBy(c, "ulimits", "name")
	sortBy(c, "systemControls", "namespace")
	sortBy(c, "resourceRequirements", "type")
}

func normalizeLinux(linux ecsdoc.Object) {
	dropDefault(linux, "swappiness", "60")
	unordered(block(linux, "capabilities"), "add")
	unordered(block(linux, "capabilities"), "drop")
	for _, device := range fields.Objects(linux["devices"]) {
		unordered(device, "permissions")
		dropDefault(device, "permissions", "[mknod read write]")
	}
	sortBy(linux, "devices", "containerPath")
	sortBy(linux, "tmpfs", "containerPath")
}

// block returns the object under key, or nil.
func block(o ecsdoc.Object, key string) ecsdoc.Object {
	inner, _ := o[key].(ecsdoc.Object)
	return inner
}

func dropDefault(o ecsdoc.Object, key, value string) {
	if fields.Text(o[key]) == value {
		delete(o, key)
	}
}

func unordered(o ecsdoc.Object, key string) {
	if items, ok := o[key].([]any); ok {
		fields.Sort(items)
	}
}

// sortBy sorts the objects under key by some of their members. Those that agree in all of them keep
// their order, since the later one may override the earlier.
func sortBy(o ecsdoc.Object, key string, members ...string) {
	rank := func(item any) []string {
		object, _ := item.(ecsdoc.Object)
		texts := make([]string, len(members))
		for i, member := range members {
			if number, ok := object[member].(json.Number); ok {
				texts[i] = fmt.Sprintf("%10s", number)
			} else {
				texts[i] = fields.Text(object[member])
			}
		}
		return texts
	}
	items, _ := o[key].([]any)
	slices.SortStableFunc(items, func(a, b any) int { return slices.Compare(rank(a), rank(b)) })
}

// byName turns the list under key into a map, keyed by each item's nameKey. If valueKey is set, the
// map holds only that member of each item.
func byName(o ecsdoc.Object, key, nameKey, valueKey string) {
	named := fields.Named{}
	for _, item := range fields.Objects(o[key]) {
		name := fields.Text(item[nameKey])
		if named[name] = item; valueKey != "" {
			named[name] = fields.Text(item[valueKey])
		}
	}
	o[key] = named
}

// freeForm are the maps whose keys and empty values belong to the user.
var freeForm = map[string]bool{"dockerLabels": true, "options": true, "labels": true, "driverOpts": true}

// dropEmpty removes the members that say nothing: an empty string, and false where that is the
// default.
func dropEmpty(value any) {
	switch v := value.(type) {
	case ecsdoc.Object:
		for key, member := range v {
			falseByDefault := member == false && key != "essential"
			if object, ok := member.(ecsdoc.Object); ok && freeForm[key] {
				v[key] = fields.Named(object)
			} else if member == "" || falseByDefault {
				delete(v, key)
			} else {
				dropEmpty(member)
			}
		}
	case fields.Named:
		for _, member := range v {
			dropEmpty(member)
		}
	case []any:
		for _, item := range v {
			dropEmpty(item)
		}
	}
}

func inUnits(d ecsdoc.Object, key, unit string) {
	if n := units(fields.Text(d[key]), unit); n > 0 {
		d[key] = strconv.Itoa(n)
	}
}

// units parses a task's CPU or memory size, such as "512" or "2 GB", where one unit counts as 1024.
// It returns 0 for anything else.
func units(size, unit string) int {
	number, large := strings.CutSuffix(strings.ToLower(strings.TrimSpace(size)), unit)
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if large {
		n *= 1024
	}
	if err != nil || n != math.Trunc(n) || n < 0 || n > math.MaxInt32 {
		return 0
	}
	return int(n)
}
