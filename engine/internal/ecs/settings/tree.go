package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// orderedList is the one list whose order matters.
const orderedList = "placementStrategy"

// omittedDefaults are the defaults, other than a zero value, that ECS may leave out of a description.
var omittedDefaults = map[string]string{
	"assignPublicIp": "DISABLED", "strategy": "ROLLING", "resetOnHealthyTask": "true", "targetType": "AWS_LAMBDA",
}

// satisfied reports whether live has every value that want sets. key is the name of their member.
func satisfied(key string, want, live any) bool {
	switch w := want.(type) {
	case nil:
		return true
	case ecsdoc.Object:
		l, _ := live.(ecsdoc.Object)
		for member, value := range w {
			if !satisfied(member, value, l[member]) {
				return false
			}
		}
		return true
	case []any:
		l, _ := live.([]any)
		return listSatisfied(key, w, l)
	case json.Number:
		l, _ := live.(json.Number)
		wanted, _ := w.Float64()
		have, _ := l.Float64()
		return wanted == have
	}
	if fallback, ok := omittedDefaults[key]; live == nil && ok {
		return fields.Text(want) == fallback
	}
	if key == "field" { // ECS answers a strategy's "memory" with "MEMORY"
		return strings.EqualFold(fields.Text(want), fields.Text(live))
	}
	wantsZero := want == "" || want == false
	omittedZero := live == nil && wantsZero
	return want == live || omittedZero
}

func listSatisfied(key string, want, live []any) bool {
	if len(want) != len(live) {
		return false
	}
	left := slices.Clone(live)
	for _, item := range want {
		i := slices.IndexFunc(left, func(candidate any) bool { return satisfied(key, item, candidate) })
		outOfOrder := i > 0 && key == orderedList
		if i < 0 || outOfOrder {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return true
}

// overlay lays top over base. Objects merge, and anything else is replaced.
func overlay(base, top any) any {
	below, ok := base.(ecsdoc.Object)
	above, both := top.(ecsdoc.Object)
	if !ok || !both {
		return top
	}
	merged := maps.Clone(below)
	for key, value := range above {
		if !satisfied(key, value, below[key]) || below[key] == nil {
			merged[key] = overlay(below[key], value)
		}
	}
	return merged
}

// restore returns the value to send that undoes sent and brings back was. A field that was absent is
// set to false or empty, since omitting it would keep the sent value. The result is nil where the API
// has no way to say "absent".
func restore(sent, was any) any {
	if block, ok := sent.(ecsdoc.Object); ok {
		before, _ := was.(ecsdoc.Object)
		back := ecsdoc.Object{}
		for key, value := range block {
			if fallback, ok := omittedDefaults[key]; ok && before[key] == nil {
				if back[key] = fallback; fallback == "true" {
					back[key] = true
				}
			} else if _, isNumber := value.(json.Number); isNumber && before[key] == nil {
				continue // inside a block, 0 is seldom what absent means
			} else if restored := restore(value, before[key]); restored != nil {
				back[key] = restored
			}
		}
		return back
	}
	if was != nil {
		return was
	}
	switch sent.(type) {
	case []any:
		return []any{}
	case bool:
		return false
	case json.Number:
		return number(0)
	}
	return nil
}

// ordered copies settings with their lists in a fixed order.
func ordered(s Settings) ecsdoc.Object {
	object, _ := orderedValue("", ecsdoc.Object(s)).(ecsdoc.Object)
	return object
}

func orderedValue(key string, value any) any {
	switch v := value.(type) {
	case ecsdoc.Object:
		object := make(ecsdoc.Object, len(v))
		for member, inner := range v {
			object[member] = orderedValue(member, inner)
		}
		return object
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = orderedValue(key, item)
		}
		if key != orderedList {
			fields.Sort(items)
		}
		return items
	}
	return value
}
