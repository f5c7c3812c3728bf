//go:build unix

package ui_test

import (
	"bytes"
	"context"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui"
)

// A sentinel is a terminal that answers nothing, and tells when the first step is on it.
type sentinel struct {
	once  sync.Once
	drawn chan struct{}
}

func (s *sentinel) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("service/s000")) {
		s.once.Do(func() { close(s.drawn) })
	}
	return len(p), nil
}

// onScreen opens a 120×40 console on 500 steps, and returns after its first frame.
func onScreen() (run *script, end func()) {
	run, out, done := newScript(), &sentinel{drawn: make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(done)
		_, _ = ui.Show(context.Background(), run, ui.Options{
			Format: ui.Console, Out: out, Environ: []string{"TERM=xterm-256color", "LANG=C.UTF-8", "CLICOLOR_FORCE=1", "COLUMNS=120", "LINES=40"},
		})
	}()
	run.send(started(event.VerbDeploy, services(500)...), &event.RunConfirmed{})
	<-out.drawn
	return run, func() {
		run.finish(0)
		<-done
	}
}

func BenchmarkFirstFrame(b *testing.B) {
	for b.Loop() {
		_, end := onScreen()
		b.StopTimer()
		end()
		b.StartTimer()
	}
}

// BenchmarkIdle reports the share of a core that the console takes while no event arrives: once the
// run has settled, and while 500 rollouts keep their spinners and timers moving.
func BenchmarkIdle(b *testing.B) {
	for _, state := range []string{"settled", "rolling"} {
		b.Run(state, func(b *testing.B) {
			run, end := onScreen()
			defer end()
			for _, step := range services(500) {
				run.send(&event.StepStarted{Header: of(step)}, phase(step, event.PhaseRollingOut, ""), &event.Rollout{Header: of(step), Desired: 2, From: "s:1", To: "s:2"})
				if state == "settled" {
					run.send(finished(step, event.Succeeded, "s:2", ""), &event.RunSettled{})
				}
			}
			time.Sleep(time.Second)
			before := cpuTime(b)
			for b.Loop() {
				time.Sleep(3 * time.Second)
			}
			b.ReportMetric(100*float64(cpuTime(b)-before)/float64(b.Elapsed()), "%core")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
