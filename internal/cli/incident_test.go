package cli_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

// team returns a checkout whose manifest has no default for the tag of its images.
func team(t *testing.T) *clitest.Shell {
	t.Parallel()
	opts := clitest.Quick
	opts.AWS.KeepHistory = true
	sh := clitest.NewShell(t, opts)
	sh.AWS.AddService(awssim.Service{Name: "geo", Image: "example/geo:v100", Desired: 4})
	for _, name := range []string{"web", "worker"} {
		sh.AWS.AddService(awssim.Service{
			Name: name, Image: "example/shop:v100", Earlier: []string{"example/shop:v99"},
			Exec: true, Autoscaling: awssim.Capacity{Min: 2, Max: 8},
		})
	}
	sh.File("slipway.yaml", `
aws: {cluster: prod}
services:
  geo: {image: "example/geo:${tag}"}
  web: {image: "example/shop:${tag}"}
  worker: {image: "example/shop:${tag}"}
`)
	return sh
}

// otherMachine returns a shell with the same checkout and cloud, and an empty state folder.
func otherMachine(t *testing.T, sh *clitest.Shell) *clitest.Shell {
	other := *sh
	other.Dir, other.StateDir = t.TempDir(), t.TempDir()
	other.Env = append(slices.Clip(sh.Env), "SLIPWAY_STATE_DIR="+other.StateDir)
	other.File("slipway.yaml", sh.Read("slipway.yaml"))
	return &other
}

// TestAnIncidentFromAnotherMachine is the story of docs/on-call.md. With -v it logs that page's output.
func TestAnIncidentFromAnotherMachine(t *testing.T) {
	ci := team(t)
	onCall := otherMachine(t, ci)
	run := func(args ...string) clitest.Result {
		result := onCall.Run(args...)
		t.Log(result)
		return result
	}
	ci.File("ci.yaml", strings.Replace(ci.Read("slipway.yaml"), "prod", "prod, role_arn: 'arn:aws:iam::123456789012:role/ci'", 1))
	release := func(tag string) clitest.Result {
		return ci.Run("deploy", "geo", "-f", "ci.yaml", "--var", "tag="+tag, "-m", "cache lookups in redis", "--yes")
	}
	geo := func() awssim.ServiceState { return ci.AWS.Service("prod", "geo") }
	good, allWell := geo().Serving, time.Now().Add(-10*time.Minute).UTC().Format(time.RFC3339)

	release("v101").Want(0)
	bad := geo().Serving
	ci.AWS.SetFate("geo:v101", awssim.Fate{Kind: awssim.DiesLater, After: time.Second, Logs: []string{"FATAL: cannot reach redis"}})
	ci.AWS.CrashTasks("prod", "geo", 1)
	// The first task was killed from outside, and a later one's last lines take a moment to count as complete.
	clitest.Eventually(t, "tasks to keep dying", func() bool {
		failures := ci.AWS.History("prod", "geo").Failures
		return len(failures) >= 3 && time.Since(failures[1].At) > 4*time.Second
	})

	status := run("status", "--check").Want(1, "service/geo: Container geo exited with code 1", "FATAL: cannot reach redis")
	wantLine(t, status, "service/geo", "failing", bad, "geo:v101")
	wantLine(t, status, "service/web", "healthy", "shop:v100")
	history := run("deployments", "geo").Want(0, "example/geo:v100 -> example/geo:v101")
	wantLine(t, history, "registered by ci/slipway", `"cache lookups in redis"`)

	run("lock", "-m", "geo is down", "--for", "2h", "--yes").Want(0)
	if reason := ci.AWS.Tags("cluster/prod")["slipway:lock"]; reason != "geo is down" {
		t.Fatalf("the cluster's lock is %q", reason)
	}
	run("rollback", "geo", "web", "--before", allWell, "--yes").Want(0, "unchanged")
	if now := geo(); now.Serving != good || !now.Steady || now.Running[good] != 4 {
		t.Fatalf("geo serves %s with %v", now.Serving, now.Running)
	}
	if touched := ci.AWS.Service("prod", "web").StartedBy(awssim.ByClient); len(touched) > 0 {
		t.Errorf("web was deployed: %+v", touched)
	}
	if status = run("status", "--check").Want(0); strings.Count(status.Out, "geo is down") != 1 {
		t.Errorf("want the cluster's lock once in %s", status)
	}

	before := writes(ci)
	t.Log(release("v102").Want(2, "locked by", "geo is down", "until"))
	if n := writes(ci) - before; n > 0 {
		t.Errorf("the refused deploy sent %d writes", n)
	}

	run("unlock", "--yes").Want(0)
	if tags := ci.AWS.Tags("cluster/prod"); len(tags) > 0 {
		t.Errorf("the cluster still has %v", tags)
	}
	release("v102").Want(0)
	if image := ci.AWS.Revision(geo().Serving).Containers[0].Image; image != "example/geo:v102" {
		t.Errorf("geo runs %s", image)
	}
}

// wantLine fails the test unless one line of the output has all the words.
func wantLine(t *testing.T, r clitest.Result, words ...string) {
	t.Helper()
	for line := range strings.Lines(r.Out) {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			return
		}
	}
	t.Errorf("want a line with %q from %s", words, r)
}
