//go:build unix

package cli_test

import (
	"os/signal"
	"syscall"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/test/clitest"
)

func TestAHangUp(t *testing.T) {
	for script, want := range map[string]event.Verdict{"exec nohup slipway": event.Succeeded, "exec slipway": event.Unknown} {
		t.Run(script, func(t *testing.T) {
			if signal.Ignored(syscall.SIGHUP) && want == event.Unknown {
				t.Skip("the tests themselves run under nohup")
			}
			sh := shop(t, "")
			sh.File("slipway.yaml", twoServices)
			deploy := sh.StartScript(script + " deploy -y -o json --var tag=v42")
			clitest.Eventually(t, "the rollout", rolling(sh))
			if err := deploy.Process.Signal(syscall.SIGHUP); err != nil {
				t.Fatal(err)
			}
			deploy.Wait().Want(event.ExitCode(want)).Verdict("service/api", want)
		})
	}
}
