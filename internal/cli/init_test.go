package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

func TestInitLeavesNothingToDeploy(t *testing.T) {
	sh := shop(t, "")
	sh.Run("init").Want(event.ExitRefused, "--cluster")
	sh.Run("init", "--cluster", "prod", "--resource-group", "shop", "--cloud", "government").Want(0, "wrote slipway.yaml", "wrote services/backend.task.json")
	if manifest, err := os.ReadFile(filepath.Join(sh.Dir, "slipway.yaml")); err != nil || !strings.Contains(string(manifest), "cloud: government") {
		t.Errorf("the manifest is %s, %v", manifest, err)
	}
	deploysNothingMore(t, sh)
	sh.Run("init", "--cluster", "prod").Want(event.ExitRefused, "never overwrites")
	if writes(sh) > 0 {
		t.Error("something wrote to a cloud")
	}
}

func TestTwoEcspressoProjectsDeployOnOneBoard(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	sh := clitest.NewShell(t, clitest.Quick)
	sh.AWS.AddService(awssim.Service{Name: "web", Desired: 3, Autoscaling: awssim.Capacity{Min: 1, Max: 9}})
	sh.AWS.PutParameter("/prod/token", "SecureString", secret)
	sh.AWS.PutObject("states", "net.tfstate", []byte(`{"version": 4, "outputs": {"subnets": {"value": ["subnet-0a1b"]}}}`))
	for _, folder := range []string{"web", "api"} {
		if err := os.Mkdir(filepath.Join(sh.Dir, folder), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	sh.File("prod.env", "TAG=v2\n")
	sh.File("web/ecspresso.yml", "cluster: prod\nservice: web\ntask_definition: task.json\nservice_definition: service.json\n")
	sh.File("web/service.json", `{"desiredCount": 1, "tags": [{"key": "team", "value": "shop"}]}`)
	sh.File("web/task.json", `{"family": "web", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"], "cpu": "256", "memory": "512",
		"containerDefinitions": [{"name": "web", "image": "example/web:{{ must_env "TAG" }}", "command": ["serve", "--token={{ ssm "/prod/token" }}"],
			"environment": [{"name": "TOKEN", "value": "{{ ssm "/prod/token" }}"}]}]}`)
	sh.File("api/ecspresso.jsonnet", `{cluster: 'prod', service: 'api', task_definition: 'task.jsonnet', service_definition: 'service.jsonnet',
		plugins: [{name: 'tfstate', config: {url: 's3://states/net.tfstate'}}]}`)
	sh.File("api/task.jsonnet", `{family: 'api', networkMode: 'awsvpc', requiresCompatibilities: ['FARGATE'], cpu: '256', memory: '512',
		containerDefinitions: [{name: 'api', image: 'example/api:' + std.native('must_env')('TAG'), dockerLabels: {token: std.native('ssm')('/prod/token')}}]}`)
	sh.File("api/service.jsonnet", `{launchType: 'FARGATE', desiredCount: std.extVar('count'),
		networkConfiguration: {awsvpcConfiguration: {subnets: std.native('tfstate')('output.subnets')}}}`)
	run := func(args ...string) clitest.Result {
		out := sh.Run(append(args, "-f", "web/ecspresso.yml", "-f", "api/ecspresso.jsonnet", "--envfile", "prod.env", "--ext-code", "count=1+1")...)
		if strings.Contains(out.Out+out.Err, secret) {
			t.Errorf("the secret is in %s", out)
		}
		return out
	}

	if run("validate").Want(0, "placeholders for ssm"); sh.AWS.Counts().Calls > 0 {
		t.Error("validate called AWS")
	}
	run("plan", "--check", "--reveal").Want(event.ExitPending, "service/web", "service/api")
	out := run("deploy", "--yes", "-o", "json").Want(0)
	web, api := sh.AWS.Service("prod", "web"), sh.AWS.Service("prod", "api")
	if out.Verdict("service/web", event.Succeeded).Serving != web.Serving || out.Verdict("service/api", event.Succeeded).Serving != api.Serving {
		t.Errorf("ECS serves %s and %s, against %s", web.Serving, api.Serving, out)
	}
	if c := sh.AWS.Revision(web.Serving).Containers[0]; c.Environment["TOKEN"] != secret || c.Image != "example/web:v2" {
		t.Errorf("web runs %+v", c)
	}
	if web.Desired != 3 || !strings.Contains(string(web.Description), `"team"`) || api.Desired != 2 || !strings.Contains(string(api.Description), "subnet-0a1b") {
		t.Errorf("the services are\n%s\n%s", web.Description, api.Description)
	}
	run("plan", "--check").Want(0)
	if past := sh.Run("history", clitest.Events[*event.RunStarted](out)[0].Run, "-o", "json").Want(0); strings.Contains(past.Out, secret) {
		t.Errorf("the secret is in the journal: %s", past)
	}
}
