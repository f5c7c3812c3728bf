package definitions

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const web = "service/web"

// withWeb runs a test on a sandbox that has the service web.
func withWeb(t *testing.T, service awssim.Service, test func(*testing.T, *enginetest.Rig)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		service.Name = "web"
		rig.AWS.AddService(service)
		test(t, rig)
	})
}

// definition returns a Fargate task definition. top is more members, each followed by a comma.
func definition(top string, containers ...string) string {
	return `{` + top + `"family": "web", "networkMode": "awsvpc", "cpu": "256", "memory": "512", "executionRoleArn": "run",
"containerDefinitions": [` + strings.Join(containers, ", ") + `]}`
}

// container returns a container. more is more members, each followed by a comma.
func container(name, image, more string) string {
	return `{` + more + `"name": "` + name + `", "image": "` + image + `"}`
}

// wantRefusal deploys, and fails the test unless that is refused before any write.
func wantRefusal(t *testing.T, rig *enginetest.Rig, texts ...string) {
	t.Helper()
	var writes atomic.Int32
	rig.Intercept(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
		if enginetest.IsWrite(req) {
			writes.Add(1)
		}
		return next.RoundTrip(req)
	})
	rig.Deploy().WantRefusal(texts...)
	if n := writes.Load(); n > 0 {
		t.Errorf("%d writes before the refusal", n)
	}
}

// warnings returns the warnings of a run's plans, one a line.
func warnings(s *enginetest.Session) string {
	var all []string
	for _, planned := range enginetest.All[*event.Planned](s, "") {
		all = append(all, planned.Warnings...)
	}
	return strings.Join(all, "\n")
}
