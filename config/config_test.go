package config

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/spec"
)

func TestCircuitBreakerForms(t *testing.T) {
	for written, want := range map[string]*spec.CircuitBreaker{
		"":                  nil,
		"{}":                nil,
		"true":              {Enable: true, Rollback: true},
		"Off":               {},
		"{enabled: true}":   {Enable: true, Rollback: true},
		"{enable: false}":   {},
		"{rollback: false}": {Enable: true},
	} {
		m := yamlManifest(inCluster+"services:\n  web:\n    circuit_breaker: "+written).load(t, Options{})
		wantSame(t, m.Steps[0].Service.CircuitBreaker, want)
	}
}

func TestSeveralManifestsMakeOneRun(t *testing.T) {
	files := fileSet{
		"a/slipway.yaml":  "vars: {c: one}\naws: {cluster: ${c}}\nservices: {web: {needs: api}}",
		"b/slipway.json":  `{"vars": {"c": "two"}, "aws": {"cluster": "${c}"}, "services": {"api": {"task_definition": "defs\\api.yaml"}}}`,
		"b/defs/api.yaml": "[{name: api, image: api}]",
		"again.yaml":      inCluster + "services: {web: }",
	}
	m := files.load(t, Options{Files: []string{"a/slipway.yaml", "b/slipway.json", "./a/slipway.yaml"}})
	wantSame(t, Manifest(spec.Seal(m)).Steps(), []string{"service/web", "service/api"})
	wantSame(t, []string{m.Name, m.Steps[0].AWS.Cluster, m.Steps[1].AWS.Cluster, m.Steps[0].Needs[0]}, []string{"a", "one", "two", "service/api"})

	files.refused(t, Options{Files: []string{"a/slipway.yaml", "b/slipway.json", "again.yaml"}}, "again.yaml:2:12: the step service/web is also defined at a/slipway.yaml:3:12")
	// The step that web needs may well be in the file that is missing.
	files.refused(t, Options{Files: []string{"a/slipway.yaml", "c.yaml"}}, "cannot read c.yaml: there is no such file")
}

func TestFindingTheManifest(t *testing.T) {
	for _, name := range []string{"slipway.yaml", "slipway.yml", "slipway.json"} {
		m := fileSet{name: `{"aws": {"cluster": "prod"}, "services": {"web": {}}}`}.load(t, Options{})
		wantSame(t, m.Steps[0].ID(), "service/web")
	}
	fileSet{}.refused(t, Options{}, "there is no slipway.yaml")
	fileSet{"ecspresso.jsonnet": ""}.refused(t, Options{}, "pass -f ecspresso.jsonnet")
	fileSet{}.refused(t, Options{Files: []string{""}}, "path is empty")
	fileSet{"slipway.yaml": "", "slipway.json": ""}.refused(t, Options{}, "both slipway.yaml and slipway.json")
	fileSet{"a/b": ""}.refused(t, Options{Files: []string{"a"}}, "it is a folder")
}

func TestFlagsOverrideTheTopButNotAStep(t *testing.T) {
	m := yamlManifest(`
aws: {region: "${env.UNSET}", cluster: prod}
azure: {subscription: one, resource_group: shop}
services: {web: , far: {aws: {region: ap-south-1}}}
public_ips: {ip: }
`).load(t, Options{Files: []string{"slipway.yaml"}, Region: "eu-west-1", Cluster: "test", Profile: "ci", Account: "111122223333", Subscription: "two"})
	wantSame(t, m.Steps[0].AWS, spec.AWS{Region: "eu-west-1", Cluster: "test", Profile: "ci", Account: "111122223333"})
	wantSame(t, m.Steps[1].AWS.Region, "ap-south-1")
	wantSame(t, m.Steps[2].Azure.Subscription, "two")

	yamlManifest(inCluster).refused(t, Options{Region: "Ohio", Account: "12"}, `--region cannot be "Ohio"`, `--account cannot be "12"`)
}

func TestAClusterNeedsNoManifest(t *testing.T) {
	ignored := yamlManifest("not: [a manifest")
	aws := spec.AWS{Cluster: "arn:aws:ecs:us-east-1:111122223333:cluster/prod", Region: "us-east-1"}
	opts := Options{Cluster: aws.Cluster, Region: aws.Region}
	wantSame(t, ignored.load(t, opts), &spec.Manifest{Name: "prod", Discover: &aws})

	opts.Services, opts.Images = []string{"service/web", "web"}, []string{"api/app=api:2"}
	wantSame(t, ignored.load(t, opts), &spec.Manifest{Name: "prod", Warnings: []string{
		"with --cluster, slipway.yaml is not read, so its migrations, needs and gates do not apply; to use it, add -f slipway.yaml",
	}, Steps: []*spec.Step{
		{Kind: "service", Key: "web", Name: "web", AWS: aws, Service: &spec.Service{}},
		{Kind: "service", Key: "api", Name: "api", AWS: aws, Service: &spec.Service{
			Definition: spec.Definition{Images: []spec.Image{{Container: "app", Image: "api:2", FromFlag: true}}},
		}},
	}})
	ignored.refused(t, Options{Cluster: "prod", Services: []string{"nsg/edge"}}, `"nsg/edge" cannot name a service`)
}

func TestImageFlags(t *testing.T) {
	files := yamlManifest(inCluster + `
services:
  web: {name: shop-web, image: web:1}
  pair: {task_definition: [{name: a, image: a}, {name: b, image: b}]}
`)
	for flag, container := range map[string]string{"web": "", "shop-web/app": "app", "service/web": "", "service/web/app": "app"} {
		m := files.load(t, Options{Images: []string{flag + "=web:2"}})
		wantSame(t, m.Steps[0].Service.Definition.Images, []spec.Image{{Image: "web:1"}, {Container: container, Image: "web:2", FromFlag: true}})
	}
	files.load(t, Options{Images: []string{"pair=b:2"}})
	for flag, want := range map[string]string{
		"web":         "write SERVICE=IMAGE",
		"web=":        "write SERVICE=IMAGE",
		"web=web:":    `cannot be "web:"`,
		"wbe=web:2":   `did you mean "web"?`,
		"pair=c:2":    "could be for a or b",
		"pair/zz=c:2": `no container "zz"; use a or b`,
	} {
		files.refused(t, Options{Images: []string{flag}}, want)
	}
	files.refused(t, Options{Images: []string{"web=web:2", "shop-web=web:3"}}, "given twice")
}

func TestContainersAreChosenAsThePlanChoosesThem(t *testing.T) {
	step := func(keys string) fileSet {
		return yamlManifest(inCluster + "services: {a: {task_definition: [{name: a, image: a}, {name: b, image: b}], " + keys + "}}")
	}
	step("image: new:1, environment: {A: b}").load(t, Options{})
	step("name: shop, image: {b: new:1}").load(t, Options{Images: []string{"a=new:2"}})
	step("name: shop, image: new:1, environment: {A: b}").refused(t, Options{}, "the image of service/a could be for a or b")
	step("name: shop, environment: {A: b}").refused(t, Options{}, "the environment of service/a could be for a or b")
}

func TestWarnings(t *testing.T) {
	m := yamlManifest(inCluster+inGroup+`
services: {web: {service_definition: {serviceName: shop}}}
security_groups: {edge: {keep: a*}}
`).load(t, Options{Vars: map[string]string{"tga": "v2"}})
	wantLines(t, Manifest(spec.Seal(m)).Warnings(), "slipway.yaml:4:52: serviceName is ignored", "keep has no effect", "--var tga has no effect")
	wantLines(t, yamlManifest("version: 1").load(t, Options{}).Warnings, "there are no steps")
	wantSame(t, len(Manifest{}.Steps())+len(Manifest{}.Warnings()), 0)
}

func TestACancelledLoadStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, Options{Dir: "testdata/version1"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// fleet is a manifest of that many services in a chain, each with a definition file of its own.
func fleet(services int) fileSet {
	files := fileSet{}
	var b strings.Builder
	b.WriteString("version: 1\nvars: {tag: v42}\n" + inCluster + "services:\n")
	for i := range services {
		fmt.Fprintf(&b, "  s%d:\n    task_definition: s%[1]d.json\n    image: registry.example/s%[1]d:${tag}\n    circuit_breaker: true\n", i)
		if i > 0 {
			fmt.Fprintf(&b, "    needs: [s%d]\n", i-1)
		}
		files[fmt.Sprintf("s%d.json", i)] = fmt.Sprintf(`{
  "family": "s%d", "cpu": "256", "memory": "512", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"],
  "executionRoleArn": "arn:aws:iam::111122223333:role/execution",
  "containerDefinitions": [{
    "name": "app", "image": "registry.example/app", "essential": true,
    "portMappings": [{"containerPort": 8080, "protocol": "tcp"}],
    "environment": [{"name": "RELEASE", "value": "${tag}"}, {"name": "LOG", "value": "info"}, {"name": "PORT", "value": "8080"}],
    "secrets": [{"name": "DATABASE_URL", "valueFrom": "arn:aws:ssm:us-east-1:111122223333:parameter/db"}],
    "healthCheck": {"command": ["CMD-SHELL", "curl -f localhost:${PORT}/up"], "interval": 10},
    "logConfiguration": {"logDriver": "awslogs", "options": {"awslogs-group": "/ecs/app", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "ecs"}}
  }]
}`, i)
	}
	files["slipway.yaml"] = b.String()
	return files
}

func BenchmarkLoad(b *testing.B) {
	for _, services := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint(services), func(b *testing.B) {
			opts := Options{Dir: fleet(services).write(b)}
			b.ReportAllocs()
			for b.Loop() {
				if m, err := Load(b.Context(), opts); err != nil || len(m.Steps()) != services {
					b.Fatal(err)
				}
			}
		})
	}
}
