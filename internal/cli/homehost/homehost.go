// Package homehost is the program around the home screen: it implements host.Host with the loader,
// the engine and ECS Exec.
package homehost

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/lookup"
)

// Options are what the command line says.
type Options struct {
	// Source is what to load. Its Services and Images are not used: those are each run's own.
	Source config.Options
	// Origin returns what a journal keeps of how a run was loaded. It may be nil.
	Origin func(config.Options) engine.Origin
	// Access says how the clouds are reached. Its MFA is not used: SignIn asks for codes.
	Access access.Options
	// StateDir is the folder for journals. The demo keeps none.
	StateDir string
	ReadOnly bool
	// Examples holds the folder "examples", which has the demo's manifest.
	Examples fs.FS
	// OnlyDemo makes every place one of the demo, so that no real cloud is reached.
	OnlyDemo bool
}

// A Host implements host.Host.
type Host struct {
	// life ends whatever has the terminal.
	life context.Context
	opts Options
	real *clouds
	// demo is made on first use.
	demo func() *clouds
	// running counts the programs that have the terminal, and lastEnded is when the last one let go of it.
	running   atomic.Int32
	lastEnded atomic.Pointer[time.Time]
}

// New does no I/O. The end of ctx ends a prompt, a shell or a port forward that is open.
func New(ctx context.Context, opts Options) *Host {
	opts.Source.Services, opts.Source.Images, opts.Source.OnlyImages = nil, nil, false
	opts.Access.MFA = func(string) (string, error) { return "", errNeedsCode }
	return &Host{
		life: ctx, opts: opts, real: newClouds(opts.Access, opts.Source, opts.StateDir),
		demo: sync.OnceValue(func() *clouds { return newDemo(opts) }),
	}
}

// clouds is the real ones or the demo's, with the clients that all runs there share.
type clouds struct {
	reach  access.Options
	source config.Options
	engine *engine.Engine
	// logins and budgets are for the calls that belong to no run.
	logins  awsapi.Logins
	budgets pace.Budgets
}

func newClouds(reach access.Options, source config.Options, stateDir string) *clouds {
	source.Ecspresso.Lookup = lookup.New(reach)
	return &clouds{reach: reach, source: source, engine: engine.New(engine.Options{
		StateDir: stateDir, Simulator: reach.Simulator, Transport: reach.Transport, Debug: reach.Debug, MFA: reach.MFA,
	})}
}

// newPool returns a pool that remembers no earlier denial. It must be closed.
func (c *clouds) newPool() *awsapi.Pool {
	return awsapi.NewPool(awsapi.Options{Access: c.reach, Logins: &c.logins, Budgets: &c.budgets, Note: func(string) {}})
}

func (h *Host) cloudsOf(at host.Place) *clouds {
	if at.Demo || h.opts.OnlyDemo {
		return h.demo()
	}
	return h.real
}

// Engine is the one that starts the runs in the real clouds. A run that is started on it shares their
// budgets and sign-ins, and asks for no MFA code.
func (h *Host) Engine() *engine.Engine { return h.real.engine }

// ReadOnly implements host.Host.
func (h *Host) ReadOnly() bool { return h.opts.ReadOnly }

var errReadOnly = errors.New("this console is read-only: start slipway without --read-only to change anything")

// Watch implements host.Host.
func (h *Host) Watch(ctx context.Context, at host.Place) (host.Run, host.Place, error) {
	at, err := h.settle(ctx, at)
	if err != nil {
		return nil, at, err
	}
	run, err := h.start(ctx, at, h.source(ctx, at), engine.Request{Verb: event.VerbWatch, BestEffort: true, ReadOnly: h.opts.ReadOnly})
	return run, at, err
}

// Start implements host.Host.
func (h *Host) Start(ctx context.Context, at host.Place, change host.Change) (host.Run, error) {
	if h.opts.ReadOnly {
		return nil, errReadOnly
	}
	req, images, err := request(change)
	if err != nil {
		return nil, err
	}
	source := h.source(ctx, at)
	source.Services, source.Images, source.OnlyImages = change.Steps, images, len(images) > 0
	return h.start(ctx, at, source, req)
}

func (h *Host) start(ctx context.Context, at host.Place, source config.Options, req engine.Request) (host.Run, error) {
	source.Lenient = req.Verb != event.VerbDeploy
	req.Load = func(ctx context.Context) (config.Manifest, error) { return config.Load(ctx, source) }
	req.Interactive = true
	if h.opts.Origin != nil {
		req.Origin = h.opts.Origin(source)
	}
	run, err := h.cloudsOf(at).engine.Start(ctx, req)
	if err != nil {
		return nil, err
	}
	return run, nil
}
