package definitions

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// unions gives the members of the SDK's interface types.
var unions = map[reflect.Type]reflect.Type{
	reflect.TypeFor[types.SharingStrategy](): reflect.TypeFor[struct{ NvidiaMps types.NvidiaMpsAllocation }](),
	reflect.TypeFor[types.ServiceConnectContainerConfiguration](): reflect.TypeFor[struct {
		LogLevel types.ServiceConnectContainerLogLevel
	}](),
}

type object = map[string]any

// draw returns a JSON value for a type of the SDK, each of whose members is dropped with that chance.
// Its names and numbers are those of the service web, so that references hold.
func draw(r *rand.Rand, t reflect.Type, name string, drop float64) any {
	switch t.Kind() {
	case reflect.Pointer:
		return draw(r, t.Elem(), name, drop)
	case reflect.Slice:
		return []any{draw(r, t.Elem(), name, drop)}
	case reflect.Struct:
		block := object{}
		for _, field := range reflect.VisibleFields(t) {
			kept := r.Float64() >= drop
			if field.IsExported() && kept {
				block[field.Name] = draw(r, field.Type, field.Name, drop)
			}
		}
		// Nearly every draw would be refused for another strategy's block.
		for strategy, own := range map[string]string{"LINEAR": "LinearConfiguration", "CANARY": "CanaryConfiguration", "ROLLING": "EarlySuccessCriteria"} {
			if block["Strategy"] != strategy {
				delete(block, own)
			}
		}
		return block
	case reflect.Interface, reflect.Map:
		if members, ok := unions[t]; ok {
			return draw(r, members, name, drop)
		}
		return object{"key": "value"}
	case reflect.String:
		if enum := reflect.Zero(t).MethodByName("Values"); enum.IsValid() {
			choices := enum.Call(nil)[0]
			return choices.Index(r.IntN(choices.Len())).String()
		}
		return "web"
	case reflect.Bool:
		return r.IntN(4) > 0
	}
	switch {
	case strings.HasSuffix(name, "Port"):
		return 8080
	case name == "MaximumPercent":
		return 200
	}
	return 30 + r.IntN(2)
}

// blocks returns the fields of T that hold structs, as the SDK checks nothing in the others.
func blocks[T any]() []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[T]()), func(field reflect.StructField) bool {
		kind := field.Type.Kind()
		nested := kind == reflect.Pointer || kind == reflect.Slice
		return !nested || field.Type.Elem().Kind() != reflect.Struct || field.Name == "ContainerDefinitions"
	})
}

// files are those of a step, which start out valid.
type files struct {
	// failsAfterwards adds a task that fails once the service is deployed.
	failsAfterwards bool

	container, definition, service, network object
}

func validFiles(release int) files {
	container := object{"Name": "web", "Image": fmt.Sprint("example/web:v", release+2), "PortMappings": []object{{"ContainerPort": 8080, "Name": "web"}}}
	return files{
		container: container,
		definition: object{
			"NetworkMode": "awsvpc", "Cpu": "256", "Memory": "512", "ExecutionRoleArn": "run",
			"Volumes": []object{{"Name": "web"}}, "ContainerDefinitions": []object{container},
		},
		service: object{"DesiredCount": 0, "NetworkConfiguration": object{"AwsvpcConfiguration": object{"Subnets": []string{"subnet-1"}}}},
		network: object{},
	}
}

func (f files) write(t *testing.T, rig *enginetest.Rig) string {
	t.Helper()
	manifest := object{"services": object{"web": object{"task_definition": f.definition, "service_definition": f.service, "timeout": "5m"}}}
	if len(f.network) > 0 {
		manifest["tasks"] = object{"migrate": object{"service": "web", "network": f.network}}
	}
	if f.failsAfterwards {
		crash := object{"Memory": "512", "ContainerDefinitions": []object{{"Name": "check", "Image": "example/check:crash"}}}
		manifest["tasks"] = object{"check": object{"task_definition": crash, "network": object{"launch_type": "EC2"}, "needs": []string{"web"}}}
	}
	var text strings.Builder
	for key, section := range manifest {
		encoded, err := json.Marshal(section)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&text, "%s: %s\n", key, encoded)
	}
	rig.Manifest(text.String())
	return text.String()
}

// dropChances has an entry for each release. A later one is merged with what the earlier have left.
var dropChances = []float64{0.6, 0.3, 0.1, 0.5}

// deployDrawn deploys releases that each have one drawn block, and returns how many were accepted.
func deployDrawn(t *testing.T, r *rand.Rand, block reflect.StructField, in func(files) object, serviceExists bool) (accepted int) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.Engine.StateDir = ""
		rig.AWS.AddCluster(awssim.DefaultCluster)
		if serviceExists {
			rig.AWS.AddService(awssim.Service{Name: "web", ScaledToZero: true})
		}
		for release, drop := range dropChances {
			f := validFiles(release)
			in(f)[block.Name] = draw(r, block.Type, block.Name, drop)
			// The undo of a service's settings sends a request of its own.
			f.failsAfterwards = serviceExists && f.service[block.Name] != nil && release%2 == 0
			manifest := f.write(t, rig)
			out := rig.Run(engine.Request{OnFailure: engine.Rollback})
			if strings.Contains(out.String(), "missing required field") {
				t.Fatalf("the SDK refused what the plan accepted:\n%s\n%s", manifest, out)
			}
			if out.Finished().ExitCode != event.ExitRefused {
				accepted++
			}
		}
	})
	return accepted
}

func TestWhatAPlanAcceptsTheSDKAccepts(t *testing.T) {
	networkKeys := []string{"NetworkConfiguration", "CapacityProviderStrategy"}
	places := []struct {
		name   string
		blocks []reflect.StructField
		in     func(files) object
		seeds  uint64 // for each block
	}{
		{"container", blocks[types.ContainerDefinition](), func(f files) object { return f.container }, 1},
		{"definition", blocks[ecs.RegisterTaskDefinitionInput](), func(f files) object { return f.definition }, 2},
		{"service", blocks[ecs.CreateServiceInput](), func(f files) object { return f.service }, 4},
		{"task", slices.DeleteFunc(blocks[ecs.RunTaskInput](), func(field reflect.StructField) bool {
			return !slices.Contains(networkKeys, field.Name)
		}), func(f files) object { return f.network }, 2},
	}
	for _, place := range places {
		var accepted, refused int
		for i, block := range place.blocks {
			for seed := range place.seeds {
				taken := deployDrawn(t, rand.New(rand.NewPCG(seed, uint64(i))), block, place.in, seed%2 == 0)
				accepted, refused = accepted+taken, refused+len(dropChances)-taken
			}
		}
		t.Logf("%s: %d accepted, %d refused", place.name, accepted, refused)
		if accepted < refused/2 || refused == 0 {
			t.Errorf("%s: %d files were accepted and %d refused, which tests too little", place.name, accepted, refused)
		}
	}
}
