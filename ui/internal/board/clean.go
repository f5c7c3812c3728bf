package board

import (
	"reflect"

	"github.com/slipway/slipway/internal/text"
)

// Clean returns a deep copy of an event or an answer in which every string has been through
// [text.Clean] and no list is nil. It goes by reflection so that a field added later cannot be missed.
func Clean[T any](value T) T {
	clean(reflect.ValueOf(&value).Elem())
	return value
}

func clean(v reflect.Value) {
	if !v.CanSet() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text.Clean(v.String()))
	case reflect.Struct:
		for _, field := range v.Fields() {
			clean(field)
		}
	case reflect.Slice:
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(items, v)
		for i := range items.Len() {
			clean(items.Index(i))
		}
		v.Set(items)
	case reflect.Map:
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			entries.SetMapIndex(cleanCopy(key).Elem(), cleanCopy(value).Elem())
		}
		v.Set(entries)
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(cleanCopy(v.Elem()))
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(cleanCopy(v.Elem()).Elem())
		}
	}
}

// cleanCopy returns a pointer to a clean copy of v.
func cleanCopy(v reflect.Value) reflect.Value {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	clean(pointer.Elem())
	return pointer
}
