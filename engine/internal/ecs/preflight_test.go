package ecs_test

import (
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const registry = "123456789012.dkr.ecr.us-east-1.amazonaws.com"

func TestWhatCanBeKnownIsRefusedBeforeAnyWrite(t *testing.T) {
	twoContainers := awssim.Service{Definition: definitionOf(appAndProxy)}
	for name, c := range map[string]struct {
		service  awssim.Service
		manifest string
		want     []string
	}{
		"unknown service":   {manifest: `services: {wbe: {image: 'a:2'}}`, want: []string{"no service wbe", "cluster prod", "us-east-1", "123456789012"}},
		"unknown cluster":   {manifest: `services: {web: {cluster: default}}`, want: []string{"no cluster default", "us-east-1"}},
		"wrong account":     {manifest: `services: {web: {aws: {account: "210987654321"}}}`, want: []string{"123456789012, not 210987654321"}},
		"CodeDeploy":        {awssim.Service{Controller: "CODE_DEPLOY"}, `services: {web: {image: 'a:2'}}`, []string{"CODE_DEPLOY"}},
		"external":          {awssim.Service{Controller: "EXTERNAL"}, `services: {web: {image: 'a:2'}}`, []string{"EXTERNAL"}},
		"image for none":    {twoContainers, `services: {web: {image: 'example/new:2'}}`, []string{"example/new:2", "app, proxy", "web/CONTAINER="}},
		"no such container": {twoContainers, `services: {web: {image: {ap: 'a:2'}}}`, []string{"container ap", "app, proxy"}},
		"ambiguous image": {
			awssim.Service{Definition: definitionOf(`{"name": "a", "image": "example/app:1"}, {"name": "b", "image": "example/app:1"}`)},
			`services: {web: {image: 'example/app:2'}}`, []string{"ambiguous", "a, b"},
		},
		"ambiguous environment": {twoContainers, `services: {web: {environment: {A: b}}}`, []string{"environment", "app, proxy"}},
		"a daemon's faults, all at once": {
			awssim.Service{Daemon: true}, `services: {web: {maximum_percent: 200, desired_count: 2, image: {nope: 'a:2'}}}`,
			[]string{"maximum_percent 200", "takes no count", "container nope"},
		},
		"no room": {
			awssim.Service{Desired: 1}, `services: {web: {image: 'a:2', minimum_healthy_percent: 50, maximum_percent: 150}}`,
			[]string{"no task can be started or stopped"},
		},
		"image not in ECR": {manifest: `services: {web: {image: '` + registry + `/web:missing'}}`, want: []string{"web:missing is not in ECR"}},
		"balancer's container": {
			awssim.Service{LoadBalancer: true}, `services: {web: {task_definition: [{name: app, image: 'a:2'}]}}`, []string{"load balancer sends to container web"},
		},
		"balancer's port": {
			awssim.Service{LoadBalancer: true}, `services: {web: {task_definition: [{name: web, image: 'a:2', portMappings: [{containerPort: 80}]}]}}`, []string{"port 8080"},
		},
		"Fargate's needs": {
			manifest: `services: {web: {task_definition: {containerDefinitions: [{name: web, image: 'a:2', logConfiguration: {logDriver: awslogs}}]}}}`,
			want:     []string{"networkMode awsvpc", "cpu and memory", "executionRoleArn", "awslogs-stream-prefix"},
		},
		"no memory": {manifest: `tasks: {job: {network: {launchType: EC2}, task_definition: {containerDefinitions: [{name: job, image: 'a:1'}]}}}`, want: []string{"job has no memory"}},
		"another host port": {
			manifest: `services: {web: {task_definition: [{name: web, image: 'a:2', portMappings: [{containerPort: 8080, hostPort: 80}]}]}}`, want: []string{"hostPort 80"},
		},
		"a fixed setting":      {manifest: `services: {web: {service_definition: {launchType: EC2}}}`, want: []string{"launchType", "capacityProviderStrategy"}},
		"nothing to create on": {manifest: `services: {new: {image: 'a:1', service_definition: {launchType: EC2}}}`, want: []string{"no revision to start from"}},
		"a task with no network": {
			manifest: `tasks: {job: {task_definition: ` + `{networkMode: awsvpc, containerDefinitions: [{name: job, image: 'a:1', memory: 64}]}}}`,
			want:     []string{"network"},
		},
		"a task's container": {twoContainers, "services: {web: {}}\ntasks: {job: {service: web, command: [x]}}", []string{"app, proxy", "container"}},
		"a task's cluster": {
			manifest: `tasks: {job: {aws: {cluster: nope}, network: {launchType: EC2}, task_definition: {containerDefinitions: [{name: job, image: 'a:1', memory: 64}]}}}`,
			want:     []string{"no cluster nope"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			scene(t, one(c.service), func(_ *testing.T, r rig) {
				r.Manifest(c.manifest + "\ntask_definitions: {sound: {task_definition: {containerDefinitions: [{name: a, image: 'a:1', memory: 64}]}}}")
				r.Deploy().WantRefusal(c.want...)
				r.wantWrites(0)
			})
		})
	}
}

func TestBadCredentialsAreOneClearRefusal(t *testing.T) {
	scene(t, nil, func(t *testing.T, r rig) {
		r.fleet(3, awssim.Service{})
		r.AWS.RejectKey("sandbox")
		out := r.Deploy()
		out.WantRefusal("does not know this access key")
		equal(t, "problems", len(out.Finished().Problems), 1)
	})
}

func TestAnImageThatCannotBeCheckedIsDeployed(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Manifest(`services: {web: {image: '` + registry + `/docker-hub/library/web:missing'}}`)
		r.Plan().WantExit(event.ExitPending)
		r.deny("DescribeImages")
		r.Manifest(`services: {web: {image: '` + registry + `/web:missing'}}`)
		contains(t, enginetest.Last[*event.Note](r.Plan().WantExit(event.ExitPending), "").Text, "DescribeImages is denied")
	})
}

func TestWarnings(t *testing.T) {
	scene(t, []awssim.Service{{Name: "web", Image: "example/web:latest"}, {Name: "a"}, {Name: "b"}}, func(t *testing.T, r rig) {
		r.File("a.json", definitionOf(`{"name": "a", "image": "example/a:2"}`))
		r.File("b.json", `{"family": "shop", "networkMode": "awsvpc", "cpu": "256", "memory": "4096", "containerDefinitions": [{"name": "b", "image": "example/b:2"}]}`)
		r.Manifest(`services: {web: {}, a: {task_definition: a.json}, b: {task_definition: b.json}}`)
		out := r.Plan()
		contains(t, warnings(out, web), "example/web:latest", "--force")
		contains(t, warnings(out, "service/a"), "shared with service/b")
		contains(t, warnings(out, "service/b"), "memory 4096 is not a Fargate size")
		r.wantWrites(0)
	})
}

func TestAMaximumOf100IsDoubtedWhileZonesAreRebalanced(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.image("v2", "maximum_percent: 100", "minimum_healthy_percent: 0")
		contains(t, warnings(r.Plan(), web), "availabilityZoneRebalancing")
		r.image("v2", "maximum_percent: 100", "minimum_healthy_percent: 0", "service_definition: {availabilityZoneRebalancing: DISABLED}")
		lacks(t, warnings(r.Plan(), web), "availabilityZoneRebalancing")
	})
}
