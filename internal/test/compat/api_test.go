package compat

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/slipway/slipway/"

var loadPublic = sync.OnceValues(func() ([]*packages.Package, error) {
	return packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes},
		module+"config", module+"engine", module+"engine/event", module+"ui")
})

// exported returns the exported objects of the public packages.
func exported(t *testing.T) (objects []types.Object) {
	t.Helper()
	public, err := loadPublic()
	if err != nil {
		t.Fatal(err)
	}
	for _, pkg := range public {
		if len(pkg.Errors) > 0 {
			t.Fatal(pkg.Errors)
		}
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func TestGoAPI(t *testing.T) {
	var entries []string
	for _, object := range exported(t) {
		name := object.Pkg().Name() + "." + object.Name()
		switch object := object.(type) {
		case *types.Const:
			entries = append(entries, fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString()))
		case *types.Var:
			entries = append(entries, name+" var "+spell(object.Type()))
		case *types.Func:
			entries = append(entries, name+" "+spell(object.Type()))
		case *types.TypeName:
			entries = slices.Concat(entries, shape(name, object.Type()), methods(name, object.Type()))
		}
	}
	keep(t, "api.txt", entries)
}

// shape gives each field an entry, so that a struct may grow. An interface that users can
// implement may not, and its one entry names all its methods.
func shape(name string, typ types.Type) (entries []string) {
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		entries = append(entries, name+" type struct")
		for field := range under.Fields() {
			if field.Exported() {
				kind := map[bool]string{false: "field", true: "embedded"}[field.Embedded()]
				entries = append(entries, fmt.Sprintf("%s.%s %s %s", name, field.Name(), kind, spell(field.Type())))
			}
		}
		return entries
	case *types.Interface:
		var required []string
		for method := range under.Methods() {
			if !method.Exported() {
				return []string{name + " type sealed interface"}
			}
			required = append(required, method.Name())
		}
		return []string{name + " type interface of " + strings.Join(required, ", ")}
	default:
		return []string{name + " type " + spell(under)}
	}
}

// methods lists those of the type and of a pointer to it. An unexported one counts where it makes
// the type one of a sealed interface's, as isEvent does.
func methods(name string, typ types.Type) (entries []string) {
	for receiver, set := range map[string]types.Type{"method": typ, "pointer method": types.NewPointer(typ)} {
		for method := range types.NewMethodSet(set).Methods() {
			if m := method.Obj(); m.Exported() || m.Pkg().Name() == "event" && strings.HasPrefix(m.Name(), "is") {
				entries = append(entries, fmt.Sprintf("%s.%s %s %s", name, m.Name(), receiver, spell(method.Type())))
			}
		}
	}
	return entries
}

// spell leaves out the names of parameters and results, which are no promise.
func spell(typ types.Type) string {
	if signature, ok := typ.(*types.Signature); ok {
		typ = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(typ, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for v := range tuple.Variables() {
		variables = append(variables, types.NewParam(0, nil, "", v.Type()))
	}
	return types.NewTuple(variables...)
}
