package ecsdoc

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/document"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	smithydocument "github.com/aws/smithy-go/document"

	"github.com/slipway/slipway/internal/spec"
)

// Decode reads doc as T, a request of the ECS SDK or a part of one. A key that T cannot hold is an
// error, never dropped. No error quotes a value.
func Decode[T any](doc spec.Document) (*T, error) {
	var tree any
	if err := unmarshal(doc, &tree); err != nil {
		return nil, err
	}
	return decodeTree[T](tree)
}

// DecodeObject is Decode for a document that is parsed already.
func DecodeObject[T any](object Object) (*T, error) { return decodeTree[T](object) }

func decodeTree[T any](tree any) (*T, error) {
	var out T
	if err := fill(reflect.ValueOf(&out).Elem(), tree, ""); err != nil {
		return nil, err
	}
	return &out, nil
}

func fill(v reflect.Value, tree any, path string) error {
	if tree == nil {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fill(v.Elem(), tree, path)
	case reflect.Interface:
		return fillInterface(v, tree, path)
	case reflect.Struct, reflect.Map:
		if object, ok := tree.(Object); ok {
			return fillMembers(v, object, path)
		}
	case reflect.Slice:
		if items, ok := tree.([]any); ok {
			v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
			for i, item := range items {
				if err := fill(v.Index(i), item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
					return err
				}
			}
			return nil
		}
	default:
		if setScalar(v, tree) {
			return nil
		}
	}
	return fmt.Errorf("%s has the wrong type for the ECS API", strings.TrimPrefix(path, "."))
}

func fillMembers(v reflect.Value, object Object, path string) error {
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(object)))
	}
	for key, member := range object {
		var field reflect.Value
		if v.Kind() == reflect.Map {
			field = reflect.New(v.Type().Elem()).Elem()
		} else if key != "" {
			field = v.FieldByName(strings.ToUpper(key[:1]) + key[1:])
		}
		if !field.CanSet() {
			return fmt.Errorf("%s is not a field of the ECS API", strings.TrimPrefix(path+"."+key, "."))
		}
		if err := fill(field, member, path+"."+key); err != nil {
			return err
		}
		if v.Kind() == reflect.Map {
			v.SetMapIndex(reflect.ValueOf(key), field)
		}
	}
	return nil
}

func setScalar(v reflect.Value, tree any) bool {
	switch value := tree.(type) {
	case string, bool:
		given := reflect.ValueOf(value)
		if given.Kind() == v.Kind() {
			v.Set(given.Convert(v.Type()))
			return true
		}
	case json.Number:
		if n, err := value.Int64(); err == nil && v.CanInt() && !v.OverflowInt(n) {
			v.SetInt(n)
			return true
		}
		if f, err := value.Float64(); err == nil && v.CanFloat() {
			v.SetFloat(f)
			return true
		}
	}
	return false
}

// fillInterface covers the members of a request that are not plain data: the free-form details
// of a lifecycle hook, and unions.
func fillInterface(v reflect.Value, tree any, path string) error {
	switch v.Type() {
	case reflect.TypeFor[document.Interface]():
		v.Set(reflect.ValueOf(document.NewLazyDocument(withSmithyNumbers(tree))))
		return nil
	case reflect.TypeFor[types.ServiceConnectContainerConfiguration]():
		var union struct {
			LogLevel types.ServiceConnectContainerLogLevel
		}
		err := fill(reflect.ValueOf(&union).Elem(), tree, path)
		v.Set(reflect.ValueOf(&types.ServiceConnectContainerConfigurationMemberLogLevel{Value: union.LogLevel}))
		return err
	case reflect.TypeFor[types.SharingStrategy]():
		var union struct{ NvidiaMps types.NvidiaMpsAllocation }
		err := fill(reflect.ValueOf(&union).Elem(), tree, path)
		v.Set(reflect.ValueOf(&types.SharingStrategyMemberNvidiaMps{Value: union.NvidiaMps}))
		return err
	}
	return fmt.Errorf("%s is not supported by this release of slipway", strings.TrimPrefix(path, "."))
}

// withSmithyNumbers copies tree, because the SDK would send a json.Number as a string.
func withSmithyNumbers(tree any) any {
	switch value := tree.(type) {
	case json.Number:
		return smithydocument.Number(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withSmithyNumbers(item)
		}
		return items
	case Object:
		object := make(Object, len(value))
		for key, member := range value {
			object[key] = withSmithyNumbers(member)
		}
		return object
	}
	return tree
}
