package docs

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/demo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

var completeManifest = regexp.MustCompile(`^(#.*\n)*version: 1\b`)

func TestManifestsDeploy(t *testing.T) {
	found := 0
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			if b.language == "yaml" && completeManifest.MatchString(b.text) {
				found++
				t.Run(b.name, func(t *testing.T) {
					enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) { deploy(t, rig, b.text) })
				})
			}
		}
	}
	if found == 0 {
		t.Error("found no manifest to deploy")
	}
}

// deploy runs a manifest against the demo's shop, to which it adds the manual's usual service, web.
func deploy(t *testing.T, rig *enginetest.Rig, yaml string) {
	demo.Scenario{}.Stage(rig.Sandbox)
	rig.AWS.AddService(awssim.Service{Name: "web"})
	if err := os.CopyFS(rig.Config.Dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	rig.File("slipway.yaml", yaml)
	rig.Config.LookupEnv = func(string) (string, bool) { return "example", true }
	manifest, err := rig.Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	run := rig.Run(engine.Request{Approve: manifest.Steps()})
	if problems := run.Finished().Problems; len(problems) > 0 && !slices.ContainsFunc(problems, func(p string) bool { return !lacking.MatchString(p) }) {
		t.Skipf("it loads, but the shop lacks what it names:\n%s", strings.Join(problems, "\n"))
	}
	run.WantExit(event.ExitOK)
}

var lacking = regexp.MustCompile(`there is no (service|cluster) |does not exist`)
