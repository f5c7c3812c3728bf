package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

// twoEnvironments returns a shell whose variable says staging. Its step has a gate in prod.
func twoEnvironments(t *testing.T) *clitest.Shell {
	sh := shop(t, "")
	sh.AWS.AddService(awssim.Service{Name: "api-staging"})
	sh.File("slipway.yaml", `aws: {cluster: prod}
services: {api: {image: "example/api:v2"}}
environments:
  staging: {services: {api: {name: api-staging}}}
  prod: {services: {api: {approve: true}, backend: {}}}
`)
	sh.Env = append(sh.Env, "SLIPWAY_ENVIRONMENT=staging")
	return sh
}

func TestAnEnvironmentMustBeChosenClearly(t *testing.T) {
	sh := twoEnvironments(t)
	sh.Run("plan").Want(0, "environment staging")
	sh.Run("status", "-e", "prod").Want(0, "Environment prod", "backend")
	sh.Run("validate").Want(0, "1 step in staging, 2 steps in prod")
	sh.Script("cat slipway.yaml | slipway validate -f /dev/stdin").Want(0, "2 steps in prod")
	sh.Run("status", "--cluster", "prod", "api").Want(0)
	sh.Run("deploy", "--yes", "-e", "").Want(event.ExitRefused, "-e is empty")
	sh.Run("deploy", "--yes", "-e", "prod", "-e", "staging").Want(event.ExitRefused, "given twice")

	sh.Env = append(sh.Env, "SLIPWAY_ENVIRONMENT=")
	for _, args := range [][]string{{"deploy", "--yes"}, {"doctor"}, {"logs", "api"}} {
		sh.Run(args...).Want(event.ExitRefused, "staging or prod")
	}
	sh.Run("__complete", "deploy", "-e", "").Want(0, "staging\nprod\n")
	sh.Run("__complete", "deploy", "b").Want(0, "backend")
	if n := writes(sh); n != 0 {
		t.Errorf("%d writes", n)
	}
}

func TestARunKeepsItsEnvironment(t *testing.T) {
	sh := twoEnvironments(t)
	gated := sh.Run("deploy", "--yes", "-e", "prod").Want(event.ExitIncomplete, "(prod)")
	run := regexp.MustCompile(`slipway resume (\S+)`).FindStringSubmatch(gated.Out)[1]
	sh.Run("deploy", "--yes").Want(0, "Environment staging: ")
	deployments := func(service string) int { return len(sh.AWS.Service("prod", service).Deployments) }
	inProd, inStaging := deployments("api"), deployments("api-staging")

	sh.Run("resume", run, "--yes", "-e", "staging").Want(event.ExitRefused, "was in the environment prod")
	sh.Run("resume", "--yes", "--approve", "api").Want(0, "Environment prod: ")
	sh.Run("rollback", "--run", run, "--yes", "-e", "staging").Want(event.ExitRefused, "was in the environment prod")
	sh.Run("rollback", "--run", run, "--yes").Want(0, "Environment prod: ")
	if prod, staging := deployments("api")-inProd, deployments("api-staging")-inStaging; prod != 2 || staging != 0 {
		t.Errorf("the resume and its undo deployed %d times to prod, and %d to staging", prod, staging)
	}

	sh.Run("history").Want(0, "ENVIRONMENT", "staging")
	if out := sh.Run("history", "-o", "json").Want(0).Out; strings.Count(out, `"environment":"prod"`) != 2 {
		t.Errorf("history: %s", out)
	}
}
