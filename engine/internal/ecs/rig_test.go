package ecs_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const web = "service/web"

type rig struct {
	*enginetest.Rig
	t *testing.T
}

// scene runs a test in simulated time, with the services given.
func scene(t *testing.T, services []awssim.Service, test func(*testing.T, rig)) {
	t.Helper()
	sceneWith(t, awssim.Options{}, services, test)
}

func sceneWith(t *testing.T, opts awssim.Options, services []awssim.Service, test func(*testing.T, rig)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{AWS: opts}, func(t *testing.T, r *enginetest.Rig) {
		r.Engine.StateDir = ""
		r.AWS.AddCluster("prod")
		for _, s := range services {
			r.AWS.AddService(s)
		}
		test(t, rig{r, t})
	})
}

// one is the service web, with these differences from the sandbox's default.
func one(s awssim.Service) []awssim.Service {
	s.Name = "web"
	return []awssim.Service{s}
}

var plain = one(awssim.Service{})

// image asks for a tag of example/web, whose words choose its fate.
func (r rig) image(tag string, more ...string) {
	r.Manifest(fmt.Sprintf("services: {web: {%s}}", strings.Join(append(more, "image: 'example/web:"+tag+"'"), ", ")))
}

func (r rig) truth() awssim.ServiceState { return r.AWS.Service("prod", "web") }

func (r rig) console(req engine.Request) *enginetest.Session {
	req.Yes, req.Interactive = true, true
	return r.Start(req)
}

func (r rig) wantWrites(n int) {
	r.t.Helper()
	if got := r.AWS.Counts(); got.Writes != n {
		r.t.Fatalf("%d writes, want %d: %v", got.Writes, n, got.ByAction)
	}
}

func (r rig) deny(actions ...string) {
	for _, action := range actions {
		r.AWS.Inject(awssim.Fault{Action: action, Effect: awssim.Deny})
	}
}

// onceAfter runs f after the next call of an action.
func (r rig) onceAfter(action string, f func()) {
	var ran atomic.Bool
	r.AWS.After(action, func(awssim.Call) {
		if !ran.Swap(true) {
			f()
		}
	})
}

var recordCalls = []string{"ListServiceDeployments", "DescribeServiceDeployments", "DescribeServiceRevisions"}

// want checks the verdict of web, and that what it says is serving is what does.
func (r rig) want(out *enginetest.Session, verdict event.Verdict, serving string, cause ...string) *event.StepFinished {
	r.t.Helper()
	got := out.Want(web, verdict)
	if got.Serving != serving || r.truth().Serving != serving {
		r.t.Fatalf("serving %q, really %q, want %q:\n%s", got.Serving, r.truth().Serving, serving, out)
	}
	if !verdict.OK() && got.Cause == "" {
		r.t.Fatalf("%s without a cause", verdict)
	}
	contains(r.t, got.Cause, cause...)
	return got
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func warnings(out *enginetest.Session, step string) string {
	return strings.Join(enginetest.Last[*event.Planned](out, step).Warnings, "\n")
}

func backoffs(out *enginetest.Session, reason event.Reason) (count int) {
	for _, b := range enginetest.All[*event.Backoff](out, "") {
		if b.Reason == reason {
			count++
		}
	}
	return count
}

// fleet seeds services s0, s1, ... and asks for a new image on each.
func (r rig) fleet(count int, like awssim.Service) {
	var manifest strings.Builder
	manifest.WriteString("services:\n")
	for i := range count {
		like.Name = fmt.Sprint("s", i)
		r.AWS.AddService(like)
		fmt.Fprintf(&manifest, "  %s: {image: 'example/%[1]s:v2'}\n", like.Name)
	}
	r.Manifest(manifest.String())
}
