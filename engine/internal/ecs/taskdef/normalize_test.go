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
