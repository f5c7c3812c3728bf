// Package clitest runs the built slipway command against a sandbox on loopback.
package clitest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// Quick is a sandbox in which a rollout or a rollback takes about a second of real time.
var Quick = sandbox.Options{
	AWS: awssim.Options{Timing: awssim.Timing{
		Rollout: time.Second, Failure: 300 * time.Millisecond, Relaunch: 100 * time.Millisecond,
		Rollback: 500 * time.Millisecond, Stage: 100 * time.Millisecond, Job: 500 * time.Millisecond, Lag: 50 * time.Millisecond,
	}},
	Azure: armsim.Options{OperationTime: 300 * time.Millisecond},
}

var buildDir string

// Main is a package's TestMain. It removes the command that the tests built.
func Main(m *testing.M) {
	code := m.Run()
	if buildDir != "" {
		_ = os.RemoveAll(buildDir)
	}
	os.Exit(code)
}

// Root returns the module's folder.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

var build = sync.OnceValues(func() (binary string, err error) {
	if buildDir, err = os.MkdirTemp("", "slipway-test-"); err != nil {
		return "", err
	}
	binary = filepath.Join(buildDir, "slipway")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	dependOnSources()
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, ".")
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return binary, nil
})

// dependOnSources lists the module's folders, which go test notes. It cannot see what a child
// process compiles, and would otherwise answer from its cache after the command has changed.
func dependOnSources() {
	_ = filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		return nil
	})
}

// Binary returns the path of the command, which it builds on first use.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// A Shell is a folder and an environment in which the command reaches only its own sandbox.
type Shell struct {
	*sandbox.Sandbox
	// URL is where the sandbox listens.
	URL string
	Dir string
	// Env is the whole environment. Of two settings of a name, the later wins.
	Env      []string
	StateDir string

	t testing.TB
}

// NewShell serves an empty sandbox until the test ends.
func NewShell(t testing.TB, opts sandbox.Options) *Shell {
	t.Helper()
	Binary(t)
	clouds := sandbox.New(opts)
	url, stop, err := clouds.Serve("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	home := t.TempDir()
	s := &Shell{Sandbox: clouds, URL: url, Dir: t.TempDir(), StateDir: filepath.Join(home, "state"), t: t}
	s.Env = append(sandbox.Environment(url),
		"HOME="+home, "USERPROFILE="+home, "SLIPWAY_STATE_DIR="+s.StateDir, "LANG=C.UTF-8",
		// Should a test unset the token, this keeps Azure's chain away from the metadata address.
		"AZURE_TOKEN_CREDENTIALS=EnvironmentCredential")
	return s
}

// File writes a file in the shell's folder.
func (s *Shell) File(name, content string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// Read returns a file of the shell's folder.
func (s *Shell) Read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.Dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(content)
}

// Example copies one of the examples into the shell's folder.
func (s *Shell) Example(name string) {
	s.t.Helper()
	if err := os.CopyFS(s.Dir, os.DirFS(filepath.Join(Root(), "examples", name))); err != nil {
		s.t.Fatal(err)
	}
}

// Command returns slipway with these arguments, not yet started. The end of the test kills it.
func (s *Shell) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), Binary(s.t), args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	return cmd
}

// Run runs slipway to its end, without a terminal.
func (s *Shell) Run(args ...string) Result {
	s.t.Helper()
	return s.Start(args...).Wait()
}

// A Process is slipway at work.
type Process struct {
	*exec.Cmd
	t        testing.TB
	out, err bytes.Buffer
}

// Start starts slipway without a terminal.
func (s *Shell) Start(args ...string) *Process {
	s.t.Helper()
	return s.start(s.Command(args...))
}

// Script runs a line of bash to its end, with slipway on its PATH.
func (s *Shell) Script(line string) Result {
	s.t.Helper()
	return s.StartScript(line).Wait()
}

// StartScript starts a line of bash, with slipway on its PATH. Without bash, the test is skipped.
func (s *Shell) StartScript(line string) *Process {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "bash", "-c", line)
	if cmd.Err != nil {
		s.t.Skip(cmd.Err)
	}
	path := filepath.Dir(Binary(s.t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	cmd.Dir, cmd.Env = s.Dir, append([]string{"PATH=" + path}, s.Env...)
	return s.start(cmd)
}

func (s *Shell) start(cmd *exec.Cmd) *Process {
	s.t.Helper()
	p := &Process{Cmd: cmd, t: s.t}
	p.Stdout, p.Stderr = &p.out, &p.err
	if err := p.Start(); err != nil {
		s.t.Fatal(err)
	}
	return p
}

// Wait returns how the process ended.
func (p *Process) Wait() Result {
	p.t.Helper()
	if err := p.Cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatal(err)
	}
	return Result{Args: p.Args[1:], Code: p.ProcessState.ExitCode(), Out: p.out.String(), Err: p.err.String(), t: p.t}
}

// A Result is what a process printed, and its exit code.
type Result struct {
	Args     []string
	Code     int
	Out, Err string

	t testing.TB
}

func (r Result) String() string {
	return fmt.Sprintf("slipway %s: exit %d\n%s%s", strings.Join(r.Args, " "), r.Code, r.Out, r.Err)
}

// Want fails the test unless the exit code is this one and the output holds each of the texts.
func (r Result) Want(code int, texts ...string) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit %d from %s", code, r)
	}
	for _, text := range texts {
		if !strings.Contains(r.Out+r.Err, text) {
			r.t.Fatalf("want %q from %s", text, r)
		}
	}
	return r
}

// Events returns the events of type E in the output, every line of which must be an event.
func Events[E event.Event](r Result) []E {
	r.t.Helper()
	var events []E
	for line := range strings.Lines(r.Out) {
		parsed, err := event.Unmarshal([]byte(line))
		if err != nil || parsed == nil || parsed.Head().Run == "" || parsed.Head().Time.IsZero() {
			r.t.Fatalf("%q is not an event (%v) in %s", line, err, r)
		}
		if e, ok := parsed.(E); ok {
			events = append(events, e)
		}
	}
	return events
}

// Verdict fails the test unless the step's last verdict in the JSON output is this one.
func (r Result) Verdict(step string, want event.Verdict) *event.StepFinished {
	r.t.Helper()
	last := &event.StepFinished{}
	for _, e := range Events[*event.StepFinished](r) {
		if e.Step == step {
			last = e
		}
	}
	if last.Verdict != want {
		r.t.Fatalf("want %s %s, not %q, from %s", step, want, last.Verdict, r)
	}
	return last
}

// Eventually waits for a condition, for as long as a loaded machine may need.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
