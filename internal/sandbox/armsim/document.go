package armsim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// A Doc is a JSON object as ARM holds it, unknown keys included. Numbers are json.Number. Its
// methods take dotted paths, such as "properties.networkSecurityGroup.id".
type Doc map[string]any

// At returns the value at path, or nil.
func (d Doc) At(path string) any {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		return d[key]
	}
	return asDoc(d[key]).At(rest)
}

// Text returns the string or number at path, or "".
func (d Doc) Text(path string) string {
	switch v := d.At(path).(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	}
	return ""
}

// Texts returns the list of strings at path.
func (d Doc) Texts(path string) []string {
	items, _ := d.At(path).([]any)
	var texts []string
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// Docs returns the list of objects at path.
func (d Doc) Docs(path string) []Doc {
	items, _ := d.At(path).([]any)
	var docs []Doc
	for _, item := range items {
		if doc := asDoc(item); doc != nil {
			docs = append(docs, doc)
		}
	}
	return docs
}

// Set puts a copy of value at path, making the objects on the way. A nil value deletes the key.
func (d Doc) Set(path string, value any) {
	key, rest, nested := strings.Cut(path, ".")
	switch {
	case nested && asDoc(d[key]) != nil:
		asDoc(d[key]).Set(rest, value)
	case value == nil:
		if !nested {
			delete(d, key)
		}
	case nested:
		d[key] = map[string]any{}
		d.Set(path, value)
	default:
		d[key] = copyValue(value)
	}
}

func (d Doc) setDefault(path string, value any) {
	if d.At(path) == nil {
		d.Set(path, value)
	}
}

// either returns a field that has a singular and a plural form.
func (d Doc) either(singular, plural string) []string {
	if one := d.Text(singular); one != "" {
		return []string{one}
	}
	return d.Texts(plural)
}

func (d Doc) clone() Doc { return asDoc(copyValue(d)) }

func asDoc(v any) Doc {
	object, _ := v.(map[string]any)
	return object
}

func copyValue(v any) any {
	switch v := v.(type) {
	case Doc:
		return copyValue(map[string]any(v))
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[key] = copyValue(item)
		}
		return object
	case []any:
		return copyList(v)
	case []Doc:
		return copyList(v)
	case []string:
		return copyList(v)
	case int:
		return json.Number(fmt.Sprint(v))
	}
	return v
}

func copyList[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = copyValue(item)
	}
	return list
}

func parseDoc(body []byte) (Doc, error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	doc := Doc{}
	if err := decoder.Decode(&doc); err != nil {
		return nil, err
	}
	return doc.clone(), nil
}

// eachLink visits every {"id": ...} below v by which a resource refers to another.
func eachLink(v any, visit func(link Doc)) {
	switch v := v.(type) {
	case map[string]any:
		if Doc(v).Text("id") != "" {
			visit(v)
			return
		}
		for _, item := range v {
			eachLink(item, visit)
		}
	case []any:
		for _, item := range v {
			eachLink(item, visit)
		}
	}
}
