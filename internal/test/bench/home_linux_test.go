package bench

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

// BenchmarkHome opens the built command on a terminal of 200 by 60, and leaves it open.
func BenchmarkHome(b *testing.B) {
	// Loading ends once every row has been polled, since the first reply of each batch is decoded in full.
	const loading, measured = 50 * time.Second, 30 * time.Second
	for b.Loop() {
		sh := clitest.NewShell(b, sandbox.Options{AWS: awssim.Options{Latency: homeLatency, CountersOnly: true}})
		homeFleet(sh.AWS)
		server := httptest.NewServer(withFullEventLogs(sh.Sandbox))
		b.Cleanup(server.Close)
		sh.Env = append(append(sh.Env, sandbox.Environment(server.URL)...), "TERM=xterm-256color")
		command, start := sh.Command("watch", "--cluster", "prod"), time.Now()
		terminal, err := pty.StartWithSize(command, &pty.Winsize{Cols: 200, Rows: 60})
		if err != nil {
			b.Fatal(err)
		}
		screen := newEmulator(b, 200, 60, terminal)
		go func() { _, _ = io.Copy(screen, terminal) }()
		b.ReportMetric(screen.await(b, start, "2/2").Seconds(), "s-to-names")
		b.ReportMetric(screen.await(b, start, "healthy", ":v1").Seconds(), "s-to-view")

		time.Sleep(time.Until(start.Add(loading)))
		load := func() float64 {
			before := processorTime(command.Process.Pid)
			time.Sleep(measured)
			return 100 * float64(processorTime(command.Process.Pid)-before) / float64(measured)
		}
		b.ReportMetric(processorTime(command.Process.Pid).Seconds(), "cpu-s-to-load")
		b.ReportMetric(load(), "%cpu-at-rest")
		sh.AWS.DeployImage("prod", homeName(1), "example/app:v2")
		sh.AWS.DeployImage("prod", homeName(2), "example/app:crash")
		b.ReportMetric(load(), "%cpu-rolling")
		_ = command.Process.Kill()
		_ = command.Wait()
		_ = terminal.Close()
	}
}

// processorTime sums that of a process's threads.
func processorTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var running time.Duration
		stat, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(stat), &running)
		total += running
	}
	return total
}

// withFullEventLogs gives each service the hundred events that one has after a few weeks.
func withFullEventLogs(next http.Handler) http.Handler {
	var old strings.Builder
	for i := range 100 {
		fmt.Fprintf(&old, `{"id":"%036d","createdAt":%d.123,"message":"(service svc) registered 1 targets in (target-group `+
			`arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/svc/73e2d6bc24d8a067)"},`, i, 1_700_000_000+i)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, req)
		maps.Copy(w.Header(), reply.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(reply.Code)
		_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), []byte(`"events":[{`), []byte(`"events":[`+old.String()+`{`)))
	})
}
