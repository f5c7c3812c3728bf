// Package fields compares ECS documents field by field, as a plan shows them.
package fields

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// Named is a collection whose keys the user chose: containers, variables, labels. Its keys appear
// in brackets in a path.
type Named map[string]any

// Fields are the leaves of a document, by path: containerDefinitions[web].image.
type Fields map[string]string

// Flatten returns the leaves of a document. A list of plain values is one leaf, and an empty list
// or object is none.
func Flatten(document ecsdoc.Object) Fields {
	f := Fields{}
	for key, value := range document {
		f.add(key, value)
	}
	return f
}

func (f Fields) add(path string, value any) {
	switch v := value.(type) {
	case nil:
	case ecsdoc.Object:
		for key, member := range v {
			f.add(path+"."+key, member)
		}
	case Named:
		for key, member := range v {
			f.add(path+"["+key+"]", member)
		}
	case []any:
		f.addList(path, v)
	default:
		f[path] = fmt.Sprint(v)
	}
}

func (f Fields) addList(path string, items []any) {
	if len(items) == 0 {
		return
	}
	if _, nested := items[0].(ecsdoc.Object); !nested {
		f[path] = JSON(items)
		return
	}
	for i, item := range items {
		f.add(fmt.Sprintf("%s[%d]", path, i), item)
	}
}

// JSON spells a part of a document, with its keys sorted.
func JSON(value any) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what was parsed from JSON can be written as JSON
	return strings.TrimSuffix(b.String(), "\n")
}

// Sort puts a list whose order means nothing into a fixed one.
func Sort(items []any) {
	slices.SortFunc(items, func(a, b any) int { return strings.Compare(JSON(a), JSON(b)) })
}

// Diff returns the fields that differ, by path.
func Diff(from, to Fields) []event.Change {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(paths)
	var changes []event.Change
	for _, path := range slices.Compact(paths) {
		was, had := from[path]
		now, has := to[path]
		if had == has && was == now {
			continue
		}
		change := event.Change{Path: path}
		if had {
			change.From = &was
		}
		if has {
			change.To = &now
		}
		changes = append(changes, change)
	}
	return changes
}

// Objects returns the objects in a list.
func Objects(list any) []ecsdoc.Object {
	items, _ := list.([]any)
	var objects []ecsdoc.Object
	for _, item := range items {
		if object, ok := item.(ecsdoc.Object); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// Text spells a plain value. An absent one is empty.
func Text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
