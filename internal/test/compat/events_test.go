package compat

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
)

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// The values of phases, reasons and verdicts, and the exit codes, are constants in api.txt.
func TestJSONEvents(t *testing.T) {
	var entries []string
	for _, object := range exported(t) {
		if !isEvent(object) {
			continue
		}
		name := strings.ToLower(wordStart.ReplaceAllString(object.Name(), "${1}_$2"))
		e, err := event.Unmarshal(fmt.Appendf(nil, `{"type":%q}`, name))
		if err != nil || e == nil {
			t.Errorf("event.%s is not read from the JSON type %q (%v)", object.Name(), name, err)
			continue
		}
		entries = append(entries, jsonEntries(name, reflect.TypeOf(e).Elem(), "")...)
	}
	keep(t, "events.txt", entries)
}

func isEvent(object types.Object) bool {
	if _, ok := object.(*types.TypeName); !ok || object.Pkg().Name() != "event" || object.Name() == "Header" {
		return false
	}
	sealed := object.Pkg().Scope().Lookup("Event").Type().Underlying().(*types.Interface)
	return types.Implements(types.NewPointer(object.Type()), sealed)
}

// jsonEntries describes a value as a reader of the JSON sees it.
func jsonEntries(path string, typ reflect.Type, remark string) []string {
	switch {
	case typ == reflect.TypeFor[time.Time]():
		return []string{path + " time" + remark}
	case typ.Kind() == reflect.Pointer && remark == "":
		return jsonEntries(path, typ.Elem(), ", or null")
	case typ.Kind() == reflect.Pointer:
		return jsonEntries(path, typ.Elem(), remark)
	case typ.Kind() == reflect.Slice:
		return append(jsonEntries(path+"[]", typ.Elem(), ""), path+" array"+remark)
	case typ.Kind() != reflect.Struct:
		return []string{path + " " + strings.TrimRight(typ.Kind().String(), "0123456789") + remark}
	}
	entries := []string{path + " object" + remark}
	for _, field := range reflect.VisibleFields(typ) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		remark := ""
		if strings.Contains(options, "omit") {
			remark = ", or left out"
		}
		entries = append(entries, jsonEntries(path+"."+cmp.Or(name, field.Name), field.Type, remark)...)
	}
	return entries
}
