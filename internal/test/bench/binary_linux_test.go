package bench

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/test/clitest"
)

// BenchmarkFleet times the built command from start to exit, journal and all.
func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{50, 500} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				sh := clitest.NewShell(b, sandbox.Options{})
				sh.File("slipway.yaml", fleet(sh.AWS, size))
				b.StartTimer()
				deploy(b, sh, floor(size))
				wantDeployed(b, sh.AWS, size)
			}
		})
	}
}

func BenchmarkOneFamily(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		sh := clitest.NewShell(b, sandbox.Options{})
		sh.File("slipway.yaml", oneFamily(sh.AWS))
		b.StartTimer()
		deploy(b, sh, 10*registration)
	}
}

func BenchmarkVersion(b *testing.B) {
	sh := clitest.NewShell(b, sandbox.Options{})
	b.Run("exec", func(b *testing.B) {
		for b.Loop() {
			sh.Run("--version").Want(0)
		}
	})
}

func deploy(b *testing.B, sh *clitest.Shell, floor time.Duration) {
	start := time.Now()
	process := sh.Start("deploy", "--yes")
	peak := make(chan float64)
	go func() { peak <- peakMemory(process.Process.Pid) }()
	process.Wait().Want(0)
	b.ReportMetric(float64(time.Since(start))/float64(floor), "x-floor")
	b.ReportMetric(<-peak, "peak-MiB")
	b.ReportMetric(float64(sh.AWS.Counts().Throttles), "throttled")
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory samples a process until it ends. Its rusage would not do: that starts from the size
// of the parent, which holds the sandbox.
func peakMemory(pid int) (mebibytes float64) {
	for ; ; time.Sleep(50 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		match := highWaterMark.FindSubmatch(status)
		if match == nil {
			return mebibytes
		}
		kibibytes, _ := strconv.ParseFloat(string(match[1]), 64)
		mebibytes = kibibytes / 1024
	}
}
