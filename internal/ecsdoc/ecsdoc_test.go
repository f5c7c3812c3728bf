package ecsdoc

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/document"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
)

// populate sets every field below v, so that a field which the SDK gains is exercised at once.
func populate(t *testing.T, v reflect.Value) {
	t.Helper()
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		populate(t, v.Elem())
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			return
		}
		for _, field := range v.Fields() {
			if field.CanSet() {
				populate(t, field)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		populate(t, v.Index(0))
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"Some.Key": "", "other": "x"}))
	case reflect.String:
		v.SetString("PRIMARY")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int32, reflect.Int64:
		v.SetInt(7)
	case reflect.Float64:
		v.SetFloat(2.5)
	default:
		switch v.Type() {
		case reflect.TypeFor[document.Interface]():
			v.Set(reflect.ValueOf(document.NewLazyDocument(Object{"Tries": 3, "list": []any{1.5, "a", true}})))
		case reflect.TypeFor[types.ServiceConnectContainerConfiguration]():
			v.Set(reflect.ValueOf(&types.ServiceConnectContainerConfigurationMemberLogLevel{Value: "debug"}))
		case reflect.TypeFor[types.SharingStrategy]():
			v.Set(reflect.ValueOf(full[types.SharingStrategyMemberNvidiaMps](t)))
		default:
			t.Fatalf("the SDK has gained a %s, which Decode cannot fill", v.Type())
		}
	}
}

func full[T any](t *testing.T) *T {
	var v T
	populate(t, reflect.ValueOf(&v).Elem())
	return &v
}

func roundTrip[T any, P interface {
	*T
	smithy.Serializable
}](t *testing.T) {
	doc, err := Encode(P(full[T](t)))
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := Decode[T](doc)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := Parse(doc)
	got, err := EncodeObject(P(decoded))
	if diff := cmp.Diff(want, got); err != nil || diff != "" || len(got) == 0 {
		t.Errorf("error %v, difference:\n%s", err, diff)
	}
}

func TestEveryFieldOfARequestSurvivesTheRoundTrip(t *testing.T) {
	t.Run("register", roundTrip[ecs.RegisterTaskDefinitionInput])
	t.Run("create", roundTrip[ecs.CreateServiceInput])
	t.Run("update", roundTrip[ecs.UpdateServiceInput])
	t.Run("run", roundTrip[ecs.RunTaskInput])
}

func unset(v any) (names []string) {
	value := reflect.ValueOf(v).Elem()
	for i := range value.NumField() {
		if value.Field(i).CanSet() && value.Field(i).IsZero() {
			names = append(names, value.Type().Field(i).Name)
		}
	}
	slices.Sort(names)
	return names
}

func TestACopyDropsNoField(t *testing.T) {
	if dropped := unset(RegisterRequest(full[types.TaskDefinition](t), *full[[]types.Tag](t))); dropped != nil {
		t.Errorf("RegisterRequest drops %v", dropped)
	}
	// DescribeServices does not report GatewayConnectors and Monitoring.
	want := []string{"ClientToken", "Cluster", "GatewayConnectors", "Monitoring", "Role", "ServiceName", "TaskDefinition"}
	if dropped := unset(CreateRequest(full[types.Service](t))); !slices.Equal(dropped, want) {
		t.Errorf("CreateRequest drops %v, want %v", dropped, want)
	}
}

func TestACopySendsNeitherReservedTagsNorAnEmptyList(t *testing.T) {
	tags := []types.Tag{{Key: aws.String("aws:cloudformation:stack-name")}}
	if got := RegisterRequest(&types.TaskDefinition{}, tags).Tags; got != nil {
		t.Errorf("tags = %v", got)
	}
}

func TestDecodeNamesWhatItCannotHold(t *testing.T) {
	for doc, want := range map[string]string{
		`{"containerDefinitions":[{"imagee":"x"}]}`:         "containerDefinitions[0].imagee is not a field",
		`{"containerDefinitions":[{"memory":"hunter2"}]}`:   "containerDefinitions[0].memory has the wrong type",
		`{"containerDefinitions":[{"memory":99999999999}]}`: "wrong type",
		`{"":1}`: "is not a field",
		`{`:      "not an ECS document",
	} {
		_, err := Decode[ecs.RegisterTaskDefinitionInput]([]byte(doc))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error %v, want %q", doc, err, want)
		}
	}
}

func TestAnEmptyListStaysEmptyAndNotAbsent(t *testing.T) {
	in, err := Decode[ecs.UpdateServiceInput]([]byte(`{"loadBalancers":[]}`))
	if err != nil || in.LoadBalancers == nil || in.ServiceRegistries != nil {
		t.Errorf("got %+v, %v", in, err)
	}
}
