package render

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// BenchmarkRunaway reports how long each refusal takes, and the worker's peak memory.
func BenchmarkRunaway(b *testing.B) {
	for _, c := range runaways {
		b.Run(c.name, func(b *testing.B) {
			peak := 0
			for b.Loop() {
				w := new(Worker)
				if err := w.start(); err != nil {
					b.Fatal(err)
				}
				pid, done := w.process.Process.Pid, make(chan error, 1)
				go func() {
					_, err := w.Run(b.Context(), job(c.language, c.text))
					done <- err
				}()
				for len(done) == 0 {
					peak = max(peak, peakKiB(pid))
					time.Sleep(time.Millisecond)
				}
				if <-done == nil {
					b.Fatal("not refused")
				}
				w.Close()
			}
			b.ReportMetric(float64(peak>>10), "peak-MiB")
		})
	}
}

// peakKiB reads a live process's peak. The one that wait reports includes its parent's.
func peakKiB(pid int) (size int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &size)
	return size
}
