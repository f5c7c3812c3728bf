package doctor_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/doctor"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/test/enginetest"
)

type rig struct {
	*enginetest.Rig
	t *testing.T
	// noManifest and steps are as on doctor's command line.
	noManifest bool
	steps      []string
}

func run(t *testing.T, test func(r *rig)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, base *enginetest.Rig) {
		r := &rig{Rig: base, t: t}
		r.Config.Ecspresso.Lookup = lookup.New(r.access())
		test(r)
	})
}

func (r *rig) access() access.Options {
	return access.Options{Simulator: r.Engine.Simulator, Transport: r.Engine.Transport}
}

func (r *rig) options() doctor.Options {
	opts := doctor.Options{Access: r.access(), Config: r.Config, NoManifest: r.noManifest}
	opts.Config.Services = r.steps
	return opts
}

func (r *rig) policy() doctor.Policy {
	r.t.Helper()
	policy, err := doctor.NeededPolicy(r.t.Context(), r.options())
	if err != nil {
		r.t.Fatal(err)
	}
	return policy
}

// check also holds the report to what is true of every one.
func (r *rig) check() doctor.Report {
	r.t.Helper()
	before := r.AWS.Counts().Writes
	report, err := doctor.Check(r.t.Context(), r.options())
	if err != nil {
		r.t.Fatal(err)
	}
	if r.AWS.Counts().Writes != before {
		r.t.Error("doctor wrote")
	}
	for line := range strings.SplitSeq(report.String(), "\n") {
		if len(line) > 80 {
			r.t.Errorf("too wide: %s", line)
		}
	}
	return report
}

func (r *rig) enforce(document string) {
	r.t.Helper()
	if err := r.AWS.Enforce([]byte(document)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) deny(action, resource string) {
	r.enforce(`{"Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"},
		{"Effect": "Deny", "Action": "` + action + `", "Resource": "` + resource + `"}]}`)
}

// restrict enforces exactly what --policy prints, under which doctor must find nothing amiss and, by
// the end of the test, no call may have been denied.
func (r *rig) restrict() string {
	r.t.Helper()
	document := r.policy().Document
	r.lacks(document, "role/*")
	r.enforce(document)
	if report := r.check(); len(report.Problems()) > 0 {
		r.t.Errorf("under its own policy:\n%s", report)
	}
	r.t.Cleanup(r.wantNoDenial)
	return document
}

func (r *rig) wantNoDenial() {
	for _, call := range r.AWS.Calls() {
		if call.Denied() {
			r.t.Error(call.Message)
		}
	}
}

func (r *rig) wantCalls(actions ...string) {
	r.t.Helper()
	for _, action := range actions {
		if len(r.AWS.Calls(action)) == 0 {
			r.t.Errorf("%s was never called", action)
		}
	}
}

func (r *rig) has(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			r.t.Errorf("want %q in\n%s", part, text)
		}
	}
}

func (r *rig) lacks(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			r.t.Errorf("want no %q in\n%s", part, text)
		}
	}
}

// project writes an ecspresso project that makes every kind of look-up.
func (r *rig) project() {
	r.AWS.AddCluster("prod")
	r.AWS.PutParameter("/prod/role", "SecureString", "correct-horse")
	r.AWS.PutSecret("prod/db")
	r.AWS.PutStack("net", map[string]string{"Zone": "a"})
	r.AWS.PutExport("Queue", "jobs")
	r.AWS.PutObject("states", "net.tfstate", []byte(`{"version": 4, "outputs": {"tag": {"value": "v2"}}}`))
	r.Config.Files = []string{"ecspresso.yml"}
	r.File("ecspresso.yml", `{region: us-east-1, cluster: prod, service: web, task_definition: task.json, service_definition: service.json,
  plugins: [{name: tfstate, config: {url: "s3://states/net.tfstate"}}, {name: cloudformation}]}`)
	r.File("service.json", `{"desiredCount": 1}`)
	r.File("task.json", `{"family": "web", "executionRoleArn": "app-{{ ssm "/prod/role" }}", "containerDefinitions": [{
		"name": "web", "memory": 128, "image": "example/web:{{ tfstate "output.tag" }}",
		"command": ["{{ cfn_output "net" "Zone" }}", "{{ cfn_export "Queue" }}"],
		"secrets": [{"name": "DB", "valueFrom": "{{ secretsmanager_arn "prod/db" }}"}]}]}`)
}
