package awssim

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

// normalize rewrites a valid definition the way that ECS stores it.
func (r *Region) normalize(doc object, d *definition) {
	if d.CPU != "" {
		doc.set("cpu", strconv.Itoa(units(d.CPU, "vcpu")))
	}
	if d.Memory != "" {
		doc.set("memory", strconv.Itoa(units(d.Memory, "gb")))
	}
	for key, role := range map[string]string{"taskRoleArn": d.TaskRoleArn, "executionRoleArn": d.ExecutionRoleArn} {
		if role != "" && !strings.HasPrefix(role, "arn:") {
			doc.set(key, r.globalARN("iam", "role/"+role))
		}
	}
	if len(d.RequiresCompatibilities) > 0 {
		doc.set("requiresCompatibilities", slices.Sorted(slices.Values(d.RequiresCompatibilities)))
	}
	addEmptyLists(doc, "volumes", "placementConstraints")
	editBlock(doc, "proxyConfiguration", func(proxy object) {
		proxy.setDefault("type", "APPMESH")
		shuffle(proxy, "properties", "name")
	})
	editItems(doc, "volumes", normalizeVolume)
	editItems(doc, "containerDefinitions", func(c object) { normalizeContainer(c, d.NetworkMode) })
}

func normalizeVolume(volume object) {
	editBlock(volume, "efsVolumeConfiguration", func(efs object) { efs.setDefault("rootDirectory", "/") })
	editBlock(volume, "dockerVolumeConfiguration", func(docker object) { docker.setDefault("driver", "local") })
	if onlyNamed := len(volume) == 1; onlyNamed {
		volume.set("host", object{})
	}
}

func normalizeContainer(c object, networkMode string) {
	c.setDefault("essential", true)
	c.setDefault("cpu", 0)
	if given(c["firelensConfiguration"]) {
		c.setDefault("user", "0")
	}
	addEmptyLists(c, "environment", "mountPoints", "volumesFrom", "portMappings", "systemControls")
	editItems(c, "portMappings", func(port object) {
		port.setDefault("protocol", "tcp")
		if number := port["containerPort"]; given(number) && decoded[int](port["hostPort"]) == 0 {
			port.set("hostPort", 0)
			if networkMode == "awsvpc" || networkMode == "host" {
				port["hostPort"] = number
			}
		}
	})
	editBlock(c, "healthCheck", func(check object) {
		check.setDefault("interval", 30)
		check.setDefault("timeout", 5)
		check.setDefault("retries", 3)
	})
	editBlock(c, "restartPolicy", func(policy object) { policy.setDefault("restartAttemptPeriod", 300) })
	editBlock(c, "linuxParameters", func(linux object) {
		editBlock(linux, "capabilities", func(capabilities object) {
			if len(capabilities) > 0 {
				addEmptyLists(capabilities, "add", "drop")
			}
		})
	})
	shuffle(c, "environment", "name")
	shuffle(c, "secrets", "name")
	shuffle(c, "portMappings", "containerPort")
	shuffle(c, "volumesFrom", "sourceContainer")
	shuffle(c, "links", "")
}

// shuffle puts a list in the order of a hash table, as ECS returns it: stable, but neither given nor
// sorted. It hashes the member by of each item, or else the whole item.
func shuffle(parent object, key, by string) {
	hash := func(item json.RawMessage) uint32 {
		if by != "" {
			item = decoded[object](item)[by]
		}
		return crc32.ChecksumIEEE(item)
	}
	if items := decoded[[]json.RawMessage](parent[key]); len(items) > 1 {
		slices.SortStableFunc(items, func(a, b json.RawMessage) int { return cmp.Compare(hash(a), hash(b)) })
		parent.set(key, items)
	}
}

func addEmptyLists(o object, keys ...string) {
	for _, key := range keys {
		o[key] = orEmptyList(o[key])
	}
}

// editBlock edits the object under key, if there is one.
func editBlock(parent object, key string, edit func(object)) {
	if block := decoded[object](parent[key]); block != nil {
		edit(block)
		parent.set(key, block)
	}
}

// editItems edits each object of the list under key, and drops its nulls.
func editItems(parent object, key string, edit func(object)) {
	items := slices.DeleteFunc(decoded[[]object](parent[key]), func(item object) bool { return item == nil })
	for _, item := range items {
		edit(item)
	}
	parent.set(key, list[object](items))
}
