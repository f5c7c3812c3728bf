package simulation

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/wire"
	"github.com/slipway/slipway/ui"
)

// play runs slipway until one of its processes lives to its end.
func (w *world) play() {
	w.releaseOutsiders()
	req := w.req
	for crashes := pick(w, 0, 0, 1, 1, 2); ; crashes-- {
		p := w.runProcess(req, crashes > 0)
		if !p.dead.Load() {
			break
		}
		time.Sleep(lag + pick(w, time.Second, time.Second, 10*time.Second, 10*time.Minute))
		if req = w.req; w.chance(60) {
			req.Resume = p.id
			w.saw("resume after a crash")
		} else {
			w.saw("deploy after a crash")
			w.mu.Lock()
			for _, s := range w.steps {
				s.attempts++
			}
			w.mu.Unlock()
		}
	}
	w.outsiders.Wait()
	time.Sleep(time.Minute)
}

// A process is one run of slipway, which may be killed.
type process struct {
	*world
	*engine.Run
	id      string
	resumed bool
	started time.Time
	next    http.RoundTripper
	shown   chan event.Event

	// The process dies when countdown reaches 0: it falls at each request and at each reply.
	countdown atomic.Int64
	dead      atomic.Bool
	die       func()
	// These belong to the goroutine that reads the events.
	verdicts map[string]event.Verdict
	planned  map[string]event.Planned
}

func (w *world) runProcess(req engine.Request, doomed bool) *process {
	w.note("process: %+v", req)
	p := &process{
		world: w, resumed: req.Resume != "", id: req.Resume, started: time.Now(), next: wire.Transport(w.Sandbox),
		shown: make(chan event.Event), verdicts: map[string]event.Verdict{}, planned: map[string]event.Planned{},
	}
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	stateDir, survivor, powerCut := w.Engine.StateDir, w.t.TempDir(), w.chance(50)
	p.die = sync.OnceFunc(func() {
		p.dead.Store(true)
		w.note("killed")
		w.copyJournals(stateDir, survivor, powerCut)
		kill()
	})
	if doomed {
		p.countdown.Store(1 + w.dice.Int64N(int64(25*len(w.steps))))
	}
	opts := w.Engine
	opts.Transport, opts.Debug = p, slog.New(slog.NewTextHandler(output{w}, &slog.HandlerOptions{Level: slog.LevelDebug}))
	req.Load = w.Load
	var err error
	if p.Run, err = engine.New(opts).Start(ctx, req); err != nil {
		w.t.Errorf("the run did not start: %v", err)
		return p
	}
	var helpers sync.WaitGroup
	helpers.Go(func() {
		_, _ = ui.Show(w.t.Context(), p, ui.Options{Format: ui.Plain, Out: output{w}, Err: output{w}, Summary: output{w}, Environ: []string{}})
	})
	settled := make(chan struct{}, 1)
	if dice := rand.New(rand.NewPCG(w.seed, w.dice.Uint64())); req.Interactive {
		helpers.Go(func() { p.operate(ctx, dice, settled) })
	}
	hung := time.AfterFunc(3*time.Hour, func() { w.t.Error("the run hangs"); kill() })
	defer hung.Stop()
	for e := range p.Run.Events() {
		p.id = e.Head().Run
		if !p.dead.Load() {
			w.noteEvent(e)
			p.judge(e)
		}
		switch e := e.(type) {
		case *event.ConfirmationNeeded:
			_ = p.Do(ctx, event.Confirm{Step: e.Step})
			continue
		case *event.RunSettled:
			select {
			case settled <- struct{}{}:
			default:
			}
		}
		p.shown <- e
	}
	close(p.shown)
	kill()
	helpers.Wait()
	if p.dead.Load() {
		w.Engine.StateDir = survivor
	}
	return p
}

// Events lets a front end show what the judge has seen.
func (p *process) Events() <-chan event.Event { return p.shown }

var errDead = errors.New("the process is dead")

func (p *process) RoundTrip(req *http.Request) (*http.Response, error) {
	if !p.lives() {
		return nil, errDead
	}
	resp, err := p.next.RoundTrip(req)
	if !p.lives() {
		if err == nil {
			_ = resp.Body.Close()
		}
		return nil, errDead
	}
	return resp, err
}

func (p *process) lives() bool {
	if p.countdown.Add(-1) == 0 {
		p.die()
	}
	return !p.dead.Load()
}

// copyJournals keeps what a dying process leaves on disk. A power cut keeps only what was synced,
// which is all up to the last intent, and half of the next line.
func (w *world) copyJournals(from, to string, powerCut bool) {
	paths, _ := filepath.Glob(filepath.Join(from, "runs", "*.jsonl"))
	_ = os.Mkdir(filepath.Join(to, "runs"), 0o700)
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		if powerCut {
			synced := max(0, bytes.LastIndex(content, []byte(`{"type":"intent"`)))
			synced += bytes.IndexByte(content[synced:], '\n')
			content = content[:min(len(content), synced+20)]
		}
		if err := os.WriteFile(filepath.Join(to, "runs", filepath.Base(path)), content, 0o600); err != nil {
			w.t.Error(err)
		}
	}
}

// operate presses keys at random, and leaves once all has settled.
func (p *process) operate(ctx context.Context, dice *rand.Rand, settled chan struct{}) {
	for range dice.IntN(8) {
		time.Sleep(time.Duration(dice.Int64N(int64(8 * time.Second))))
		s := p.steps[dice.IntN(len(p.steps))]
		switch dice.IntN(9) {
		case 0, 1:
			p.press(ctx, event.Abort{Step: s.id()}, func(each *step) { each.abortAsked = each.abortAsked || each == s })
		case 2:
			if dice.IntN(3) == 0 {
				p.press(ctx, event.Abort{}, func(each *step) { each.abortAsked = true })
			}
		case 3, 4:
			p.press(ctx, event.Retry{Step: []string{s.id(), ""}[dice.IntN(2)]}, func(each *step) { each.attempts++ })
		case 5:
			p.press(ctx, event.RollBack{Step: s.id()}, func(each *step) { each.rollbackAsked = each.rollbackAsked || each == s })
		case 6:
			p.press(ctx, event.Pause{Paused: true}, func(*step) {})
		default:
			for _, query := range []event.Query{event.TasksQuery{Step: s.id()}, event.LogsQuery{Step: s.id()}, event.RulesQuery{Step: s.id()}} {
				answer, err := p.Ask(ctx, query)
				p.note("asked %T: %v %v", query, answer, err)
			}
		}
	}
	for ctx.Err() == nil {
		_ = p.Do(ctx, event.Pause{})
		// Nothing is left to abort exactly when the run has settled.
		if _, err := p.Ask(ctx, event.ConsequenceQuery{Command: event.Abort{}}); err != nil && p.Do(ctx, event.Pause{}) == nil {
			if _, err := p.Ask(ctx, event.ConsequenceQuery{Command: event.Abort{}}); err != nil {
				_ = p.Do(ctx, event.Detach{})
				return
			}
		}
		select {
		case <-settled:
		case <-ctx.Done():
		case <-time.After(20 * time.Second):
		}
	}
}

// press tells the judge first, since the command's events may come before Do returns.
func (p *process) press(ctx context.Context, command event.Command, allow func(*step)) {
	p.mu.Lock()
	for _, s := range p.steps {
		allow(s)
	}
	p.mu.Unlock()
	p.note("operator: %#v", command)
	if err := p.Do(ctx, command); err != nil {
		p.note("refused: %v", err)
	}
}

// output collects everything that is printed or logged.
type output struct{ *world }

func (o output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.outputs.Write(text)
}
