package cli_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

func TestBadInputIsRefusedBeforeAnyWrite(t *testing.T) {
	// Each manifest also holds a step that is fine, which must not be deployed either.
	const good = "aws: {cluster: prod}\nservices:\n  backend: {image: example/backend:v2}\n"
	const europe = "{region: eu-west-1, account: '210987654321'}"
	for name, c := range map[string]struct {
		manifest, args string
		env, want      []string
	}{
		"no file":             {want: []string{"slipway.yaml"}},
		"a missing file":      {args: "deploy -y -f prod.yaml", want: []string{"prod.yaml"}},
		"a malformed file":    {manifest: good + "  worker: [", want: []string{"slipway.yaml:"}},
		"an unknown key":      {manifest: good + "  worker: {imgae: x}", want: []string{"slipway.yaml:4:12", "image"}},
		"a cycle":             {manifest: good + "  a: {needs: [b]}\n  b: {needs: [a]}", want: []string{"service/a", "service/b"}},
		"a cycle of waves":    {manifest: good + "  a: {needs: [b]}\n  b: {wave: 1}", want: []string{"wave"}},
		"an unknown service":  {manifest: good + "  wroker: {}", want: []string{"wroker", "prod", "us-east-1"}},
		"an unknown cluster":  {manifest: good + "  worker: {cluster: staging}", want: []string{"staging", "us-east-1"}},
		"a daemon at 200%":    {manifest: good + "  agent: {image: example/agent:v2, maximum_percent: 200}", want: []string{"service/agent", "100"}},
		"the wrong account":   {manifest: good + "  api: {aws: " + europe + "}", want: []string{"210987654321", "123456789012"}},
		"a task with no net":  {manifest: good + "tasks:\n  t: {task_definition: {family: t, networkMode: awsvpc, containerDefinitions: [{name: t, image: t}]}}", want: []string{"network"}},
		"no region":           {manifest: good, env: []string{"AWS_REGION="}, want: []string{"--region"}},
		"no credentials":      {manifest: good, env: []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}, want: []string{"credentials"}},
		"signed out of Azure": {manifest: good + "azure: {resource_group: shop}\nsecurity_groups: {edge: {tags: {a: b}}}", env: []string{"SLIPWAY_AZURE_TOKEN="}, want: []string{"az login"}},
		"no --yes":            {manifest: good, args: "deploy", want: []string{"--yes"}},
		"no terminal":         {manifest: good, args: "deploy -y -o console", want: []string{"-o plain"}},
		"an unknown step":     {manifest: good, args: "deploy -y backnd", want: []string{"did you mean service/backend"}},
		"an unknown approval": {manifest: good, args: "deploy -y --approve nobody", want: []string{"nobody"}},
		"an unmet need":       {manifest: good + "  worker: {needs: [backend]}", args: "deploy -y worker", want: []string{"service/backend", "--with-needs"}},
		"a whole cluster":     {args: "deploy -y --cluster prod", want: []string{"names of the services"}},
		"no rollback target":  {args: "rollback -y --cluster prod api", want: []string{"--to"}},
		"no such container":   {args: "deploy -y --cluster prod --image api/proxy=nginx", want: []string{"proxy", "api"}},
		"a bad count":         {manifest: good, args: "scale -y backend=-1", want: []string{"STEP=N"}},
		"a bad variable":      {manifest: good, args: "deploy -y --var hunter2", want: []string{"NAME=VALUE"}},
		"a bad policy":        {manifest: good, args: "deploy -y --on-failure panic", want: []string{"continue, stop, rollback"}},
		"an unknown flag":     {args: "deploy --frobnicate", want: []string{"--help"}},
		"an unknown command":  {args: "deplyo", want: []string{"deploy"}},
		"an unknown run":      {args: "resume ../../x", want: []string{"slipway history"}},
		"a bad summary path":  {manifest: good, args: "deploy -y --summary no/such/folder", want: []string{"--summary"}},
		"no room for journal": {manifest: good, env: []string{"SLIPWAY_STATE_DIR=slipway.yaml"}, want: []string{"SLIPWAY_STATE_DIR"}},
		"a public sandbox":    {args: "sandbox --listen :0", want: []string{"loopback"}},
	} {
		t.Run(name, func(t *testing.T) {
			sh := shop(t, "")
			sh.AWS.AddService(awssim.Service{Name: "agent", Daemon: true})
			if c.manifest != "" {
				sh.File("slipway.yaml", c.manifest)
			}
			if c.args == "" {
				c.args = "deploy -y"
			}
			sh.Env = append(sh.Env, c.env...)
			out := sh.Run(strings.Fields(c.args)...).Want(event.ExitRefused, c.want...)
			if writes(sh) != 0 || out.Err == "" || strings.Contains(out.String(), "goroutine ") || strings.Contains(out.Err, "hunter2") {
				t.Errorf("%d writes from %s", writes(sh), out)
			}
		})
	}
}

func TestARefusalIsAnEventToo(t *testing.T) {
	out := shop(t, "").Run("deploy", "-y", "-o", "json").Want(event.ExitRefused)
	if last := clitest.Events[*event.RunFinished](out); len(last) != 1 || last[0].ExitCode != 2 || len(last[0].Problems) == 0 {
		t.Error(out)
	}
}
