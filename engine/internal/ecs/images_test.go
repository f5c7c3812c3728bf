package ecs_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestVerdictHasTheImagesThatServe(t *testing.T) {
	for tag, verdict := range map[string]event.Verdict{"v2": event.Succeeded, "v2-crash": event.RolledBack} {
		scene(t, plain, func(t *testing.T, r rig) {
			r.image(tag)
			out := r.Deploy()
			equal(t, "the verdict's image", out.Want(web, verdict).Images["web"], r.ServingImage("web"))
			told := enginetest.All[*event.RevisionImages](out, web)
			equal(t, "revisions told", len(told), 2)
			equal(t, "the new image", told[1].Images[told[1].Main], "example/web:"+tag)
		})
	}
}

func TestTasksAndDefinitionsHaveTheirImages(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Manifest(`
services: {web: {image: 'example/web:v2'}}
tasks: {migrate: {service: web, command: [migrate]}}
task_definitions: {job: {family: web, image: 'example/web:v3'}}`)
		out := r.Deploy()
		equal(t, "the task's image", out.Want("task/migrate", event.Succeeded).Images["web"], "example/web:v2")
		equal(t, "the definition's image", out.Want("definition/job", event.Succeeded).Images["web"], "example/web:v3")
	})
}

func TestImagesAreReadOnTheSideAndNeverWaitedFor(t *testing.T) {
	scale := engine.Request{Verb: event.VerbScale, Steps: []string{web}, Counts: map[string]int32{web: 3}}
	for _, how := range []string{"answered", "denied", "silent"} {
		scene(t, one(awssim.Service{}), func(t *testing.T, r rig) {
			r.Manifest("services: {web: {}}")
			var want string
			var reads atomic.Int32
			switch how {
			case "answered":
				want = r.ServingImage("web")
			case "denied":
				r.deny("DescribeTaskDefinition")
			}
			r.Intercept(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
				if enginetest.Action(req) == "DescribeTaskDefinition" {
					if reads.Add(1); how == "silent" {
						<-req.Context().Done()
						return nil, req.Context().Err()
					}
				}
				return next.RoundTrip(req)
			})
			equal(t, how+": the image", r.Run(scale).Want(web, event.Succeeded).Images["web"], want)
			if how != "silent" {
				equal(t, how+": reads", reads.Load(), 1)
			}
		})
	}
}

func TestImagesThatAVerdictOvertakesComeBeforeTheEnd(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Manifest("services: {web: {}}")
		r.Intercept(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
			if enginetest.Action(req) == "DescribeTaskDefinition" {
				time.Sleep(700 * time.Millisecond)
			}
			return next.RoundTrip(req)
		})
		out := r.Run(engine.Request{Verb: event.VerbWatch})
		equal(t, "the verdict's images", len(out.Want(web, event.Succeeded).Images), 0)
		equal(t, "the image", enginetest.Last[*event.RevisionImages](out, web).Images["web"], r.ServingImage("web"))
	})
}

func TestTheVerdictOfEveryWriteHasItsImages(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Engine.StateDir = t.TempDir()
		r.Intercept(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
			if enginetest.Action(req) == "DescribeTaskDefinition" {
				time.Sleep(300 * time.Millisecond)
			}
			return next.RoundTrip(req)
		})
		r.image("v1")
		idle := r.Deploy()
		for _, request := range []engine.Request{
			{Verb: event.VerbScale, Counts: map[string]int32{"web": 2}},
			{Verb: event.VerbScale, Counts: map[string]int32{"web": 3}},
			{Verb: event.VerbAbort}, {Verb: event.VerbRestart},
			{Verb: event.VerbRun, Command: []string{"true"}},
			{Verb: event.VerbRollback, Undo: idle.ID()},
		} {
			request.Steps = []string{"web"}
			end := enginetest.Last[*event.StepFinished](r.Run(request).WantExit(0), web)
			if named := end.Serving != "" || request.Verb == event.VerbRun; named && end.Images["web"] != "example/web:v1" {
				t.Errorf("%s ended %s on %s with the images %v", request.Verb, end.Verdict, end.Serving, end.Images)
			}
		}
	})
}
