package demo_test

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/demo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestHomeStaysLivelyAndDoesNotGrow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clouds := sandbox.New(demo.Options)
		demo.Home.Stage(clouds)
		const turn = 71 * time.Second
		// leaveOpen makes a call each turn, and returns the size of the heap afterwards.
		leaveOpen := func(length time.Duration) int64 {
			for range length / turn {
				req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"cluster": "prod", "services": ["geo", "search"]}`))
				req.Header.Set("X-Amz-Target", "AmazonEC2ContainerServiceV20141113.DescribeServices")
				req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=sandbox/20000101/us-east-1/ecs/aws4_request")
				clouds.ServeHTTP(httptest.NewRecorder(), req)
				time.Sleep(turn)
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // the second empties the pools
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		if settled, later := leaveOpen(5*time.Hour), leaveOpen(3*time.Hour); later-settled > 100<<10 {
			t.Errorf("the heap grew from %d to %d bytes", settled, later)
		}
		if last := clouds.AWS.Service("prod", "search").Last(); last.Outcome != awssim.Succeeded || time.Since(last.Started) > 3*time.Minute {
			t.Errorf("the colleague's last rollout is %+v", last)
		}
		stopped := 0
		for _, task := range clouds.AWS.Tasks("prod", "geo") {
			if task.Status == "STOPPED" {
				stopped++
			}
		}
		if stopped < 20 {
			t.Errorf("only %d tasks of geo have crashed in the last hour", stopped)
		}
	})
}
