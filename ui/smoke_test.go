//go:build unix

package ui_test

import (
	"io"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBuiltCommandInAPseudoTerminal(t *testing.T) {
	sh := clitest.NewShell(t, clitest.Quick)
	for _, name := range []string{"first", "second", "third"} {
		sh.AWS.AddService(awssim.Service{Name: name})
	}
	manifest := `
aws: {cluster: prod}
services:
  first: {image: "example/first:hang"}
  second: {image: "example/second:crash"}
  third: {image: "example/third:hang"}
`
	sh.File("slipway.yaml", manifest)

	master, tty, err := pty.Open()
	must(t, err)
	defer master.Close()
	defer tty.Close()
	must(t, pty.Setsize(master, &pty.Winsize{Cols: 120, Rows: 30}))
	before, err := term.GetState(tty.Fd())
	must(t, err)
	s := newScreen(t, 120, 30, master)
	go func() { _, _ = io.Copy(s, master) }()
	defer func() {
		if t.Failed() {
			t.Log(s.text())
		}
	}()

	cmd := sh.Command("deploy")
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, cmd.Start())
	see := func(words ...string) {
		t.Helper()
		clitest.Eventually(t, strings.Join(words, " "), func() bool { return s.line(words...) != "" })
	}
	press := func(key string, words ...string) {
		t.Helper()
		_, err := master.WriteString(key)
		must(t, err)
		see(words...)
	}

	see("y apply")
	press("y", "service/first", "rolling out")
	press("a", "y abort")
	press("y", "service/first", "aborted", "serving first:1")
	mustEqual(t, "the aborted rollout", sh.AWS.Service("prod", "first").Last().Outcome, awssim.RolledBack)

	press("j", "▸", "service/second", "rolled back")
	sh.File("slipway.yaml", strings.Replace(manifest, "second:crash", "second:v2", 1))
	press("r", "y apply")
	press("y", "service/second", "succeeded")
	mustEqual(t, "second serves", sh.AWS.Service("prod", "second").Serving, "second:3")

	s.resize(70, 30)
	must(t, pty.Setsize(master, &pty.Winsize{Cols: 70, Rows: 30}))
	see("? help", "q detach")

	writes := sh.AWS.Counts().Writes
	press("q", "To continue: slipway resume")
	_ = cmd.Wait()
	mustEqual(t, "exit code", cmd.ProcessState.ExitCode(), event.ExitUnknown)
	mustEqual(t, "writes after q", sh.AWS.Counts().Writes, writes)
	mustEqual(t, "the rollout that was left", sh.AWS.Service("prod", "third").Last().Outcome, awssim.Rolling)
	after, err := term.GetState(tty.Fd())
	must(t, err)
	mustEqual(t, "the terminal's modes are as they were", reflect.DeepEqual(before, after), true)
	mustEqual(t, "full screen", s.fullScreen(), false)
}

func (s *screen) resize(width, height int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
}
