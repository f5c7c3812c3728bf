package engine_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// Every secret here has SEKRIT in it, which no encoder changes.
func TestARotatedSecretIsHiddenOnBothSides(t *testing.T) {
	enginetest.Run(t, sandbox.Options{}, func(t *testing.T, rig *enginetest.Rig) {
		rig.AWS.AddService(awssim.Service{Name: "web", Definition: `{"family": "web", "containerDefinitions": [{
			"name": "web", "image": "example/web:v1", "memory": 512,
			"command": ["serve", "-k", "SEKRIT-old&\\key"],
			"entryPoint": ["run", "postgres://u:SEKRIT-old-url@db/shop"],
			"environment": [{"name": "KEY", "value": "SEKRIT-old-env"}],
			"logConfiguration": {"logDriver": "splunk", "options": {"splunk-token": "SEKRIT-old-token"}}}]}`})
		rig.Config.Vars = map[string]string{"password": `SEKRIT-new&\key`, "token": "SEKRIT-new-token", "url": "postgres://u:SEKRIT-new-url@db/shop"}
		rig.Manifest(`
services:
  web:
    task_definition:
      family: web
      containerDefinitions:
        - name: web
          image: example/web:crash
          memory: 512
          command: [serve, -k, "${password}"]
          entryPoint: [run, "${url}"]
          environment: [{name: KEY, value: "${token}"}]
          logConfiguration: {logDriver: splunk, options: {splunk-token: "${token}"}}
`)
		out := rig.Deploy()
		out.Want("service/web", event.RolledBack)
		revealed, _ := json.Marshal(out.Ask(event.ValuesQuery{Step: "service/web"}))
		journal, err := os.ReadFile(filepath.Join(rig.Engine.StateDir, "runs", out.Finished().Run+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		for name, shown := range map[string]string{"events": out.String(), "revealed values": string(revealed), "journal": string(journal)} {
			for line := range strings.Lines(shown) {
				if strings.Contains(line, "SEKRIT") {
					t.Errorf("a secret is in the %s: %s", name, line)
				}
			}
			if !strings.Contains(shown, `[\"serve\",\"-k\",\"(hidden)\"]`) {
				t.Errorf("the rest of the command is not in the %s: %s", name, shown)
			}
		}
	})
}
