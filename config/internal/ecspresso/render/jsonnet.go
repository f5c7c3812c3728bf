package render

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
)

func (e *evaluation) jsonnet() (string, *Error) {
	files := &importer{e, map[string]jsonnet.Contents{filepath.Clean(e.File): jsonnet.MakeContents(e.Text)}}
	vm := jsonnet.MakeVM()
	vm.Importer(files)
	vm.SetTraceOut(io.Discard)
	for name, value := range e.ExtStr {
		vm.ExtVar(name, value)
	}
	for name, code := range e.ExtCode {
		vm.ExtCode(name, code)
	}
	for name, f := range e.Funcs {
		vm.NativeFunction(e.nativeFunc(name, f))
	}
	var output string
	root, _, err := vm.ImportAST("", e.File)
	if err == nil {
		output, err = vm.Evaluate(root)
	}
	if err != nil {
		return "", e.jsonnetError(err, files)
	}
	return output, nil
}

func (e *evaluation) nativeFunc(name string, f Func) *jsonnet.NativeFunction {
	native := &jsonnet.NativeFunction{Name: name, Func: func(args []any) (any, error) {
		encoded, err := e.call(name, args)
		if err != nil {
			return nil, err
		}
		var value any
		err = json.Unmarshal(encoded, &value)
		return value, err
	}}
	for i := range f.Arity {
		native.Params = append(native.Params, ast.Identifier("arg"+strconv.Itoa(i+1)))
	}
	return native
}

// jsonnetError blames the innermost place that is in one of the project's files.
func (e *evaluation) jsonnetError(err error, files *importer) *Error {
	message, _, _ := strings.Cut(err.Error(), "\ngoroutine ") // the interpreter's own stack, after a panic
	fault := &Error{File: e.File, Message: message}
	var (
		places  []ast.LocationRange
		running jsonnet.RuntimeError
		static  interface{ Loc() ast.LocationRange }
	)
	switch {
	case errors.As(err, &running):
		fault.Message = running.Msg
		for _, frame := range slices.Backward(running.StackTrace) {
			places = append(places, frame.Loc)
		}
	case errors.As(err, &static):
		place := static.Loc()
		places = append(places, place)
		fault.Message = strings.TrimPrefix(message, place.String()+" ")
	}
	for _, place := range places {
		if _, ours := files.read[place.FileName]; ours && place.IsSet() {
			fault.File, fault.Line, fault.Column = place.FileName, place.Begin.Line, place.Begin.Column
			break
		}
	}
	if strings.Contains(fault.Message, "max stack frames exceeded") {
		fault.Message, fault.OverLimit = "the Jsonnet recurses more than 500 calls deep, which is the limit; look for a missing base case", true
	}
	return fault
}

// An importer gets files from the parent. The interpreter insists on the same Contents each time.
type importer struct {
	from *evaluation
	read map[string]jsonnet.Contents
}

func (i *importer) Import(importing, path string) (jsonnet.Contents, string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(importing), path)
	}
	path = filepath.Clean(path)
	if _, ok := i.read[path]; !ok {
		var text string
		encoded, err := i.from.ask(report{Import: path})
		if err == nil {
			err = json.Unmarshal(encoded, &text)
		}
		if err != nil {
			return jsonnet.Contents{}, "", err
		}
		i.read[path] = jsonnet.MakeContents(text)
	}
	return i.read[path], path, nil
}
