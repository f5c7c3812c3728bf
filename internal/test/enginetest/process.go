package enginetest

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/engine"
)

// A Signal is a way to end a process from outside.
type Signal string

// The signals.
const (
	// Kill cuts the process off from the clouds at once, and leaves the journal as it is on disk.
	Kill Signal = "kill"
	// Terminate cancels the run's context, as SIGTERM does, so that the run detaches.
	Terminate Signal = "sigterm"
)

// Signals are all the signals.
var Signals = []Signal{Kill, Terminate}

// A Stop sends a signal at one of a process's calls. The zero value never does.
type Stop struct {
	Signal Signal
	// At is asked about each call, one at a time, until it picks one.
	At func(*http.Request) bool
	// Applied lets the cloud carry the call out first. The process does not get the reply.
	Applied bool
	// Delay, if set, leaves the call alone and sends the signal this much later.
	Delay time.Duration
}

// A Process is a session that can be sent a signal. A killed one still emits events while its
// goroutines end: they mean nothing.
type Process struct {
	*Session

	rig      *Rig
	stateDir string
	cancel   context.CancelFunc
	killed   atomic.Bool

	mu        sync.Mutex
	stop      Stop
	delayed   *time.Timer
	signalled bool
	// leftBehind is a copy of the state folder as it was at the kill.
	leftBehind string
}

var errKilled = errors.New("the process was killed")

// Spawn starts a run, with its plan accepted, as a process. Call Wait before the rig's next run.
func (r *Rig) Spawn(req engine.Request, stop Stop) *Process {
	ctx, cancel := context.WithCancel(r.t.Context())
	p := &Process{rig: r, stateDir: r.Engine.StateDir, cancel: cancel, stop: stop}
	opts := r.Engine
	opts.Transport = intercepted{p.intercept, opts.Transport}
	req.Yes = true
	if req.Load == nil {
		req.Load = r.Load
	}
	run, err := engine.New(opts).Start(ctx, req)
	p.Session = newSession(r.t, run, err)
	return p
}

// Signal sends a signal, unless one has been sent. Any goroutine may call it.
func (p *Process) Signal(signal Signal) *Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.signalled {
		return p
	}
	p.signalled = true
	if signal == Kill {
		p.killed.Store(true)
		p.leftBehind = p.rig.t.TempDir()
		if err := copyJournals(p.stateDir, p.leftBehind); err != nil {
			p.rig.t.Error(err)
		}
	}
	p.cancel()
	return p
}

// Wait blocks until the process has ended. After a kill, the rig's later runs get the journals as
// they were at that moment.
func (p *Process) Wait() *Process {
	p.rig.t.Helper()
	p.Session.Wait()
	p.cancel()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.delayed != nil {
		p.delayed.Stop()
	}
	if p.leftBehind != "" {
		p.rig.Engine.StateDir = p.leftBehind
	}
	return p
}

// Signalled reports whether the process has been sent a signal.
func (p *Process) Signalled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.signalled
}

// Resumable reports whether a process that has ended left its run unfinished.
func (p *Process) Resumable() bool { return p.killed.Load() || p.Finished().Resume != "" }

func (p *Process) intercept(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	stop, stopsHere := p.stopAt(req)
	if stopsHere && !stop.Applied {
		p.interrupt(req.Context(), stop.Signal)
	}
	if p.killed.Load() {
		return nil, errKilled
	}
	resp, err := next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if stopsHere && stop.Applied {
		p.interrupt(req.Context(), stop.Signal)
	}
	if err = req.Context().Err(); p.killed.Load() {
		err = errKilled
	}
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// stopAt returns the stop if this call is to be interrupted. It starts the timer of a delayed one.
func (p *Process) stopAt(req *http.Request) (Stop, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	stop := p.stop
	if stop.At == nil || !stop.At(req) {
		return Stop{}, false
	}
	p.stop = Stop{}
	if stop.Delay > 0 {
		p.delayed = time.AfterFunc(stop.Delay, func() { p.Signal(stop.Signal) })
		return Stop{}, false
	}
	return stop, true
}

// interrupt sends the signal, and holds a call until the run has had time to cancel it.
func (p *Process) interrupt(call context.Context, signal Signal) {
	p.Signal(signal)
	select {
	case <-call.Done():
	case <-time.After(time.Second):
	}
}

// copyJournals leaves out the locks, which die with their process.
func copyJournals(from, to string) error {
	paths, err := filepath.Glob(filepath.Join(from, "runs", "*.jsonl"))
	if err = errors.Join(err, os.Mkdir(filepath.Join(to, "runs"), 0o700)); err != nil {
		return err
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, "runs", filepath.Base(path)), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
