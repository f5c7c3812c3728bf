package ecs_test

import (
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// TestTheCauseAndTheVerdictComePromptly runs in simulated time, with things happening at every point
// between two polls.
func TestTheCauseAndTheVerdictComePromptly(t *testing.T) {
	var worstCause, worstVerdict time.Duration
	for _, tag := range []string{"v2", "crash", "missing"} {
		for offset := time.Duration(0); offset < time.Second; offset += 50 * time.Millisecond {
			timing := awssim.Timing{Rollout: 3*time.Second + offset, Failure: time.Second + offset}
			scene(t, one(awssim.Service{Desired: 3, Timing: timing}), func(_ *testing.T, r rig) {
				r.image(tag)
				cause, verdict := latencies(r.Deploy(), r.truth().Last())
				worstCause, worstVerdict = max(worstCause, cause), max(worstVerdict, verdict)
			})
		}
	}
	t.Logf("at worst, the cause came %s after the first stopped task, and the verdict %s after ECS settled", worstCause, worstVerdict)
	if worstCause > 2*time.Second || worstVerdict > 1500*time.Millisecond {
		t.Error("want at most 2s and 1.5s")
	}
}

// BenchmarkLatency reports, in real time, how long after the first stopped task its cause is shown,
// and how long after ECS has settled the verdict is. Each round fails at another point between polls.
func BenchmarkLatency(b *testing.B) {
	var worstCause, worstVerdict time.Duration
	for round := 0; b.Loop(); round++ {
		offset := time.Duration(round*170%1000) * time.Millisecond
		r := enginetest.New(b, sandbox.Options{})
		r.AWS.AddService(awssim.Service{Name: "web", Desired: 3, Timing: awssim.Timing{Failure: time.Second + offset, Rollback: time.Second}})
		r.Manifest(`services: {web: {image: 'example/web:crash'}}`)
		cause, verdict := latencies(r.Deploy().WantExit(event.ExitRolledBack), r.AWS.Service("prod", "web").Last())
		worstCause, worstVerdict = max(worstCause, cause), max(worstVerdict, verdict)
	}
	b.ReportMetric(worstCause.Seconds(), "s-to-cause")
	b.ReportMetric(worstVerdict.Seconds(), "s-to-verdict")
}

func latencies(out *enginetest.Session, truth awssim.Deployment) (cause, verdict time.Duration) {
	if !truth.FirstFailure.IsZero() {
		cause = enginetest.All[*event.Cause](out, web)[0].Time.Sub(truth.FirstFailure)
	}
	return cause, enginetest.Last[*event.StepFinished](out, web).Time.Sub(truth.Ended)
}
