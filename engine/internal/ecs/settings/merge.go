package settings

import (
	"encoding/json"
	"maps"

	"github.com/slipway/slipway/internal/ecsdoc"
)

// merge lays top over base. Objects merge, and anything else is replaced, by a nil too.
func merge(base, top any) any {
	below, above := block(base), block(top)
	if below == nil || above == nil {
		return top
	}
	merged := maps.Clone(below)
	for key, value := range above {
		merged[key] = merge(below[key], value)
	}
	return merged
}

// fill returns the value to send for the member key: live with want laid over it, less what want
// clears. A part that means the same in both stays as ECS spells it.
func fill(key string, want, live any) any {
	wanted := block(want)
	if wanted == nil {
		// Whether a namespace is the same is not known.
		if live != nil && key != namespace && satisfied(key, want, live) {
			return live
		}
		return want
	}
	filled := ecsdoc.Object{}
	maps.Copy(filled, block(live))
	if key == serviceConnect && hasOtherAlias(wanted, filled) {
		delete(filled, "services")
	}
	for member, value := range wanted {
		if value == nil {
			delete(filled, member)
		} else {
			filled[member] = fill(member, value, filled[member])
		}
	}
	return filled
}

// complete returns a value with the required fields in each of its blocks.
func complete(key string, value any) any {
	if block(value) == nil {
		return value
	}
	whole := ecsdoc.Object{}
	maps.Copy(whole, required[key])
	for member, inner := range block(value) {
		whole[member] = complete(member, inner)
	}
	return whole
}

// applicable returns the value of a member less the parts that its other parts rule out. live is its
// present value.
func applicable(member string, value, live any) any {
	given := block(value)
	switch enabled, says := given["enabled"]; {
	case member == serviceConnect && says && enabled != true:
		return ecsdoc.Object{"enabled": false}
	case member == deploymentConfiguration && given != nil:
		given = maps.Clone(given)
		for _, key := range foreignBlocks(given, block(live)) {
			delete(given, key)
		}
		return given
	}
	return value
}

// restore returns the value for the member key that undoes sent and brings back was. The result is nil
// where the API has no way to say "absent".
func restore(key string, sent, was any) any {
	if was == nil {
		was = defaults[key]
	}
	if block(sent) != nil {
		return restoreBlock(key, block(sent), block(was))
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

// restoreBlock clears a field that was absent, if ECS replaces the block whole. Otherwise it sets the
// field to false or empty, since omitting it would keep the sent value.
func restoreBlock(key string, sent, was ecsdoc.Object) ecsdoc.Object {
	replaced := was != nil && key != deploymentConfiguration
	back := ecsdoc.Object{}
	for member, value := range sent {
		_, isNumber := value.(json.Number)
		switch absent := was[member] == nil && defaults[member] == nil; {
		case absent && replaced:
			back[member] = nil
		case absent && isNumber: // inside a block, 0 is seldom what absent means
		default:
			if restored := restore(member, value, was[member]); restored != nil {
				back[member] = restored
			}
		}
	}
	return back
}
