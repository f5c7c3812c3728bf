package settings

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// orderedList is the one list whose order matters.
const orderedList = "placementStrategy"

// satisfied reports whether live has every value that want sets, and none that it clears. key is the
// name of their member.
func satisfied(key string, want, live any) bool {
	if key == "hookDetails" { // the user's own document, in which no key or order is ECS's
		return fields.JSON(want) == fields.JSON(live)
	}
	if key == serviceConnect && hasOtherAlias(block(want), block(live)) {
		return false
	}
	if live == nil {
		live = defaults[key]
	}
	switch w := want.(type) {
	case nil:
		return isDefault(key, live)
	case ecsdoc.Object:
		for member, value := range w {
			if !satisfied(member, value, block(live)[member]) {
				return false
			}
		}
		return true
	case []any:
		l, _ := live.([]any)
		return listSatisfied(key, w, l)
	case json.Number:
		return float(w) == float(live)
	case string:
		return sameText(key, w, fields.Text(live))
	case bool:
		return w == (live == true)
	}
	return false
}

// isDefault reports whether a live value means the same as none.
func isDefault(key string, live any) bool {
	if fallback, ok := defaults[key]; ok {
		return satisfied(key, fallback, live)
	}
	switch l := live.(type) {
	case ecsdoc.Object:
		return satisfied(key, clearing(ecsdoc.Object{}, l), l)
	case []any:
		return len(l) == 0
	case json.Number:
		return float(l) == 0
	}
	return live == nil || live == "" || live == false
}

func listSatisfied(key string, want, live []any) bool {
	if len(want) != len(live) {
		return false
	}
	left := slices.Clone(live)
	for _, item := range want {
		i := slices.IndexFunc(left, func(candidate any) bool { return sameItem(key, item, candidate) })
		outOfOrder := i > 0 && key == orderedList
		if i < 0 || outOfOrder {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return true
}

// sameItem compares items of the list key. A list is replaced, so what want omits counts too.
func sameItem(key string, want, live any) bool {
	w, l := block(want), block(live)
	if w == nil {
		return satisfied(key, want, live)
	}
	if key == "services" {
		w, l = withDerivedNames(w, l)
	}
	return satisfied(key, clearing(w, l), l)
}

// clearing returns want with a nil, at any depth, for each field that only live has, other than those
// that ECS filled in and those to keep.
func clearing(want, live ecsdoc.Object, keep ...string) ecsdoc.Object {
	whole := maps.Clone(want)
	for key, value := range live {
		given, ok := want[key]
		switch {
		case block(given) != nil && key != "hookDetails":
			whole[key] = clearing(block(given), block(value), keep...)
		case !ok && !filledIn(key, live) && !slices.Contains(keep, key):
			whole[key] = nil
		}
	}
	return whole
}

// block returns a value that is an object, and otherwise nil.
func block(value any) ecsdoc.Object {
	object, _ := value.(ecsdoc.Object)
	return object
}

// float returns a value that is a number, and otherwise 0.
func float(value any) float64 {
	n, _ := value.(json.Number)
	f, _ := n.Float64()
	return f
}

// ordered copies settings with their lists in a fixed order.
func ordered(s Settings) ecsdoc.Object { return block(orderedValue("", ecsdoc.Object(s))) }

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
