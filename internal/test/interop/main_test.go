package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/test/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// need returns the path of a program, without which the test is skipped.
func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("SLIPWAY_TEST_OUTSIDE") == "required" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not on PATH; `bash .ci/run test` installs it and runs this test", program)
	}
	return path
}

var loopbackURL = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)\s`)

// serve runs a server until the test ends, and points the shell at the URL that it announces.
func serve(t *testing.T, sh *clitest.Shell, server *exec.Cmd) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "server.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() { <-ended })

	clitest.Eventually(t, server.Path+" to listen", func() bool {
		said, _ := os.ReadFile(log.Name())
		select {
		case <-ended:
			t.Fatalf("%s ended:\n%s", server.Path, said)
		default:
		}
		match := loopbackURL.FindSubmatch(said)
		if match != nil {
			sh.URL = string(match[1])
		}
		return match != nil
	})
	sh.Sandbox, sh.Env = nil, append(sh.Env, sandbox.Environment(sh.URL)...)
}

// foreign returns a program that sees only the shell's environment. The end of the test kills it.
func foreign(t *testing.T, sh *clitest.Shell, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = sh.Dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "AWS_PAGER=", "AWS_DEFAULT_REGION=us-east-1"}, sh.Env...)
	return cmd
}
