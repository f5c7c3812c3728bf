package engine_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestOtherToolsFilesDeployWhatTheySay(t *testing.T) {
	const running = `{"family": "web", "networkMode": "awsvpc", "cpu": "256", "memory": "512", "requiresCompatibilities": ["FARGATE"],
		"containerDefinitions": [{"name": "app", "image": "example/app:v1", "environment": [{"name": "MODE", "value": "old"}]}]}`
	for name, c := range map[string]struct{ file, mode string }{
		"imagedefinitions.json":      {`[{"name": "app", "imageUri": "example/app:v2"}]`, "old"},
		"imageDetail.json":           {`{"ImageURI": "example/app:v2", "Version": "1.0"}`, "old"},
		"JSON text in a variable":    {`[{"name": "app", "image": "example/app:v2", "environment": ${settings}}]`, "live"},
		"networkMode in a container": {`{"name": "app", "image": "example/app:v2", "networkMode": "awsvpc", "environment": [{"name": "MODE", "value": "own"}]}`, "own"},
	} {
		t.Run(name, func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
				rig.AWS.AddService(awssim.Service{Name: "web", Definition: running})
				want := rig.ServiceConfig("web").Definition
				container := want["containerDefinitions"].([]any)[0].(map[string]any)
				container["image"] = "example/app:v2"
				container["environment"] = []any{map[string]any{"name": "MODE", "value": c.mode}}

				rig.File("task.json", c.file)
				rig.Config.Vars = map[string]string{"settings": `[{"name": "MODE", "value": "live"}]`}
				rig.Manifest("services: {web: {task_definition: task.json}}")
				rig.Deploy().Want("service/web", event.Succeeded)
				if diff := cmp.Diff(want, rig.ServiceConfig("web").Definition); diff != "" {
					t.Errorf("-want +got:\n%s", diff)
				}
			})
		})
	}
}
