package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// The sandbox's defaults.
const (
	registration = 150 * time.Millisecond
	rollout      = 10 * time.Second
	history      = 300
)

// fleet seeds services with a family each, and returns a manifest that changes them all.
func fleet(aws *awssim.Cloud, size int) string {
	var manifest strings.Builder
	manifest.WriteString("aws: {cluster: prod}\nservices:\n")
	for i := range size {
		name := fmt.Sprint("svc", i)
		aws.AddService(awssim.Service{Name: name, History: history})
		fmt.Fprintf(&manifest, "  %s: {image: example/%[1]s:v2}\n", name)
	}
	return manifest.String()
}

// floor is the least that a fleet can take: ECS allows 20 registrations at once and then one a
// second, and the last is followed by its rollout.
func floor(size int) time.Duration {
	return time.Duration(max(0, size-20))*time.Second + registration + rollout
}

// oneFamily seeds a family, and returns a manifest with ten new definitions of it.
func oneFamily(aws *awssim.Cloud) string {
	aws.AddService(awssim.Service{Name: "jobs", History: history})
	var manifest strings.Builder
	manifest.WriteString("aws: {cluster: prod}\ntask_definitions:\n")
	for i := range 10 {
		fmt.Fprintf(&manifest, "  job%d: {family: jobs, image: example/jobs:job%[1]d}\n", i)
	}
	return manifest.String()
}

func wantDeployed(t testing.TB, aws *awssim.Cloud, size int) {
	t.Helper()
	for i := range size {
		if state := aws.Service("prod", fmt.Sprint("svc", i)); state.Last().Origin != awssim.ByClient || state.Last().Outcome != awssim.Succeeded {
			t.Fatalf("svc%d: %+v", i, state.Last())
		}
	}
}
