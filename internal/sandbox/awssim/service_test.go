package awssim_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

type update = ecs.UpdateServiceInput

func TestWhatStartsADeployment(t *testing.T) {
	network := func(subnet string) *types.NetworkConfiguration {
		return &types.NetworkConfiguration{AwsvpcConfiguration: &types.AwsVpcConfiguration{Subnets: []string{subnet}, SecurityGroups: []string{"sg-0a1b2c3d"}}}
	}
	for name, c := range map[string]struct {
		in     update
		starts bool
	}{
		"same revision":     {update{TaskDefinition: new("web:1")}, false},
		"same network":      {update{NetworkConfiguration: network("subnet-0a1b2c3d")}, false},
		"count":             {update{DesiredCount: new(int32(3))}, false},
		"grace period":      {update{HealthCheckGracePeriodSeconds: new(int32(30))}, false},
		"no registries yet": {update{ServiceRegistries: []types.ServiceRegistry{}}, false},
		"forced":            {update{ForceNewDeployment: true}, true},
		"other network":     {update{NetworkConfiguration: network("subnet-other")}, true},
		"balancer removed":  {update{LoadBalancers: []types.LoadBalancer{}}, true},
	} {
		scenario(t, name, awssim.Service{LoadBalancer: true}, func(r rig) {
			before := *primary(r.describe()).Id
			r.equal("started", *primary(*ok(r.update(c.in)).Service).Id != before, c.starts)
		})
	}
}

func TestUpdateService(t *testing.T) {
	scenario(t, "merges the configuration's top level only", awssim.Service{Settings: percentages("50", "150")}, func(r rig) {
		ok(r.update(update{DeploymentConfiguration: &types.DeploymentConfiguration{DeploymentCircuitBreaker: &types.DeploymentCircuitBreaker{Enable: true}}}))
		config := r.describe().DeploymentConfiguration
		r.equal("kept", *config.MaximumPercent, int32(150))
		r.equal("rollback", config.DeploymentCircuitBreaker.Rollback, false)
	})
	for message, c := range map[string]struct {
		spec awssim.Service
		in   update
	}{
		"does not support a desired count": {awssim.Service{Daemon: true}, update{DesiredCount: new(int32(3))}},
		"values above 100":                 {awssim.Service{Daemon: true}, update{DeploymentConfiguration: &types.DeploymentConfiguration{MaximumPercent: new(int32(200))}}},
		"CODE_DEPLOY":                      {awssim.Service{Controller: "CODE_DEPLOY"}, update{ForceNewDeployment: true}},
		"EXTERNAL":                         {awssim.Service{Controller: "EXTERNAL"}, update{ForceNewDeployment: true}},
		"you must force":                   {awssim.Service{}, update{CapacityProviderStrategy: []types.CapacityProviderStrategyItem{{CapacityProvider: new("FARGATE_SPOT")}}}},
		"container port 9":                 {awssim.Service{}, update{LoadBalancers: []types.LoadBalancer{{TargetGroupArn: new("arn"), ContainerName: web, ContainerPort: new(int32(9))}}}},
	} {
		scenario(t, message, c.spec, func(r rig) {
			before := string(r.state().Description)
			r.refused(errorOf(r.update(c.in)), "InvalidParameterException", message)
			r.equal("service", string(r.state().Description), before)
		})
	}
}

func TestServiceFromCreationToDeletion(t *testing.T) {
	simulate(t, instant, func(r rig) {
		in := &ecs.CreateServiceInput{Cluster: prod, ServiceName: web, TaskDefinition: web, DesiredCount: new(int32(1)), ClientToken: new("once")}
		r.refused(errorOf(r.ecs.CreateService(r.Context(), in)), "ClusterNotFoundException", "")
		ok(r.ecs.CreateCluster(r.Context(), &ecs.CreateClusterInput{ClusterName: prod}))
		ok(r.register("web"))
		arn := ok(r.ecs.CreateService(r.Context(), in)).Service.ServiceArn
		r.equal("repeated", ok(r.ecs.CreateService(r.Context(), in)).Service.ServiceArn, arn)
		in.ClientToken = nil
		r.refused(errorOf(r.ecs.CreateService(r.Context(), in)), "InvalidParameterException", "not idempotent")
		after(10)
		r.equal("serving", r.state().Serving, "web:1")
		r.equal("breaker", r.describe().DeploymentConfiguration.DeploymentCircuitBreaker.Enable, false)

		ok(r.ecs.TagResource(r.Context(), &ecs.TagResourceInput{ResourceArn: arn, Tags: []types.Tag{{Key: new("a"), Value: new("1")}, {Key: new("b"), Value: new("2")}}}))
		ok(r.ecs.UntagResource(r.Context(), &ecs.UntagResourceInput{ResourceArn: arn, TagKeys: []string{"a"}}))
		tags := ok(r.ecs.ListTagsForResource(r.Context(), &ecs.ListTagsForResourceInput{ResourceArn: arn})).Tags
		r.equal("tags", fmt.Sprint(len(tags), " ", *tags[0].Key), "1 b")

		r.refused(errorOf(r.ecs.DeleteService(r.Context(), &ecs.DeleteServiceInput{Cluster: prod, Service: web})), "InvalidParameterException", "scaled above 0")
		r.equal("deleted", *ok(r.ecs.DeleteService(r.Context(), &ecs.DeleteServiceInput{Cluster: prod, Service: arn, Force: new(true)})).Service.Status, "DRAINING")
		after(2)
		r.equal("drained", *r.describe().Status, "INACTIVE")
		r.refused(errorOf(r.update(update{})), "ServiceNotActiveException", "")
	})
}

func TestServiceBatchesAndPages(t *testing.T) {
	simulate(t, instant, func(r rig) {
		var names []string
		for i := range 11 {
			names = append(names, fmt.Sprint("s", i))
			r.cloud.AddService(awssim.Service{Name: names[i]})
		}
		describe := func(names ...string) (*ecs.DescribeServicesOutput, error) {
			return r.ecs.DescribeServices(r.Context(), &ecs.DescribeServicesInput{Cluster: prod, Services: names})
		}
		r.refused(errorOf(describe(names...)), "InvalidParameterException", "at most 10 items")
		r.refused(errorOf(describe("s1", "s1")), "InvalidParameterException", "duplicates")
		r.equal("failure", *ok(describe("s1", "nope")).Failures[0].Arn, "arn:aws:ecs:us-east-1:123456789012:service/prod/nope")
		listed := ok(r.ecs.ListServices(r.Context(), &ecs.ListServicesInput{Cluster: prod}))
		r.equal("default page", len(listed.ServiceArns), 10)
		r.equal("more", listed.NextToken != nil, true)
		r.equal("cluster", ok(r.ecs.DescribeClusters(r.Context(), &ecs.DescribeClustersInput{Clusters: []string{"prod"}})).Clusters[0].ActiveServicesCount, int32(11))
	})
}
