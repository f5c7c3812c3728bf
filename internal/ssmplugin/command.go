package ssmplugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"
)

const (
	// killDelay is how long the plugin has to end once it is told to.
	killDelay = 3 * time.Second
	// terminateTimeout bounds the call that ends a session, which would time out by itself.
	terminateTimeout = 5 * time.Second
)

// errClosed is how a port forward normally ends.
var errClosed = errors.New("closed by the operator")

// A Command is one run of the plugin. It is a Bubble Tea ExecCommand.
type Command struct {
	ctx            context.Context
	plugin         Plugin
	session        *Session
	stdin          io.Reader
	stdout, stderr io.Writer
}

// Command returns the run that connects to a session. Ending ctx ends the session.
func (p Plugin) Command(ctx context.Context, s *Session) *Command {
	return &Command{ctx: ctx, plugin: p, session: s}
}

// SetStdin sets the input of the remote command. Unless it is a terminal, Run may leave a read of it pending.
func (c *Command) SetStdin(r io.Reader) { c.stdin = r }

// SetStdout sets where the remote output goes, with most of the plugin's own messages.
func (c *Command) SetStdout(w io.Writer) { c.stdout = w }

// SetStderr sets where the plugin's other messages go.
func (c *Command) SetStderr(w io.Writer) { c.stderr = w }

// Run returns when the session is over, with the terminal as it was. It returns nil if the plugin
// ended well, which says nothing about the remote command, or if an interrupt closed a port forward.
// A session that the plugin did not end itself is terminated.
func (c *Command) Run() error {
	ctx, end := context.WithCancelCause(c.ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer end(nil)

	// Caught and not ignored, which the plugin would inherit. It sends them on to a remote command.
	keys := make(chan os.Signal, 1)
	signal.Notify(keys, keySignals...)
	defer signal.Stop(keys)
	if c.session.forwardsPort() {
		helpers.Go(func() {
			select {
			case <-keys:
				end(errClosed)
			case <-ctx.Done():
			}
		})
	}
	helpers.Go(func() { end(c.session.Remote.AwaitEnd(ctx)) })

	err := c.runPlugin(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), terminateTimeout)
	defer cancel()
	fault := c.session.Remote.Terminate(ctx)
	switch {
	case errors.Is(err, errClosed):
		return nil
	case fault != nil:
		return fmt.Errorf("%w\nsession %s stays open until it times out: %w", err, c.session.ID, fault)
	}
	return err
}

func (c *Command) runPlugin(ctx context.Context) error {
	args, env := c.plugin.invocation(c.session, os.Environ())
	cmd := exec.CommandContext(ctx, c.plugin.path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, c.stdout, c.stderr, killDelay
	cmd.Cancel = func() error {
		// An interrupt would only be sent on. Windows has no other signal.
		if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	switch file, isFile := c.stdin.(*os.File); {
	case isFile && term.IsTerminal(file.Fd()):
		// The plugin turns the echo off, and leaves it so unless it ends well.
		if state, err := term.GetState(file.Fd()); err == nil {
			defer func() { _ = term.Restore(file.Fd(), state) }()
		}
		cmd.Stdin = file
	case !c.session.forwardsPort():
		// Wait closes the pipe. The plugin would take an earlier end for a fault, and drop the output.
		pipe, err := cmd.StdinPipe()
		if err != nil {
			return err
		}
		go typeIn(pipe, c.stdin)
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed: %w", program, err)
	}
	return nil
}

// typeIn sends input, which may be nil, and then its end as the remote terminal knows it: Ctrl+D,
// twice, since after half a line the first only sends that.
func typeIn(pipe io.Writer, input io.Reader) {
	if input != nil {
		_, _ = io.Copy(pipe, input)
	}
	_, _ = io.WriteString(pipe, "\x04\x04")
}
