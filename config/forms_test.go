package config

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"github.com/slipway/slipway/internal/spec"
)

func withSettings(content string) fileSet {
	return fileSet{"slipway.yaml": inCluster + "services: {web: {service_definition: web.def}}", "web.def": content}
}

func TestCodePipelinesImageFiles(t *testing.T) {
	for content, want := range map[string][]spec.Image{
		`[{"name": "app", "imageUri": "app:2"}, {"name": "proxy", "imageUri": "proxy:3"}]`:     {{Container: "app", Image: "app:2"}, {Container: "proxy", Image: "proxy:3"}},
		`{"name": "app", "imageUri": "app:2"}`:                                                 {{Container: "app", Image: "app:2"}},
		`{"ImageSizeInBytes": "1", "Version": "1.0", "ImageURI": "app:2", "ImageTags": ["2"]}`: {{Image: "app:2"}},
	} {
		wantSame(t, withDefinition(content).load(t, Options{}).Steps[0].Service.Definition, spec.Definition{Images: want})
	}
	for content, want := range map[string]string{
		`[{"name": "a", "imageUri": ""}]`:                                  "imageUri is empty",
		`[{"name": "a", "imageUri": "a:"}]`:                                `imageUri cannot be "a:"`,
		`[{"name": "a", "imageUri": "$REPO:1"}]`:                           "$REPO is a placeholder",
		`[{"imageUri": "a"}]`:                                              "has no name",
		`[{"name": "a", "imageUri": "a"}, {"name": "b"}]`:                  "has no imageUri",
		`[{"name": "a", "imageUri": "a"}, null]`:                           "has no imageUri",
		`[{"name": "a", "imageUri": "a", "cpu": 1}]`:                       `unknown key "cpu"`,
		`[{"name": "a", "imageUri": "a"}, {"name": "a", "imageUri": "b"}]`: "has two images",
	} {
		withDefinition(content).refused(t, Options{}, want)
	}
	for keys, want := range map[string]string{
		"image: imagedefinitions.json":                                      "not a file",
		"image: a, task_definition: [{name: a, imageUri: b}]":               "cannot have an image as well",
		"task_definition: {containerDefinitions: [{name: a, imageUri: b}]}": "image",
	} {
		yamlManifest(inCluster+"services: {web: {"+keys+"}}").refused(t, Options{}, want)
	}
}

func TestTerraformsContainers(t *testing.T) {
	const one = `{"name": "app", "image": "app:2", "essential": true, "environment": [{"name": "A", "value": "[1]"}]}`
	for _, content := range []string{one, strconv.Quote(one), strconv.Quote("[" + one + "]"), "[" + strconv.Quote(one) + "]", "${one}", "[${one}]"} {
		m := withDefinition(content).load(t, Options{Vars: map[string]string{"one": one}})
		wantSame(t, m.Steps[0].Service.Definition.Containers, json.RawMessage("["+one+"]"))
	}
	withDefinition(`{"image": "a", "essential": true}`).refused(t, Options{}, "this container has no name")
	withDefinition(`{"container_definitions": [`+one+`], "containerDefinitions": [`+one+"]}").refused(t, Options{}, "given twice")
	for _, containers := range []string{one, strconv.Quote("[" + one + "]"), "${one}"} {
		m := withDefinition(`{"container_definitions": `+containers+"}").load(t, Options{Vars: map[string]string{"one": one}})
		wantSame(t, m.Steps[0].Service.Definition.Request, json.RawMessage(`{"family": "web", "containerDefinitions": [`+one+"]}"))
	}
}

func TestATaskKeyInAContainer(t *testing.T) {
	const containers = `[{"name": "a", "image": "a", "networkMode": "awsvpc"}]`
	m := withDefinition(containers).load(t, Options{})
	wantSame(t, m.Steps[0].Service.Definition.Containers, json.RawMessage(`[{"name": "a", "image": "a"}]`))
	wantLines(t, m.Warnings, "networkMode is ignored in a container, and the running revision's is kept")
	m = withDefinition(`{"networkMode": "awsvpc", "containerDefinitions": `+containers+"}").load(t, Options{})
	wantLines(t, m.Warnings, "the definition has it already")
	withDefinition(`{"networkMode": "host", "containerDefinitions": `+containers+"}").refused(t, Options{}, "belongs at the top")
}

func TestJSONTextInAVariable(t *testing.T) {
	files := fileSet{
		"slipway.yaml": inCluster + `tasks: {job: {task_definition: a.json, command: "${words}", environment: "${map}", network: {subnets: "${words}"}}}`,
		"a.json":       `{"networkMode": "awsvpc", "containerDefinitions": [{"name": "a", "image": "a", "environment": ${settings}, "dockerLabels": {"a": "${map}"}}]}`,
	}
	with := func(settings string) Options {
		return Options{Vars: map[string]string{"words": `["a", "b"]`, "map": `{"A": "b"}`, "settings": settings}}
	}
	m := files.load(t, with(`[{"name": "DB_PASSWORD", "value": "hunter22"}]`))
	task := m.Steps[0].Task
	wantSame(t, task.Command, []string{"a", "b"})
	wantSame(t, task.Environment, map[string]string{"A": "b"})
	wantSame(t, task.Network, json.RawMessage(`{"networkConfiguration": {"awsvpcConfiguration": {"subnets": ["a", "b"]}}}`))
	wantSame(t, task.Definition.Request, json.RawMessage(`{"family": "job", "networkMode": "awsvpc", "containerDefinitions": [
		{"name": "a", "image": "a", "environment": [{"name": "DB_PASSWORD", "value": "hunter22"}], "dockerLabels": {"a": "{\"A\": \"b\"}"}}]}`))
	wantSame(t, m.Secrets, []string{"hunter22"})

	for _, settings := range []string{`[{name: MODE}]`, "", "MODE=live"} {
		files.refused(t, with(settings), `a.json:1:95: environment is text, since the value of "${settings}" is not a JSON array or object`)
	}
}

func TestJSONTextKeepsSecretsAndStructure(t *testing.T) {
	m := withContainer(`"environment": ${secret_env}`).load(t, Options{Vars: map[string]string{"secret_env": `[{"name": "A", "value": "hunter22"}]`}})
	if !slices.Contains(m.Secrets, "hunter22") {
		t.Errorf("a part of a secret variable is not among the secrets %q", m.Secrets)
	}
	withContainer(`"command": "[\"${word}\"]"`).refused(t, Options{Vars: map[string]string{"word": `a", "b`}}, "command is text")
}

func TestWhatASkeletonLeftUnfilledIsDropped(t *testing.T) {
	m := withDefinition(`{"tags": [{"key": "", "value": ""}], "containerDefinitions": [{"name": "a", "image": "a", "links": [""], "entryPoint": [""],
		"repositoryCredentials": {"credentialsParameter": ""}, "secrets": [{"name": "", "valueFrom": ""}], "dnsServers": [],
		"healthCheck": {"command": [""], "interval": 0}, "environment": [{"name": "", "value": ""}, {"name": "A", "value": ""}]}]}`).load(t, Options{})
	wantSame(t, m.Steps[0].Service.Definition.Request, json.RawMessage(
		`{"family": "web", "containerDefinitions": [{"name": "a", "image": "a", "entryPoint": [""], "dnsServers": [], "environment": [{"name": "A", "value": ""}]}]}`))
	// An empty list would detach the load balancers.
	m = withSettings(`{"cluster": "", "loadBalancers": [{"targetGroupArn": "", "containerName": "", "containerPort": 0}], "enableExecuteCommand": true}`).load(t, Options{})
	wantSame(t, m.Steps[0].Service.Settings, json.RawMessage(`{"enableExecuteCommand": true}`))
}

func TestOtherFormsOfAServiceDefinition(t *testing.T) {
	m := withSettings(`{"service": "web", "taskDefinition": "web:7", "desiredCount": 3, "forceNewDeployment": true, "enableExecuteCommand": true}`).load(t, Options{})
	wantSame(t, m.Steps[0].Service.Settings, json.RawMessage(`{"desiredCount": 3, "enableExecuteCommand": true}`))
	wantLines(t, m.Warnings, "taskDefinition is ignored", "set desired_count on the step", "pass --force")
	m = withSettings(`[{"serviceArn": "arn", "serviceName": "web", "enableExecuteCommand": true}]`).load(t, Options{})
	wantSame(t, m.Steps[0].Service.Settings, json.RawMessage(`{"enableExecuteCommand": true}`))
}

func TestAnotherToolsFileGetsOneMessage(t *testing.T) {
	for content, want := range map[string]string{
		"version: 0.0\nResources:\n  - TargetService:\n      Type: AWS::ECS::Service\n      Properties: {TaskDefinition: <TASK_DEFINITION>}": "a CodeDeploy AppSpec",
		"Resources:\n  # the task\n  Task:\n    Type: AWS::ECS::TaskDefinition\n    Properties: {Family: !Ref Name}":                         "a CloudFormation template",
		`{"Resources": {"Task": {"Type": "AWS::ECS::TaskDefinition"}}}`:                                                                      "a CloudFormation template",
		`{"Type": "AWS::ECS::TaskDefinition", "Properties": {}}`:                                                                             "a CloudFormation template",
		"version: '3'\nservices: {web: {image: web, ports: ['80:80']}}":                                                                      "a Compose file",
		"version: 1\ntask_definition: {ecs_network_mode: awsvpc}":                                                                            "the ECS CLI's ecs-params.yml",
		"name: web\ntype: Backend Service\nimage: {build: Dockerfile}":                                                                       "a Copilot manifest",
		"apiVersion: apps/v1\nkind: Deployment":                                                                                              "a Kubernetes object",
		`{"AWSEBDockerrunVersion": 2, "containerDefinitions": []}`:                                                                           "an Elastic Beanstalk Dockerrun file",
		`{"taskDefinition": "job", "count": 1, "overrides": {}}`:                                                                             "the input of aws ecs run-task",
		`{"containerOverrides": [{"name": "a", "command": ["b"]}]}`:                                                                          "the overrides of aws ecs run-task",
		`{"tasks": [{"taskArn": "arn"}], "failures": []}`:                                                                                    "a description of running tasks",
		`{"taskDefinitionArns": []}`:                                                                                                         "a list of ARNs",
		`{"version": 4, "terraform_version": "1.9.0", "resources": []}`:                                                                      "a Terraform state or plan",
		`{"family": "a", "container_definitions": "[]", "tags_all": {}}`:                                                                     "the attributes of a Terraform resource",
		"resource \"aws_ecs_task_definition\" \"a\" {\n  family = \"a\"\n}":                                                                  "Terraform source",
		`${jsonencode([{name = "a"}])}`:                                                                                                      "a Terraform expression",
		`{"containerDefinitions": [{"links": [""], "privileged": true, "dockerLabels": {"KeyName": ""}}]}`:                                   "an unfinished skeleton",
	} {
		t.Run(want, func(t *testing.T) {
			for _, files := range []fileSet{withDefinition(content), withSettings(content), yamlManifest(content)} {
				files.refused(t, Options{}, ":1:1: this is "+want)
			}
		})
	}
	withDefinition(`{"services": [{"serviceName": "web"}]}`).refused(t, Options{}, "name it under a service's service_definition")
	withSettings(`[{"name": "a", "image": "a"}]`).refused(t, Options{}, "name it under a service's task_definition")
	yamlManifest(`[{"name": "a", "imageUri": "a"}]`).refused(t, Options{}, "CodePipeline's list of images, not a manifest")
	yamlManifest(inCluster+"services: {web: {ports: [80]}}").refused(t, Options{}, `unknown key "ports"`)
}
