package definitions

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestAContainerLeftOnTheOldImageIsNamed(t *testing.T) {
	for title, c := range map[string]struct {
		schema, image string
		warned        bool
	}{
		"on the same image":          {"example/app:v1", "example/app:v2", true},
		"though web was named":       {"example/app:v1", "{web: example/app:v2}", true},
		"as the repository changes":  {"example/app:v1", "example/shop:v2", true},
		"left by an earlier release": {"example/app:v0", "example/app:v2", true},
		"on a tag of its own":        {"example/app:tools", "{web: example/app:v2}", false},
		"kept on purpose":            {"example/app:v1", "{web: example/app:v2, schema: example/app:v1}", false},
		"on the new image already":   {"example/app:v2", "example/app:v2", false},
		"on another repository":      {"example/schema:v1", "example/app:v2", false},
	} {
		t.Run(title, func(t *testing.T) {
			live := definition("", container("web", "example/app:v1", ""), container("schema", c.schema, ""))
			withWeb(t, awssim.Service{Definition: live}, func(t *testing.T, rig *enginetest.Rig) {
				rig.Manifest("services: {web: {image: " + c.image + "}}")
				out := rig.Deploy()
				out.Want(web, event.Succeeded)
				got := warnings(out)
				named := strings.Contains(got, "container schema stays on "+c.schema) && strings.Contains(got, "--image web/schema=example/")
				if named != c.warned {
					t.Errorf("warnings: %q", got)
				}
				if now := rig.AWS.Revision("web:2").Containers[1].Image; now != c.schema {
					t.Errorf("schema has moved to %s", now)
				}
			})
		})
	}
}

func TestATagIsNotAnImage(t *testing.T) {
	for _, word := range []string{"v101", "1.4.2", "9fceb02", "abcdef1", "latest", "release-42", "sha-abcdef", "Beta"} {
		withWeb(t, awssim.Service{}, func(t *testing.T, rig *enginetest.Rig) {
			rig.Manifest("services: {web: {}}")
			rig.Config.Images = []string{"web=" + word}
			wantRefusal(t, rig, "looks like a tag", "write example/web:"+word)

			rig.Config.Images = nil
			rig.Manifest("services: {web: {image: '" + word + "'}}")
			if got := warnings(rig.Plan().WantExit(event.ExitPending)); !strings.Contains(got, "write example/web:"+word) {
				t.Errorf("warnings: %q", got)
			}
		})
	}
}

func TestABareImageIsNotATag(t *testing.T) {
	for image, live := range map[string]string{"nginx": "nginx:1", "redis": "example/web:v1", "neo4j": "example/web:v1", "app-2": "app-2:v1", "v101:latest": "example/web:v1"} {
		withWeb(t, awssim.Service{Image: live}, func(t *testing.T, rig *enginetest.Rig) {
			rig.Manifest("services: {web: {}}")
			rig.Config.Images = []string{"web=" + image}
			if got := warnings(rig.Deploy()); got != "" || rig.ServingImage("web") != image {
				t.Errorf("%s is serving, want %s; warnings: %q", rig.ServingImage("web"), image, got)
			}
		})
	}
}

func TestADigestIsNotAnImage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	withWeb(t, awssim.Service{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.Manifest("services: {web: {}}")
		rig.Config.Images = []string{"web=" + digest}
		wantRefusal(t, rig, "write example/web@"+digest)
	})
}
