package awssim_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/sandbox/wire"
)

var (
	prod = new("prod")
	web  = new("web")
	// instant takes latency out, so that tests can name exact moments.
	instant = awssim.Options{Latency: -1, RegisterLatency: -1}
)

// rig is a cloud with a real ECS client on it.
type rig struct {
	*testing.T
	cloud *awssim.Cloud
	ecs   *ecs.Client
}

func simulate(t *testing.T, options awssim.Options, test func(r rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		cloud := awssim.New(options)
		test(rig{t, cloud, ecs.NewFromConfig(config(cloud, "test", awssim.DefaultRegion))})
	})
}

// scenario is a subtest that starts with one seeded service called web.
func scenario(t *testing.T, name string, spec awssim.Service, test func(r rig)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		simulate(t, instant, func(r rig) {
			spec.Name = "web"
			r.cloud.AddService(spec)
			test(r)
		})
	})
}

func config(cloud *awssim.Cloud, keyID, region string) aws.Config {
	return aws.Config{
		Region: region, BaseEndpoint: new(wire.URL), HTTPClient: &http.Client{Transport: wire.Transport(cloud)},
		Credentials: credentials.NewStaticCredentialsProvider(keyID, "secret", ""),
		Retryer:     func() aws.Retryer { return aws.NopRetryer{} },
	}
}

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func (r rig) equal(what string, got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (r rig) contains(text, part string) {
	r.Helper()
	if !strings.Contains(text, part) {
		r.Errorf("%q is not in %q", part, text)
	}
}

func (r rig) refused(err error, code, message string) {
	r.Helper()
	refusal, isAPI := errors.AsType[smithy.APIError](err)
	if !isAPI || refusal.ErrorCode() != code || !strings.Contains(refusal.ErrorMessage(), message) {
		r.Errorf("got %v, want %s: %s", err, code, message)
	}
}

func (r rig) state() awssim.ServiceState { return r.cloud.Service("prod", "web") }

func (r rig) update(in ecs.UpdateServiceInput) (*ecs.UpdateServiceOutput, error) {
	in.Cluster, in.Service = prod, web
	return r.ecs.UpdateService(r.Context(), &in)
}

// deploy rolls web to an image with this tag, and returns the deployment's id.
func (r rig) deploy(tag string) string {
	revision := r.cloud.RegisterImage("web", "example/web:"+tag)
	return *primary(*ok(r.update(ecs.UpdateServiceInput{TaskDefinition: &revision})).Service).Id
}

func (r rig) describe() types.Service {
	return ok(r.ecs.DescribeServices(r.Context(), &ecs.DescribeServicesInput{Cluster: prod, Services: []string{"web"}})).Services[0]
}

func primary(s types.Service) types.Deployment {
	for _, d := range s.Deployments {
		if *d.Status == "PRIMARY" {
			return d
		}
	}
	panic("no primary deployment")
}

func (r rig) events() string {
	var all strings.Builder
	for _, e := range r.describe().Events {
		all.WriteString(*e.Message + "\n")
	}
	return all.String()
}

func (r rig) history() []types.ServiceDeploymentBrief {
	return ok(r.ecs.ListServiceDeployments(r.Context(), &ecs.ListServiceDeploymentsInput{Cluster: prod, Service: web})).ServiceDeployments
}

func (r rig) newest() types.ServiceDeployment {
	in := &ecs.DescribeServiceDeploymentsInput{ServiceDeploymentArns: []string{*r.history()[0].ServiceDeploymentArn}}
	return ok(r.ecs.DescribeServiceDeployments(r.Context(), in)).ServiceDeployments[0]
}

func (r rig) tasks(status types.DesiredStatus) []types.Task {
	arns := ok(r.ecs.ListTasks(r.Context(), &ecs.ListTasksInput{Cluster: prod, ServiceName: web, DesiredStatus: status})).TaskArns
	if len(arns) == 0 {
		return nil
	}
	return ok(r.ecs.DescribeTasks(r.Context(), &ecs.DescribeTasksInput{Cluster: prod, Tasks: arns})).Tasks
}

func (r rig) register(family string) (*ecs.RegisterTaskDefinitionOutput, error) {
	return r.ecs.RegisterTaskDefinition(r.Context(), minimal(family))
}

func minimal(family string) *ecs.RegisterTaskDefinitionInput {
	return &ecs.RegisterTaskDefinitionInput{
		Family:               &family,
		ContainerDefinitions: []types.ContainerDefinition{{Name: new("app"), Image: new("example/app:v1"), Memory: new(int32(128))}},
	}
}

func after(seconds float64) { time.Sleep(time.Duration(seconds * float64(time.Second))) }

func tail(arn *string) string { return (*arn)[strings.LastIndexByte(*arn, '/')+1:] }
