package homehost

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/ecsexec"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/ssmplugin"
	"github.com/slipway/slipway/internal/text"
)

// briefSession is how soon a session must end for its output to be kept in sight: the plugin exits 0
// after some of its failures.
const briefSession = 3 * time.Second

// A connection is a shell or a port forward that has been checked, and not yet opened.
type connection struct {
	clouds  *clouds
	req     ecsexec.Request
	secrets text.Mask
	plugin  ssmplugin.Plugin
	// target is what the check chose.
	target ecsexec.Target
}

// Connect implements host.Host. No session is opened before the program runs.
func (h *Host) Connect(ctx context.Context, at host.Place, to host.Connection) (host.Program, error) {
	if h.opts.ReadOnly {
		return nil, errReadOnly
	}
	c := &connection{clouds: h.cloudsOf(at), req: ecsexec.Request{Task: to.Task, Container: to.Container}}
	var err error
	if to.Ports != "" {
		if c.req.Forward, err = ecsexec.ParseForward(to.Ports); err != nil {
			return nil, err
		}
	}
	source := h.source(ctx, at)
	source.Services = []string{to.Step}
	manifest, err := load(ctx, source)
	if err != nil {
		return nil, err
	}
	c.secrets = text.NewMask(manifest.Secrets...)
	pool := c.clouds.newPool()
	defer pool.Close()
	if c.req.Service, err = findShown(ctx, pool, manifest, to); err != nil {
		return nil, c.hide(err)
	}
	run := c.simulate
	if c.clouds == h.real {
		if c.plugin, err = ssmplugin.Find(ctx); err != nil {
			return nil, err
		}
		run = c.open
	}
	if c.target, err = ecsexec.Check(ctx, pool, c.req); err != nil {
		return nil, c.hide(err)
	}
	return h.newProgram(func(t terminal) error { return c.hide(run(h.life, t)) }), nil
}

// findShown returns the service of a connection, if that is still where the screen shows it.
func findShown(ctx context.Context, pool *awsapi.Pool, manifest *spec.Manifest, to host.Connection) (*spec.Step, error) {
	service, err := ecsexec.FindService(ctx, pool, manifest, to.Step)
	if err != nil {
		return nil, err
	}
	if err := pool.Prompt(ctx, service.AWS); err != nil {
		return nil, err
	}
	session, err := pool.Session(ctx, cloud.Standalone{}, service.AWS)
	if err != nil {
		return nil, err
	}
	return service, host.CheckTarget(to.Step, to.Shown, event.Target{Account: session.Account, Region: session.Region, Cluster: service.AWS.Cluster})
}

func (c *connection) hide(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(c.secrets.Hide(err.Error()))
}

func (c *connection) open(ctx context.Context, t terminal) error {
	pool := c.clouds.newPool()
	defer pool.Close()
	session, err := ecsexec.Open(ctx, pool, c.req)
	if err != nil {
		return err
	}
	c.announce(t, session.Target)
	if warning := c.plugin.Warning(); warning != "" {
		t.tell("warning: " + warning)
	}
	command := c.plugin.Command(ctx, &session.Session)
	command.SetStdin(t.in)
	command.SetStdout(t.out)
	command.SetStderr(t.out)
	began := time.Now()
	if err = command.Run(); err != nil {
		t.tell(c.secrets.Hide(err.Error()))
	}
	if err != nil || time.Since(began) < briefSession {
		t.pause(ctx)
	}
	return err
}

// announce says where the session leads, and how to get back.
func (c *connection) announce(t terminal, to ecsexec.Target) {
	t.tell(c.secrets.Hide(fmt.Sprintf("%s: %s", c.req.Service.ID(), to)))
	if f := c.req.Forward; f != nil {
		t.tell(fmt.Sprintf("forwarding localhost:%d to %s; Ctrl+C goes back to slipway", f.Local, f.Destination()))
	} else {
		t.tell("exit, or Ctrl+D, goes back to slipway; runs go on meanwhile")
	}
}
