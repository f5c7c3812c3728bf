//go:build !windows

package cli_test

import (
	"io"
	"net"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/slipway/slipway/internal/test/clitest"
)

// A seat is slipway on a terminal of its own.
type seat struct {
	t           *testing.T
	cmd         *exec.Cmd
	master, tty *os.File
	before      *term.State

	mu     sync.Mutex
	screen *vt.Emulator
}

func sit(t *testing.T, sh *clitest.Shell, args ...string) *seat {
	master, tty, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	s := &seat{t: t, cmd: sh.Command(args...), master: master, tty: tty, screen: vt.NewEmulator(160, 40)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the screen:\n%s", s)
		}
		_, _ = master.Close(), tty.Close()
	})
	_ = pty.Setsize(master, &pty.Winsize{Cols: 160, Rows: 40})
	s.before, _ = term.GetState(tty.Fd())
	s.cmd.Env = append(s.cmd.Env, "TERM=xterm-256color", "LANG=C.UTF-8")
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = tty, tty, tty
	if err := s.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(s, master) }()
	go func() { _, _ = io.Copy(io.Discard, s.screen) }() // its answers to queries
	return s
}

func (s *seat) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Write(p)
}

func (s *seat) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.String()
}

// press types keys, and waits for a text.
func (s *seat) press(keys, text string) {
	s.t.Helper()
	_, _ = s.master.WriteString(keys)
	clitest.Eventually(s.t, text, func() bool { return strings.Contains(s.String(), text) })
}

func (s *seat) wantCleanExit() {
	s.t.Helper()
	_ = s.cmd.Wait()
	if after, _ := term.GetState(s.tty.Fd()); s.cmd.ProcessState.ExitCode() != 0 || !reflect.DeepEqual(s.before, after) {
		s.t.Fatalf("%s, with the terminal %+v", s.cmd.ProcessState, after)
	}
}

func TestWithoutATerminalOrInCIThereIsNoHomeScreen(t *testing.T) {
	sh := shop(t, "")
	sh.Run().Want(0, "Usage:")
	sh.Run("deplyo").Want(2, "unknown command", "deploy")
	sh.Run("demo", "home").Want(2, "needs a terminal")
	sh.Env = append(sh.Env, "CI=true")
	s := sit(t, sh)
	s.press("", "for more information about a command")
	s.wantCleanExit()
	if calls := sh.AWS.Counts().Calls; calls > 0 {
		t.Errorf("it made %d calls", calls)
	}
}

func TestADeployFromTheHomeScreenIsResumedInAShell(t *testing.T) {
	sh := shop(t, "")
	sh.File("slipway.yaml", "aws: {cluster: prod}\nservices: {worker: {image: 'other/worker:${tag}', desired_count: 9, approve: true}}")
	s := sit(t, sh)
	s.press("", "worker")
	s.press("d", "Deploy")
	s.press("v42\r", "example/worker:v42")
	s.press("y", "gate")
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	s.press("", "slipway resume")
	_ = s.cmd.Wait()
	if n := writes(sh); n > 0 {
		t.Fatalf("it made %d writes before the gate", n)
	}
	sh.Run("resume", "--yes", "--approve", "worker").Want(0, "succeeded")
	worker := sh.AWS.Service("prod", "worker")
	if image := sh.AWS.Revision(worker.Serving).Containers[0].Image; image != "example/worker:v42" || worker.Desired != 3 {
		t.Errorf("it runs %d of %s", worker.Desired, image)
	}
}

func TestAFailedShellIsReadBeforeTheHomeScreenReturns(t *testing.T) {
	sh := withPlugin(t, "PLUGIN_THEN=fail")
	s := sit(t, sh, "watch", "--cluster", "prod", "worker")
	s.press("", "worker")
	s.press("s", "Press enter")
	if shown := s.String(); !strings.Contains(shown, "remote output") || !strings.Contains(shown, "goes back to slipway") {
		t.Error("the plugin's output, or the way back, is not shown")
	}
	_ = s.cmd.Process.Signal(os.Interrupt) // it ends the wait, and not the console
	s.press("", "quit")
	if sessions := sh.AWS.Sessions(); len(sessions) != 1 || !sessions[0].Terminated {
		t.Errorf("the sessions are %+v", sessions)
	}
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	s.wantCleanExit()
}

func TestAPortIsForwardedFromTheHomeScreenUntilAnInterrupt(t *testing.T) {
	sh := withPlugin(t, "PLUGIN_THEN=wait")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s := sit(t, sh, "watch", "--cluster", "prod", "worker")
	s.press("", "healthy")
	s.press("f", "Forward")
	s.press(port+":db.internal:5432\r", "is in use")
	_ = listener.Close()
	s.press("\r", "remote output")
	time.Sleep(3 * time.Second) // a shorter session is taken to have failed, and waits to be read
	_ = s.cmd.Process.Signal(os.Interrupt)
	s.press("", "The session has ended.")
	want := map[string][]string{"host": {"db.internal"}, "portNumber": {"5432"}, "localPortNumber": {port}}
	if sessions := sh.AWS.Sessions(); len(sessions) != 1 || !sessions[0].Terminated || !reflect.DeepEqual(sessions[0].Parameters, want) {
		t.Errorf("the sessions are %+v", sessions)
	}
	s.press("q", "succeeded")
	s.wantCleanExit()
}

func TestTheHomeDemoLeavesNothingAndReachesNoEndpoint(t *testing.T) {
	sh := shop(t, "")
	scratch := t.TempDir()
	sh.Env = append(sh.Env, "TMPDIR="+scratch, "AWS_PROFILE=no-such-profile")
	s := sit(t, sh, "demo", "home")
	s.press("", "thumbnails")
	s.press("s", "simulated #")
	s.press("exit\r", "thumbnails")
	_ = s.cmd.Process.Signal(syscall.SIGHUP)
	s.wantCleanExit()
	for _, dir := range []string{scratch, sh.Dir, sh.StateDir} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s holds %v", dir, left)
		}
	}
	if calls := sh.AWS.Counts().Calls; calls > 0 {
		t.Errorf("%d calls went to the endpoint in the environment", calls)
	}
}
