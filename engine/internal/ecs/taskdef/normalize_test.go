package taskdef

import (
	"encoding/hex"
	"testing"

	"github.com/slipway/slipway/internal/spec"
)

func built(t *testing.T, top, container string) *Definition {
	t.Helper()
	request := `{` + top + `"containerDefinitions": [{` + container + `"name": "a", "image": "a:1"}]}`
	d, err := Build(spec.Definition{Request: []byte(request)}, nil, "a", "111122223333")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// A task's client token derives from the content, and jobs of two releases must agree on it.
func TestContentIsStableAcrossReleases(t *testing.T) {
	content := built(t, `"cpu": "1 vCPU", "networkMode": "awsvpc", "volumes": [{"name": "v", "efsVolumeConfiguration": {"fileSystemId": "fs-1"}}],`,
		`"portMappings": [{"containerPort": 80}, {"containerPort": 443}], "environment": [{"name": "A", "value": "b"}],
		"firelensConfiguration": {"type": "fluentbit"}, "ulimits": [{"name": "nofile", "softLimit": 1, "hardLimit": 2}],`).Content()
	if got := hex.EncodeToString(content[:]); got != "f5d9c6fc899761e1226a1d4df23ee2775801e432d511589347df626b69d0ec87" {
		t.Errorf("the content is %s", got)
	}
}

func TestDocumentedDefaultsAndOrderAreNoChange(t *testing.T) {
	efs := func(more string) string {
		return `"volumes": [{"name": "v", "efsVolumeConfiguration": {` + more + `"fileSystemId": "fs-1"}}],`
	}
	for _, pair := range [][2]*Definition{
		{built(t, efs(``), ``), built(t, efs(`"transitEncryption": "DISABLED", "authorizationConfig": {"iam": "DISABLED"},`), ``)},
		{built(t, ``, ``), built(t, `"trustedExecutionConfiguration": {"isolationMode": "SHARED"},`, `"linuxParameters": {"swappiness": 60},`)},
		{
			built(t, ``, `"linuxParameters": {"capabilities": {"add": ["A", "B"]}, "devices": [{"hostPath": "/d"}]},`),
			built(t, ``, `"linuxParameters": {"capabilities": {"add": ["B", "A"]}, "devices": [{"hostPath": "/d", "permissions": ["write", "read", "mknod"]}]},`),
		},
		{
			built(t, ``, `"ulimits": [{"name": "core"}, {"name": "nofile"}], "dependsOn": [{"containerName": "b"}, {"containerName": "c"}],`),
			built(t, ``, `"ulimits": [{"name": "nofile"}, {"name": "core"}], "dependsOn": [{"containerName": "c"}, {"containerName": "b"}],`),
		},
	} {
		if changes := Diff(pair[0], pair[1]); !pair[1].MetBy(pair[0]) {
			t.Errorf("%d changes, the first at %s", len(changes), changes[0].Path)
		}
	}
}

func TestWhatResemblesADefaultIsAChange(t *testing.T) {
	const router = `"firelensConfiguration": {"type": "fluentbit"},`
	for i, pair := range [][2]*Definition{
		{built(t, ``, ``), built(t, ``, `"user": "0",`)},
		{built(t, ``, router), built(t, ``, router+`"user": "0:1337",`)},
		{built(t, `"volumes": [{"name": "v"}],`, ``), built(t, `"volumes": [{"name": "v", "dockerVolumeConfiguration": {"driver": "local"}}],`, ``)},
		{built(t, ``, `"dnsServers": ["a", "b"],`), built(t, ``, `"dnsServers": ["b", "a"],`)},
		{built(t, ``, ``), built(t, ``, `"linuxParameters": {"swappiness": 0},`)},
		{
			built(t, ``, `"systemControls": [{"namespace": "n", "value": "1"}, {"namespace": "n", "value": "2"}],`),
			built(t, ``, `"systemControls": [{"namespace": "n", "value": "2"}, {"namespace": "n", "value": "1"}],`),
		},
	} {
		if pair[1].MetBy(pair[0]) {
			t.Errorf("pair %d is taken as equal", i)
		}
	}
}
