//go:build unix

package cli_test

import (
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

const twoServices = `
aws: {cluster: prod}
services:
  api: {image: "example/api:${tag}"}
  billing: {image: example/billing:v42, needs: [api]}
`

func rolling(sh *clitest.Shell) func() bool {
	return func() bool { return len(sh.AWS.Service("prod", "api").StartedBy(awssim.ByClient)) > 0 }
}

func TestASignalEndsAHeadlessRun(t *testing.T) {
	for mode, signal := range map[string]os.Signal{"detach": syscall.SIGINT, "abort": syscall.SIGTERM} {
		t.Run(mode, func(t *testing.T) {
			sh := shop(t, "")
			sh.File("slipway.yaml", twoServices)
			deploy := sh.Start("deploy", "-y", "-o", "json", "--var", "tag=hang", "--on-interrupt", mode)
			clitest.Eventually(t, "the rollout", rolling(sh))
			if err := deploy.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			out := deploy.Wait().Want(event.ExitUnknown, "slipway resume")
			out.Verdict("service/api", event.Unknown)
			out.Verdict("service/billing", event.Skipped)
			if last := sh.AWS.Service("prod", "api").Last(); last.Aborted != (mode == "abort") || len(sh.AWS.Revisions("billing")) != 1 {
				t.Errorf("%+v", last)
			}
		})
	}
}

func TestAClosedPipeDoesNotStopARun(t *testing.T) {
	sh := shop(t, "")
	sh.File("slipway.yaml", twoServices)
	deploy := sh.Command("deploy", "-y", "--var", "tag=crash")
	pipe, err := deploy.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	_ = pipe.Close()
	if _ = deploy.Run(); deploy.ProcessState.ExitCode() != event.ExitRolledBack {
		t.Error(deploy.ProcessState)
	}
}

// killAt runs a deploy and kills it when arm's function is called, which holds the sandbox's reply
// until the process is gone.
func killAt(t *testing.T, sh *clitest.Shell, arm func(kill func()), args ...string) {
	due, dead := make(chan struct{}), make(chan struct{})
	arm(sync.OnceFunc(func() { close(due); <-dead }))
	deploy := sh.Start(append([]string{"deploy", "-y"}, args...)...)
	select {
	case <-due:
	case <-time.After(time.Minute):
		t.Error("the moment never came")
	}
	_ = deploy.Process.Kill()
	deploy.Wait()
	close(dead)
}

func TestResumeAfterAKillAtEachPhase(t *testing.T) {
	hook := func(when func(string, func(awssim.Call)) func(), action string, kill func()) {
		when(action, func(awssim.Call) { kill() })
	}
	phases := map[string]func(sh *clitest.Shell, kill func()){
		"planning":   func(sh *clitest.Shell, kill func()) { hook(sh.AWS.Before, "DescribeServices", kill) },
		"registered": func(sh *clitest.Shell, kill func()) { hook(sh.AWS.After, "RegisterTaskDefinition", kill) },
		"updating":   func(sh *clitest.Shell, kill func()) { hook(sh.AWS.Before, "UpdateService", kill) },
		"updated":    func(sh *clitest.Shell, kill func()) { hook(sh.AWS.After, "UpdateService", kill) },
		"polling": func(sh *clitest.Shell, kill func()) {
			sh.AWS.Before("DescribeServices", func(awssim.Call) {
				if rolling(sh)() {
					kill()
				}
			})
		},
	}
	for phase, arm := range phases {
		for tag, want := range map[string]event.Verdict{"v42": event.Succeeded, "crash": event.RolledBack} {
			t.Run(phase+"/"+tag, func(t *testing.T) {
				sh := shop(t, "")
				sh.File("slipway.yaml", twoServices)
				killAt(t, sh, func(kill func()) { arm(sh, kill) }, "--var", "tag="+tag)
				clitest.Eventually(t, "ECS to settle", func() bool { return sh.AWS.Service("prod", "api").Steady })
				sh.Run("history").Want(0, "interrupted")
				out := sh.Run("resume", "-y", "-o", "json", "--var", "tag="+tag).Want(event.ExitCode(want))
				api := sh.AWS.Service("prod", "api")
				if out.Verdict("service/api", want).Serving != api.Serving || len(api.StartedBy(awssim.ByClient)) != 1 || len(sh.AWS.Revisions("api")) != 2 {
					t.Errorf("%d revisions and %+v after %s", len(sh.AWS.Revisions("api")), api.Deployments, out)
				}
			})
		}
	}
}

func TestResumeAfterAKillDuringAnAzureWrite(t *testing.T) {
	sh := shop(t, "network")
	killAt(t, sh, func(kill func()) {
		sh.Azure.After(func(call armsim.Call) {
			if call.Accepted {
				kill()
			}
		})
	})
	sh.Run("resume", "-y", "-o", "json").Want(0).Verdict("nsg/edge", event.Succeeded)
	if record := sh.Azure.Record(); len(record.Writes(edge)) != 1 || len(record.Writes("")) != 4 {
		t.Errorf("%d writes", len(record.Writes("")))
	}
}

func TestARunInProgressCannotBeResumed(t *testing.T) {
	sh := shop(t, "")
	sh.File("slipway.yaml", twoServices)
	killAt(t, sh, func(kill func()) { sh.AWS.After("UpdateService", func(awssim.Call) { kill() }) }, "--var", "tag=hang")
	polls := sh.AWS.Counts().ByAction["DescribeServices"]
	first := sh.Start("resume", "-y", "--var", "tag=hang")
	clitest.Eventually(t, "the first resume", func() bool { return sh.AWS.Counts().ByAction["DescribeServices"] > polls })
	sh.Run("resume", "-y", "--var", "tag=hang").Want(event.ExitRefused, "another slipway")
	sh.Run("history").Want(0, "running")
	_ = first.Process.Signal(syscall.SIGTERM)
	first.Wait().Want(event.ExitUnknown)
}
