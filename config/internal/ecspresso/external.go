package ecspresso

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/slipway/slipway/config/internal/shape"
	"github.com/slipway/slipway/config/internal/tree"
)

var externalShape = structure(
	shape.Member{Name: "name", Shape: shape.Text},
	shape.Member{Name: "command", Shape: shape.ListOf(shape.Text)},
	shape.Member{Name: "num_args", Shape: shape.Between(0, 100)},
	shape.Member{Name: "parser", Shape: shape.OneOf("json", "string")},
	shape.Member{Name: "timeout", Shape: shape.Text},
	shape.Member{Name: "mode", Shape: shape.Text},
)

// killAfter is how long a program has to end once it is asked to.
const killAfter = 5 * time.Second

// A program is an external plugin.
type program struct {
	command []string
	timeout time.Duration
	// raw takes the output as a string, not as JSON.
	raw bool
}

func (s *scope) external(plugin *tree.Node) map[string]function {
	before := s.faults.Count()
	settings := s.conform(plugin.Get("config"), externalShape, "the external plugin's config")
	name, mode := settings.Get("name").Str(), settings.Get("mode")
	p := program{settings.Get("command").Strings(), s.timeout(settings.Get("timeout")), settings.Get("parser").Str() == "string"}
	switch {
	case s.faults.Count() > before:
	case name == "" || len(p.command) == 0:
		s.faults.Add(plugin.At, "an external plugin needs config.name and config.command; add them")
	case mode.Str() != "" && mode.Text != "exec":
		s.faults.Add(mode.At, "the external plugin's mode %s is not supported; remove it, to run the program once for each call", mode.Quote())
	case !s.opts.AllowExternal:
		s.faults.Add(plugin.At, "the external plugin %s runs the program %s; pass --allow-external if you trust this project", tree.Quote(name), tree.Quote(p.command[0]))
	default:
		return map[string]function{name: {arity: settings.Get("num_args").Int(), most: unlimited, call: p.run}}
	}
	return nil
}

func (p program) run(c call) (value, error) {
	if c.checkOnly {
		return c.placeholder(), nil
	}
	if slices.ContainsFunc(c.args, isPlaceholder) && len(c.unanswered) > 0 {
		return c.placeholder(), nil // the program is never given a made-up value
	}
	ctx, cancel := c.ctx, func() {}
	if p.timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, p.timeout)
	}
	defer cancel()
	cmd := exec.CommandContext(ctx, p.command[0], slices.Concat(p.command[1:], c.args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.opts.Dir, os.Environ(), killAfter
	for name, set := range c.env {
		cmd.Env = append(cmd.Env, name+"="+set)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	// Standard error is dropped: it could hold a secret, or write over the console.
	var out cappedOutput
	cmd.Stdout = &out
	switch err := cmd.Run(); {
	case out.full:
		return nil, fmt.Errorf("%s wrote more than %d MiB, which is the limit", p.command[0], tree.MaxBytes>>20)
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("%s did not end within its timeout of %v", p.command[0], p.timeout)
	case err != nil:
		return nil, fmt.Errorf("%s failed (%w); run it yourself to see why", p.command[0], err)
	case p.raw:
		return stringValue(out.data.String()), nil
	}
	var first json.RawMessage
	if json.NewDecoder(&out.data).Decode(&first) != nil {
		return nil, fmt.Errorf("%s did not write JSON; set parser: string if it writes text", p.command[0])
	}
	return value(first), nil
}

type cappedOutput struct {
	data bytes.Buffer
	full bool
}

func (o *cappedOutput) Write(p []byte) (int, error) {
	if o.full = o.full || o.data.Len()+len(p) > tree.MaxBytes; o.full {
		return 0, bytes.ErrTooLarge
	}
	return o.data.Write(p)
}
