package awssim_test

import (
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestDefinitionsAreNormalized(t *testing.T) {
	simulate(t, instant, func(r rig) {
		r.cloud.Register(`{"family": "web", "cpu": ".5 vCPU", "memory": "1GB", "networkMode": "awsvpc", "taskRoleArn": "app",
			"fromTheFuture": {"n": 12345678901234567890}, "tags": [{"key": "team", "value": "shop"}],
			"containerDefinitions": [{"name": "web", "image": "web", "portMappings": [{"containerPort": 80}], "healthCheck": {"command": ["CMD", "true"]},
				"environment": [{"name": "A", "value": ""}, {"name": "B", "value": "2"}, {"name": "C", "value": "3"}]}]}`)
		out := ok(r.ecs.DescribeTaskDefinition(r.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: web}))
		d, c := out.TaskDefinition, out.TaskDefinition.ContainerDefinitions[0]
		r.equal("sizes", *d.Cpu+" "+*d.Memory, "512 1024")
		r.equal("role", *d.TaskRoleArn, "arn:aws:iam::123456789012:role/app")
		r.equal("defaults", []any{*c.Essential, *c.PortMappings[0].HostPort, string(c.PortMappings[0].Protocol), *c.HealthCheck.Retries}, []any{true, int32(80), "tcp", int32(3)})
		r.equal("empty lists", c.MountPoints != nil && d.Volumes != nil && out.Tags != nil, true)
		r.equal("order kept", *c.Environment[0].Name+*c.Environment[1].Name+*c.Environment[2].Name == "ABC", false)
		r.equal("tags unasked", len(out.Tags), 0)
		out = ok(r.ecs.DescribeTaskDefinition(r.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: d.TaskDefinitionArn, Include: []types.TaskDefinitionField{"TAGS"}}))
		r.equal("tag", *out.Tags[0].Value, "shop")

		stored := string(r.cloud.Revision("web:1").Definition)
		r.contains(stored, `"fromTheFuture":{"n":12345678901234567890}`)
		r.equal("registered again", string(r.cloud.Revision(r.cloud.Register(stored)).Definition), stored)
	})
}

func TestDefinitionsAreValidated(t *testing.T) {
	type input = ecs.RegisterTaskDefinitionInput
	fargate := func(in *input) {
		in.RequiresCompatibilities, in.NetworkMode, in.Cpu, in.Memory = []types.Compatibility{"FARGATE"}, "awsvpc", new("256"), new("512")
	}
	simulate(t, instant, func(r rig) {
		for message, spoil := range map[string]func(*input){
			"Tags can not be empty.":   func(in *input) { in.Tags = []types.Tag{} },
			"invalid characters":       func(in *input) { in.Family = new("a b") },
			"essential container":      func(in *input) { in.ContainerDefinitions[0].Essential = new(false) },
			"'memoryReservation'":      func(in *input) { in.ContainerDefinitions[0].Memory = nil },
			"must be unique":           func(in *input) { in.ContainerDefinitions = append(in.ContainerDefinitions, in.ContainerDefinitions[0]) },
			"only supports network":    func(in *input) { fargate(in); in.NetworkMode = "bridge" },
			"No Fargate configuration": func(in *input) { fargate(in); in.Memory = new("4096") },
			"execution role ARN to sup": func(in *input) {
				fargate(in)
				in.ContainerDefinitions[0].LogConfiguration = &types.LogConfiguration{LogDriver: "awslogs"}
			},
		} {
			in := minimal("web")
			spoil(in)
			r.refused(errorOf(r.ecs.RegisterTaskDefinition(r.Context(), in)), "ClientException", message)
		}
		r.equal("revisions", len(r.cloud.Revisions("web")), 0)
	})
}

func TestOverlappingRegistrationsCollide(t *testing.T) {
	simulate(t, awssim.Options{}, func(r rig) {
		start := time.Now()
		var group sync.WaitGroup
		for _, family := range []string{"a", "a", "a", "b"} {
			group.Go(func() { _, _ = r.register(family) })
		}
		group.Wait()
		r.equal("took", time.Since(start), 150*time.Millisecond)
		r.equal("collisions", r.cloud.Counts().Collisions, 2)
		r.equal("next in line", ok(r.register("a")).TaskDefinition.Revision, int32(2))
		r.cloud.HoldFamily("a", time.Second)
		r.refused(errorOf(r.register("a")), "ClientException", "Too many concurrent attempts")
		after(1)
		r.equal("once released", ok(r.register("a")).TaskDefinition.Revision, int32(3))
	})
}

func TestRevisionsAreListedAndDeregistered(t *testing.T) {
	scenario(t, "long history", awssim.Service{History: 149}, func(r rig) {
		r.cloud.AddService(awssim.Service{Name: "web-admin"})
		ok(r.ecs.DeregisterTaskDefinition(r.Context(), &ecs.DeregisterTaskDefinitionInput{TaskDefinition: new("web:149")}))
		pages := ecs.NewListTaskDefinitionsPaginator(r.ecs, &ecs.ListTaskDefinitionsInput{FamilyPrefix: web, Sort: "DESC"})
		first := ok(pages.NextPage(r.Context())).TaskDefinitionArns
		r.cloud.RegisterImage("web", "example/web:v2")
		second := ok(pages.NextPage(r.Context())).TaskDefinitionArns
		r.equal("pages", []any{len(first), tail(&first[1]), len(second), tail(&second[0]), pages.HasMorePages()}, []any{100, "web:148", 49, "web:49", false})
		r.equal("an old image", r.cloud.Revision("web:7").Containers[0].Image, "example/web:old-7")
		r.refused(errorOf(r.update(ecs.UpdateServiceInput{TaskDefinition: new("web:149")})), "ClientException", "TaskDefinition is inactive")
		r.refused(errorOf(r.update(ecs.UpdateServiceInput{TaskDefinition: new("web:999")})), "ClientException", "TaskDefinition not found.")
	})
}
