package shape

import (
	"bytes"
	"flag"
	"fmt"
	"go/format"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/schemas"
	"github.com/aws/smithy-go"
)

var update = flag.Bool("update", false, "write ecs.go again from the SDK")

// A generator writes the SDK's request types as shapes. Wire names come from the SDK's schemas and
// enum values from its Go types, and what is required from its validators.
type generator struct {
	t     *testing.T
	named map[string]string
	// required holds "type.member", in lower case.
	required map[string]bool
}

// requiredFields reads the source of the SDK's validators, since its schemas do not say what is
// required. It leaves out the requests' own fields, which a step fills in.
func requiredFields(t *testing.T) map[string]bool {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", reflect.TypeFor[ecs.Client]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "validators.go"))
	if err != nil {
		t.Fatal(err)
	}
	validator := regexp.MustCompile(`(?s)\nfunc validate\w+\(v \*types\.(\w+)\) error \{(.*?)\n\}`)
	check := regexp.MustCompile(`NewErrParamRequired\("(\w+)"\)`)
	required := map[string]bool{}
	for _, function := range validator.FindAllStringSubmatch(string(source), -1) {
		for _, field := range check.FindAllStringSubmatch(function[2], -1) {
			required[strings.ToLower(function[1]+"."+field[1])] = true
		}
	}
	if len(required) == 0 {
		t.Fatal("the SDK's validators have changed their form")
	}
	return required
}

func (g *generator) shape(s *smithy.Schema, goType reflect.Type) string {
	for goType != nil && goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	elem := func() reflect.Type {
		if goType == nil {
			return nil
		}
		return goType.Elem()
	}
	name := s.TargetID().Name
	switch s.Type() {
	case smithy.ShapeTypeString:
		return "Text"
	case smithy.ShapeTypeBoolean:
		return "Truth"
	case smithy.ShapeTypeInteger:
		return "int32s"
	case smithy.ShapeTypeLong:
		return "Between(-1<<63, 1<<63-1)"
	case smithy.ShapeTypeDouble, smithy.ShapeTypeFloat:
		return "floats"
	case smithy.ShapeTypeDocument:
		return "Anything"
	case smithy.ShapeTypeList:
		return "ListOf(" + g.shape(s.ListMember(), elem()) + ")"
	case smithy.ShapeTypeMap:
		return "MapOf(" + g.shape(s.MapValue(), elem()) + ")"
	case smithy.ShapeTypeEnum:
		if goType == nil {
			return "Text"
		}
		values := reflect.Zero(goType).MethodByName("Values").Call(nil)[0]
		var quoted []string
		for i := range values.Len() {
			quoted = append(quoted, fmt.Sprintf("%q", values.Index(i).String()))
		}
		g.named["ecs"+name] = fmt.Sprintf("&Shape{Kind: Enum, Name: %q, Values: []string{%s}}", name, strings.Join(quoted, ", "))
		return "ecs" + name
	case smithy.ShapeTypeStructure, smithy.ShapeTypeUnion:
		g.named["ecs"+name] = g.structure(name, s, goType, nil)
		return "ecs" + name
	}
	g.t.Fatalf("%s has a type that no shape stands for: %v", s.ID(), s.Type())
	return ""
}

// structure writes s. The members that only described has are read-only.
func (g *generator) structure(name string, s *smithy.Schema, goType reflect.Type, described *smithy.Schema) string {
	var b strings.Builder
	fmt.Fprintf(&b, "&Shape{Kind: Struct, Name: %q, Members: []Member{\n", name)
	for _, member := range slices.Sorted(maps.Keys(s.Members())) {
		var fieldType reflect.Type
		onlyChoice := s.Type() == smithy.ShapeTypeUnion && len(s.Members()) == 1
		if goType != nil && goType.Kind() == reflect.Struct {
			field, ok := goType.FieldByNameFunc(func(f string) bool { return strings.EqualFold(f, member) })
			if !ok {
				g.t.Fatalf("%s has no field for %s", goType, member)
			}
			fieldType = field.Type
		}
		fmt.Fprintf(&b, "{Name: %q, Shape: %s", member, g.shape(s.Member(member), fieldType))
		if onlyChoice || g.required[strings.ToLower(name+"."+member)] {
			b.WriteString(", Required: true")
		}
		b.WriteString("},\n")
	}
	b.WriteString("}")
	if described != nil {
		b.WriteString(", ReadOnly: []string{\n")
		for _, member := range slices.Sorted(maps.Keys(described.Members())) {
			if s.Member(member) == nil {
				fmt.Fprintf(&b, "%q,\n", member)
			}
		}
		b.WriteString("}")
	}
	return b.String() + "}"
}

func TestECSShapesMatchTheSDK(t *testing.T) {
	g := &generator{t: t, named: map[string]string{}, required: requiredFields(t)}
	var b bytes.Buffer
	b.WriteString("// Code generated from the ECS SDK by `go generate`. DO NOT EDIT.\n\npackage shape\n\n")
	fmt.Fprintf(&b, "// TaskDefinition is a RegisterTaskDefinition request.\nvar TaskDefinition = %s\n\n",
		g.structure("TaskDefinition", schemas.RegisterTaskDefinitionRequest, reflect.TypeFor[ecs.RegisterTaskDefinitionInput](), schemas.TaskDefinition))
	fmt.Fprintf(&b, "// Service is a CreateService request.\nvar Service = %s\n\n",
		g.structure("Service", schemas.CreateServiceRequest, reflect.TypeFor[ecs.CreateServiceInput](), schemas.Service))
	for _, name := range slices.Sorted(maps.Keys(g.named)) {
		fmt.Fprintf(&b, "var %s = %s\n\n", name, g.named[name])
	}
	want, err := format.Source(b.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("ecs.go", want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile("ecs.go")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
		t.Error("the SDK's requests have changed, and files with the new fields would be refused; run go generate ./config/...")
	}
}
