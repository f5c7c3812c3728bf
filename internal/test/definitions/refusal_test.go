package definitions

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const (
	secret    = `"secrets": [{"name": "TOKEN", "valueFrom": "token"}],`
	withFile  = "services: {web: {task_definition: f.json}}"
	withBlock = "services: {web: {service_definition: f.json}}"
)

func repeated(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestWhatECSWouldRefuseIsRefusedFirst(t *testing.T) {
	app := func(top, more string) string { return definition(top, container("web", "example/web:v2", more)) }
	for title, c := range map[string]struct{ manifest, file, want string }{
		"a block's member":   {withFile, app("", `"healthCheck": {"interval": 10},`), "f.json:2:42: healthCheck has no command"},
		"an item's member":   {withFile, app("", `"dependsOn": [{"containerName": "web"}],`), "f.json:2:41: this item of dependsOn has no condition"},
		"an empty enum":      {withFile, app("", `"logConfiguration": {"logDriver": "", "options": {"mode": "blocking"}},`), "logConfiguration has no logDriver; add one: json-file"},
		"a union":            {withFile, app("", `"resourceRequirements": [{"type": "GPU", "sharingStrategy": {}}],`), "sharingStrategy has no nvidiaMps"},
		"in a bare array":    {withFile, `[{"name": "web", "image": "a", "firelensConfiguration": {}}]`, "f.json:1:57: firelensConfiguration has no type"},
		"in a service's":     {withBlock, `{"volumeConfigurations": [{"name": "v", "managedEBSVolume": {}}]}`, "f.json:1:61: managedEBSVolume has no roleArn"},
		"nor live":           {withBlock, `{"serviceConnectConfiguration": {"enabled": true, "logConfiguration": {}}}`, "f.json:1:71 has no logDriver"},
		"in a task's":        {"services: {web: {}}\ntasks: {t: {service: web, network: {capacity_provider_strategy: [{weight: 1}]}}}", "", "has no capacityProvider"},
		"a secret's name":    {withFile, app("", secret+`"environment": [{"name": "TOKEN", "value": "x"}],`), `f.json:2:105: "TOKEN" is both a variable and a secret`},
		"in the manifest":    {"services: {web: {task_definition: f.json, environment: {TOKEN: x}}}", app("", secret), `:57: "TOKEN" is both`},
		"a live secret's":    {"services: {web: {environment: {TOKEN: x}}}", "", "service/web: TOKEN is both a variable and a secret of container web"},
		"too many tags":      {withBlock, `{"tags": [` + repeated(51, `{"key": "k%d", "value": "v"}`) + `]}`, "f.json:1:10: there are 51 tags"},
		"a long tag":         {withFile, app(`"tags": [{"key": "k", "value": "`+strings.Repeat("v", 257)+`"}],`, ""), "f.json:1:33: this tag's value"},
		"a tag with no key":  {withFile, app(`"tags": [{"value": "v"}],`, ""), "f.json:1:11: this tag has no key"},
		"eleven containers":  {withFile, definition("", repeated(11, container("c%d", "a", ""))), "has 11 containers"},
		"too large":          {withFile, app("", `"command": ["`+strings.Repeat("x", 64<<10)+`"],`), "ECS allows 65536"},
		"a size in words":    {withFile, strings.Replace(app("", ""), `"256"`, `"small"`, 1), `cpu "small" is not a size`},
		"a high reservation": {withFile, app("", `"memory": 128, "memoryReservation": 256,`), "memoryReservation 256"},
		"a volume not live":  {withFile, `[{"name": "web", "image": "a", "mountPoints": [{"sourceVolume": "data"}]}]`, "mounts volume data"},
		"another strategy's": {withBlock, `{"deploymentConfiguration": {"strategy": "CANARY", "linearConfiguration": {}}}`, "f.json:1:75: ECS takes linearConfiguration only with strategy LINEAR"},
		"early blue/green":   {withBlock, `{"deploymentConfiguration": {"strategy": "BLUE_GREEN", "earlySuccessCriteria": {"enable": true}}}`, "ECS does not take earlySuccessCriteria"},
		"a hasty check":      {withFile, app("", `"healthCheck": {"command": ["CMD", "true"], "interval": 1},`), "interval must be from 5 to 300"},
		"a port too high":    {withFile, `[{"name": "web", "image": "a", "portMappings": [{"containerPort": 99999}]}]`, "containerPort must be from 0 to 65535"},
		"six groups":         {withBlock, `{"networkConfiguration": {"awsvpcConfiguration": {"securityGroups": [` + repeated(6, `"sg-%d"`) + `]}}}`, "there are 6 securityGroups"},
		"an unknown port":    {withBlock, `{"serviceConnectConfiguration": {"enabled": true, "services": [{"portName": "none"}]}}`, "publishes port none"},
		"an unknown volume":  {withBlock, `{"volumeConfigurations": [{"name": "none", "managedEBSVolume": {"roleArn": "r"}}]}`, "has volume none"},
		"a step too small":   {withBlock, `{"deploymentConfiguration": {"strategy": "LINEAR", "linearConfiguration": {"stepPercent": 1}}}`, "stepPercent must be from 3 to 100"},
	} {
		t.Run(title, func(t *testing.T) {
			withWeb(t, awssim.Service{Definition: definition("", container("web", "example/web:v1", secret))}, func(t *testing.T, rig *enginetest.Rig) {
				rig.File("f.json", c.file)
				rig.Manifest(c.manifest)
				wantRefusal(t, rig, c.want)
			})
		})
	}
}

func TestALiveServiceSuppliesWhatABlockOmits(t *testing.T) {
	withWeb(t, awssim.Service{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.File("f.json", `{"networkConfiguration": {"awsvpcConfiguration": {"securityGroups": ["sg-new"]}}}`)
		rig.Manifest(withBlock)
		rig.Deploy().Want(web, event.Succeeded)
		if got := fmt.Sprint(rig.ServiceConfig("web").Settings); !strings.Contains(got, "sg-new") || !strings.Contains(got, "subnet-") {
			t.Errorf("the service has %s", got)
		}
	})
}

func TestATaskVariableWithASecretsNameIsWarnedOf(t *testing.T) {
	withWeb(t, awssim.Service{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.File("f.json", definition("", container("web", "example/web:v2", secret)))
		rig.Manifest(withFile + "\ntasks: {migrate: {service: web, environment: {TOKEN: x}}}")
		m, err := rig.Load(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(m.Warnings(), "\n"); !strings.Contains(got, `"TOKEN" is also a secret of container "web"`) {
			t.Errorf("warnings: %q", got)
		}
	})
}
