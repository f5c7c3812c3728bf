package cli_test

import (
	"flag"
	"net/http"
	"testing"

	"github.com/slipway/slipway/internal/demo"
	"github.com/slipway/slipway/internal/test/clitest"
)

func TestMain(m *testing.M) {
	standIn()
	// These tests mostly wait for rollouts, so far more can run at once than there are cores.
	_ = flag.Set("test.parallel", "12")
	clitest.Main(m)
}

// shop returns a shell in an example's folder, whose sandbox holds what the examples expect.
func shop(t *testing.T, example string) *clitest.Shell {
	t.Parallel()
	sh := clitest.NewShell(t, clitest.Quick)
	demo.Scenario{}.Stage(sh.Sandbox)
	if example != "" {
		sh.Example(example)
	}
	return sh
}

func writes(sh *clitest.Shell) int {
	count := sh.AWS.Counts().Writes
	for _, call := range sh.Azure.Record().Calls {
		if call.Method != http.MethodGet {
			count++
		}
	}
	return count
}

// deploysNothingMore checks that the files are now what the clouds hold.
func deploysNothingMore(t *testing.T, sh *clitest.Shell) {
	t.Helper()
	before := writes(sh)
	sh.Run("plan", "--check").Want(0)
	sh.Run("deploy", "--yes").Want(0, "unchanged")
	if again := writes(sh) - before; again != 0 {
		t.Errorf("the second deploy sent %d writes", again)
	}
}
