package interop

import (
	"bytes"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/test/clitest"
)

// An awsCLI is the real `aws ecs`, in a shell that points at `slipway sandbox`.
type awsCLI struct {
	*clitest.Shell
	t    *testing.T
	path string
}

func newAWSCLI(t *testing.T) awsCLI {
	path := need(t, "aws")
	t.Parallel()
	sh := clitest.NewShell(t, clitest.Quick)
	serve(t, sh, sh.Command("sandbox"))
	return awsCLI{sh, t, path}
}

func (c awsCLI) try(args ...string) (out, complaint string, err error) {
	cmd := foreign(c.t, c.Shell, c.path, append([]string{"ecs", "--output", "text"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	return strings.Join(strings.Fields(string(stdout)), " "), stderr.String(), err
}

// want runs a command that must succeed and print these words.
func (c awsCLI) want(words string, args ...string) {
	c.t.Helper()
	if out, complaint, err := c.try(args...); err != nil || out != words {
		c.t.Fatalf("aws ecs %s: want %q, got %q (%v)\n%s", strings.Join(args, " "), words, out, err, complaint)
	}
}

const taskDefinitionARN = "arn:aws:ecs:us-east-1:123456789012:task-definition/"

func TestAWSCLIDeploysToTheSandbox(t *testing.T) {
	aws := newAWSCLI(t)
	aws.want("canary 2 ACTIVE True", "register-task-definition", "--family", "canary",
		"--network-mode", "awsvpc", "--requires-compatibilities", "FARGATE", "--cpu", "256", "--memory", "512",
		"--container-definitions", `[{"name": "canary", "image": "example/api:v42"}]`,
		"--query", "taskDefinition.[family, revision, status, containerDefinitions[0].essential]")
	aws.want("PRIMARY IN_PROGRESS ACTIVE COMPLETED", "update-service", "--cluster", "prod", "--service", "canary",
		"--task-definition", "canary:2", "--query", "service.deployments[].[status, rolloutState]")

	verdict := aws.Run("watch", "--cluster", "prod", "canary", "-o", "json").Want(0).Verdict("service/canary", event.Succeeded)
	if verdict.Serving != "canary:2" {
		t.Errorf("slipway says that %q serves", verdict.Serving)
	}
	aws.want(taskDefinitionARN+"canary:2 COMPLETED 1 MISSING", "describe-services", "--cluster", "prod", "--services", "canary", "nobody",
		"--query", "[services[].deployments[].[taskDefinition, rolloutState, runningCount][], failures[].reason][]")

	_, complaint, err := aws.try("update-service", "--cluster", "prod", "--service", "nobody", "--desired-count", "1")
	if err == nil || !strings.Contains(complaint, "ServiceNotFoundException") {
		t.Errorf("updating a service that does not exist: %v\n%s", err, complaint)
	}
}

func TestStableWaiterPassesAfterARollbackThatSlipwayReports(t *testing.T) {
	aws := newAWSCLI(t)
	verdict := aws.Run("deploy", "--yes", "-o", "json", "--cluster", "prod", "--image", "canary=example/api:v42-crash").
		Want(event.ExitRolledBack).Verdict("service/canary", event.RolledBack)
	if verdict.Serving != "canary:1" {
		t.Errorf("slipway says that %q serves", verdict.Serving)
	}

	aws.want("", "wait", "services-stable", "--cluster", "prod", "--services", "canary")
	aws.want(taskDefinitionARN+"canary:1", "describe-services", "--cluster", "prod", "--services", "canary",
		"--query", "services[].taskDefinition")
	aws.want("ROLLBACK_SUCCESSFUL", "list-service-deployments", "--cluster", "prod", "--service", "canary",
		"--query", "serviceDeployments[0].status")
}
