package taskdef

import (
	"math"
	"strconv"
	"strings"

	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// normalize removes from a register request every difference that ECS itself makes or ignores:
// defaults, units, and the order of lists that it does not keep. What is not known to be such a
// difference stays, so that a doubtful case shows as a change.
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
	if proxy, ok := d["proxyConfiguration"].(ecsdoc.Object); ok {
		dropDefault(proxy, "type", "APPMESH")
		byName(proxy, "properties", "name", "value")
	}
	for _, volume := range fields.Objects(d["volumes"]) {
		if efs, ok := volume["efsVolumeConfiguration"].(ecsdoc.Object); ok {
			dropDefault(efs, "rootDirectory", "/")
		}
	}
	mode := fields.Text(d["networkMode"])
	for _, container := range fields.Objects(d["containerDefinitions"]) {
		normalizeContainer(container, mode == "awsvpc" || mode == "host")
	}
	byName(d, "volumes", "name", "")
	byName(d, "containerDefinitions", "name", "")
	dropEmpty(d)
}

func normalizeContainer(c ecsdoc.Object, sharesPorts bool) {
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
	if check, ok := c["healthCheck"].(ecsdoc.Object); ok {
		for key, value := range map[string]string{"interval": "30", "timeout": "5", "retries": "3", "startPeriod": "0"} {
			dropDefault(check, key, value)
		}
	}
	if policy, ok := c["restartPolicy"].(ecsdoc.Object); ok {
		dropDefault(policy, "restartAttemptPeriod", "300")
	}
	if logs, ok := c["logConfiguration"].(ecsdoc.Object); ok {
		byName(logs, "secretOptions", "name", "valueFrom")
	}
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
