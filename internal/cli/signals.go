package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cli/homehost"
)

// An interruption is what a signal does to a run without a console.
type interruption string

const (
	detach interruption = "detach"
	abort  interruption = "abort"
)

// How long after a signal the process exits whatever it is blocked on: a prompt while it starts, or
// an output that nobody reads. The journal holds every intent, so nothing is lost.
const (
	startGrace = time.Second
	runGrace   = 9 * time.Second
)

// A signalHandler turns signals into a detach.
type signalHandler struct {
	// starting ends on a signal that comes before there is a run.
	starting context.Context
	// interrupted ends on any signal.
	interrupted context.Context
	runs        chan *engine.Run
	hosts       chan *homehost.Host
	release     func()
}

func catchSignals(ctx context.Context, abortFirst bool) *signalHandler {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// nohup starts a process with SIGHUP ignored, and Notify would undo that.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// With SIGPIPE caught, a closed pipe fails only the write, so the run goes on to its verdict.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	starting, cancel := context.WithCancel(ctx)
	interrupted, interrupt := context.WithCancel(ctx)
	released := make(chan struct{})
	c := &signalHandler{starting: starting, interrupted: interrupted, runs: make(chan *engine.Run), hosts: make(chan *homehost.Host), release: func() {
		signal.Stop(signals)
		close(released)
		cancel()
		interrupt()
	}}
	go func() {
		var run *engine.Run
		var home *homehost.Host
		var overdue <-chan time.Time
		for {
			select {
			case <-released:
				return
			case run = <-c.runs:
			case home = <-c.hosts:
			case <-overdue:
				os.Exit(event.ExitUnknown)
			case sig := <-signals:
				if sig == os.Interrupt && home != nil && home.OwnsInterrupts() {
					continue
				}
				interrupt()
				grace := runGrace
				if run == nil && home == nil {
					grace = startGrace
					cancel()
				} else if run != nil {
					// Losing the terminal is not a request to roll back.
					_ = run.Do(ctx, event.Detach{AbortFirst: abortFirst && sig != syscall.SIGHUP})
				}
				if overdue == nil {
					overdue = time.After(grace)
				}
			}
		}
	}()
	return c
}

// direct sends later signals to the run.
func (c *signalHandler) direct(run *engine.Run) { c.runs <- run }

// yieldTo says that a home screen is open, whose shells and prompts get Ctrl+C for themselves.
func (c *signalHandler) yieldTo(home *homehost.Host) { c.hosts <- home }
