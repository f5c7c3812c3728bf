package definitions

import (
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestASecondDeployIsUnchanged(t *testing.T) {
	app := func(more string) string { return container("web", "example/web:v2", more) }
	helpers := container("a", "example/a:v1", "") + "," + container("b", "example/b:v1", "") + "," + container("c", "example/c:v1", "")
	for title, file := range map[string]string{
		"a FireLens router": definition("", app(`"logConfiguration": {"logDriver": "awsfirelens"},`),
			container("router", "example/fluent-bit:2", `"firelensConfiguration": {"type": "fluentbit"},`)),
		"ports":        definition("", app(`"portMappings": [{"containerPort": 80}, {"containerPort": 443}, {"containerPort": 53, "protocol": "udp"}, {"containerPort": 53}, {"containerPort": 8080}],`)),
		"volumesFrom":  definition("", app(`"volumesFrom": [{"sourceContainer": "a"}, {"sourceContainer": "b", "readOnly": false}, {"sourceContainer": "c", "readOnly": true}],`), helpers),
		"links":        definition("", app(`"links": ["a", "b:other", "c"],`), helpers),
		"capabilities": definition("", app(`"linuxParameters": {"capabilities": {"add": ["SYS_PTRACE"]}},`)),
		"volumes": definition(`"volumes": [{"name": "scratch"}, {"name": "cache", "dockerVolumeConfiguration": {"scope": "shared"}},
			{"name": "files", "efsVolumeConfiguration": {"fileSystemId": "fs-1"}}],`, app("")),
		"a proxy": definition(`"taskRoleArn": "app", "proxyConfiguration": {"containerName": "a",
			"properties": [{"name": "AppPorts", "value": "80"}, {"name": "IgnoredUID", "value": "1337"}, {"name": "ProxyEgressPort", "value": "15001"}]},`, app(""), helpers),
		"checks and restarts": definition("", app(`"healthCheck": {"command": ["CMD", "true"]}, "restartPolicy": {"enabled": true},`)),
	} {
		t.Run(title, func(t *testing.T) {
			withWeb(t, awssim.Service{}, func(t *testing.T, rig *enginetest.Rig) {
				rig.File("web.json", file)
				rig.Manifest("services: {web: {task_definition: web.json, needs: [migrate]}}\ntasks: {migrate: {service: web, command: [migrate]}}")
				rig.Deploy().Want(web, event.Succeeded)
				time.Sleep(48 * time.Hour) // ECS forgets the task and its token
				again := rig.Deploy()
				again.Want(web, event.Unchanged)
				again.Want("task/migrate", event.Unchanged)
				if revisions, runs := len(rig.AWS.Revisions("web")), len(rig.AWS.OneOffs()); revisions != 2 || runs != 1 {
					t.Errorf("%d revisions and %d migrations, want 2 and 1", revisions, runs)
				}
			})
		})
	}
}
