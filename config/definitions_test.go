package config

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func withDefinition(content string) fileSet {
	return fileSet{"slipway.yaml": inCluster + "services: {web: {task_definition: web.def}}", "web.def": content}
}

func TestEveryFormOfADefinitionGivesOneRequest(t *testing.T) {
	const (
		members = `"family": "web", "cpu": "256", "executionRoleArn": "run",
  "containerDefinitions": [{
    "name": "web", "image": "web:1.10", "memory": 512, "essential": true,
    "portMappings": [{"containerPort": 80, "protocol": "tcp"}],
    "environment": [{"name": "V", "value": "1.10"}, {"name": "ID", "value": "007"}, {"name": "E", "value": ""}],
    "dockerLabels": {"Team_Name": "Café"}
  }]`
		request = "{\n" + members + "\n}\n"
	)
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(request, "\n", "\r\n"))
		return encoded
	}
	for name, content := range map[string]string{
		"request":             request,
		"byte order mark":     "\ufeff" + request,
		"PowerShell":          utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 with no mark": utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"tabs":                strings.ReplaceAll(request, " ", "\t"),
		"comments":            "// web\n{ /* all */" + members + ", // done\n}",
		"described":           `{"taskDefinition": {"revision": 7, "status": "ACTIVE", "registeredAt": 1.7e9, "requiresAttributes": [{"name": "a"}], ` + members + `}, "tags": []}`,
		"nulls and empties":   `{"pidMode": "", "volumes": null, "ephemeralStorage": null, "tags": [{"key": "aws:cloudformation:stack-id", "value": "s"}], ` + members + "}",
		"PascalCase YAML": `
Family: web
Cpu: 256
ExecutionRoleARN: run
ContainerDefinitions:
- Name: web
  Image: web:1.10
  Memory: "512"
  Essential: Yes
  PortMappings: [{ContainerPort: 80.0, Protocol: TCP}]
  Environment: [{Name: V, Value: 1.10}, {Name: ID, Value: 007}, {Name: E, Value: ""}]
  DockerLabels: {Team_Name: Café}
`,
		"snake_case with anchors and no family": `---
cpu: 256
execution_role_arn: run
container_definitions:
- <<: {memory: 512, essential: true, name: other}
  name: web
  image: web:1.10
  port_mappings: [{container_port: 80, protocol: tcp, app_protocol: ""}]
  environment: [&v {name: V, value: 1.10}, {<<: *v, name: ID, value: 007}, {name: E, value: ''}]
  docker_labels: {Team_Name: Café}
...
`,
	} {
		t.Run(name, func(t *testing.T) {
			wantSame(t, withDefinition(content).load(t, Options{}).Steps[0].Service.Definition.Request, json.RawMessage(request))
		})
	}
}

func TestTagsBesideTheWrapperAreKept(t *testing.T) {
	m := withDefinition(`{"taskDefinition": {"containerDefinitions": [{"name": "a", "image": "a"}]}, "tags": [{"key": "k", "value": "v"}]}`).load(t, Options{})
	wantSame(t, m.Steps[0].Service.Definition.Request,
		json.RawMessage(`{"family": "web", "containerDefinitions": [{"name": "a", "image": "a"}], "tags": [{"key": "k", "value": "v"}]}`))
}

func TestTerraformContainerArrays(t *testing.T) {
	const containers = `[{"name": "app", "image": "app:2", "cpu": 256, "dnsServers": ["10.0.0.2"]}]`
	m := fileSet{
		"slipway.yaml": inCluster + `
vars: {tag: 2, cpu: 256, dns: [10.0.0.2]}
services:
  bare: {task_definition: app.json.tpl}
  named: {task_definition: {memory: 512, containerDefinitions: app.json.tpl}}
`,
		"app.json.tpl": `[{"name": "app", "image": "app:${tag}", "cpu": ${cpu}, "dnsServers": ${dns}, "links": null}]`,
	}.load(t, Options{})
	bare, named := m.Steps[0].Service.Definition, m.Steps[1].Service.Definition
	wantSame(t, []json.RawMessage{bare.Containers, bare.Request, named.Containers, named.Request}, []json.RawMessage{
		[]byte(containers), nil, nil, []byte(`{"family": "named", "memory": "512", "containerDefinitions": ` + containers + "}"),
	})
}

func TestFaultyDefinitions(t *testing.T) {
	container := func(more string) string { return `[{"name": "a", "image": "a", ` + more + "}]" }
	for content, want := range map[string]string{
		"":                                   "the task definition is empty",
		"{}":                                 "has no containerDefinitions",
		"[]":                                 "there is no container",
		"An error occurred":                  "the task definition is text",
		`[{"image": "a"}]`:                   "has no name",
		`[{"name": "a"}]`:                    "has no image",
		`[{"name": "my app", "image": "a"}]`: `"my app" cannot name a container`,
		`[{"name": "a", "image": "a"}, {"name": "a", "image": "b"}]`:             "two containers are named",
		`{"family": "a b", "containerDefinitions": ` + container("") + "}":       "family cannot be",
		`[{"name": "a", "image": "<IMAGE>"}]`:                                    "1:25: <IMAGE> is a placeholder of another tool",
		`[{"name": "a", "image": "a:{{ env ` + "`TAG`" + ` }}"}]`:                "is a placeholder of another tool",
		`[{"name": "a", "image": "{{ .Values.Image }}"}]`:                        "is a placeholder of another tool",
		container(`"cpu": {{ cpu }}`):                                            "1:37: this is a placeholder of another tool",
		`[{"name": "a", "image": "a:"}]`:                                         `image cannot be "a:"`,
		container(`"user": "<your user>"`):                                       "<your user> is a placeholder",
		container(`"dockerLabels": {"a": "{{name}}"}`):                           "{{name}} is a placeholder",
		`{"containerDefinitions": ` + container(`"networkMode": "awsvpc"`) + "}": "it belongs at the top of the definition",
		container(`"containerPort": 80`):                                         "it belongs under portMappings",
		container(`"essential": false`):                                          "no container is essential",
		container(`"cpu": 0.5`):                                                  "a whole number",
		container(`"cpu": 4294967296`):                                           "fits in 32 bits",
		container(`"cpu": 1, "cpu": 2`):                                          "given twice",
		container(`"cpu": 1, "Cpu": 2`):                                          "given twice",
		container(`"environment": {"A": "b"}`):                                   "a list of {name, value}",
		container(`"portMappings": [{"protocol": "http"}]`):                      "it must be tcp or udp",
	} {
		t.Run(want, func(t *testing.T) { withDefinition(content).refused(t, Options{}, want) })
	}
}

func TestWhatOnlyLooksLikeAPlaceholderIsKept(t *testing.T) {
	const containers = `[{"name": "a", "image": "a",
  "command": ["sh", "-c", "cat <<EOF >${OUT:-/tmp/x}\n${HOME}\nEOF"],
  "healthCheck": {"command": ["CMD-SHELL", "curl localhost:${PORT}"]},
  "environment": [{"name": "HTML", "value": "<b>hi</b>"}, {"name": "JSON", "value": "{\"a\":{\"b\":1}}"}],
  "logConfiguration": {"logDriver": "fluentd", "options": {
    "tag": "{{.Name}}/{{ with split .ImageName \":\" }}{{join . \"_\"}}{{end}}", "regex": "(?<TIME>.*)", "Empty": ""}}}]`
	wantSame(t, withDefinition(containers).load(t, Options{}).Steps[0].Service.Definition.Containers, json.RawMessage(containers))

	const raw = `[{"name": "a", "image": "a", "environment": [{"name": "A", "value": "{{name}} ${a} $${b}"}]}]`
	m := fileSet{"slipway.yaml": inCluster + "services: {web: {task_definition: a.json, literal: true}}", "a.json": raw}.load(t, Options{})
	wantSame(t, m.Steps[0].Service.Definition.Containers, json.RawMessage(raw))
}

func TestServiceDefinitions(t *testing.T) {
	const described = `{"serviceArn": "arn", "serviceName": "web", "clusterArn": "arn", "status": "ACTIVE", "runningCount": 3, "events": [],
  "taskDefinition": "web:1", "desiredCount": 3, "schedulingStrategy": "DAEMON", "loadBalancers": [], "tags": []}`
	const daemon = `{"schedulingStrategy": "DAEMON", "loadBalancers": []}`
	files := fileSet{"slipway.yaml": "services: {web: {cluster: prod, service_definition: web.def}}"}
	for content, want := range map[string]string{
		described:                        daemon,
		`{"service": ` + described + "}": daemon,
		`{"services": [` + described + `], "failures": []}`: daemon,
		"cluster: other\nclientToken: t\nDesiredCount: '2'\nenable_ecs_managed_tags: true\ndeploymentConfiguration: {lifecycleHooks: [{hookDetails: {Any_Key: [1, true]}}]}": `{
			"desiredCount": 2, "enableECSManagedTags": true, "deploymentConfiguration": {"lifecycleHooks": [{"hookDetails": {"Any_Key": [1, true]}}]}}`,
	} {
		files["web.def"] = content
		step := files.load(t, Options{}).Steps[0]
		wantSame(t, step.Service.Settings, json.RawMessage(want))
		wantSame(t, step.AWS.Cluster, "prod")
	}
	files["web.def"] = `{"services": [], "failures": [{"reason": "MISSING"}]}`
	files.refused(t, Options{}, "describes 0 services")

	m := yamlManifest("services: {web: {service_definition: {cluster: theirs}}}").load(t, Options{})
	wantSame(t, m.Steps[0].AWS.Cluster, "theirs")
}

func TestWhatADefinitionNamesMustBeInIt(t *testing.T) {
	with := func(keys string) fileSet {
		return yamlManifest(inCluster + "services: {web: {task_definition: {volumes: [{name: data}], containerDefinitions: [{name: proxy, image: p}, {name: web, image: w, " + keys + "}]}}}")
	}
	for keys, want := range map[string]string{
		"environment: [{value: a}]":                             "item of environment has no name",
		"secrets: [{name: A, valueFrom: ''}]":                   "item of secrets has no valueFrom",
		"dependsOn: [{containerName: porxy, condition: START}]": `no container "porxy"; did you mean "proxy"?`,
		"volumesFrom: [{sourceContainer: db}]":                  `no container "db"`,
		"mountPoints: [{sourceVolume: logs}]":                   `no volume "logs"`,
	} {
		with(keys).refused(t, Options{}, want)
	}
	m := with("dependsOn: [{containerName: proxy, condition: START}], mountPoints: [{sourceVolume: data}], "+
		"environment: [{name: A, value: 1}, {name: B}, {name: A, value: 2}]").load(t, Options{})
	wantLines(t, m.Warnings, `the environment has "A" twice`)
	// The volumes of a bare array are those of the running revision.
	yamlManifest(inCluster+"services: {web: {task_definition: [{name: a, image: a, mountPoints: [{sourceVolume: logs}]}]}}").load(t, Options{})
}
