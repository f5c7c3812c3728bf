package taskdef

import (
	"testing"

	"github.com/slipway/slipway/internal/spec"
)

func TestAnImageFlagDoesNotMoveTheEnvironment(t *testing.T) {
	proxy := spec.Image{Container: "proxy", Image: "proxy:2", FromFlag: true}
	for _, c := range []struct {
		step   string
		images []spec.Image
	}{
		{"app", []spec.Image{proxy}},
		{"shop", []spec.Image{{Image: "app:2"}, proxy}},
		{"shop", []spec.Image{{Container: "app", Image: "app:2", FromFlag: true}}},
	} {
		got, err := Build(spec.Definition{
			Request:     []byte(`{"containerDefinitions": [{"name": "app", "image": "app:1"}, {"name": "proxy", "image": "proxy:1"}]}`),
			Images:      c.images,
			Environment: map[string]string{"A": "b"},
		}, nil, c.step, "111122223333")
		if err != nil {
			t.Fatal(err)
		}
		if len(got.Container("app").Environment) != 1 || len(got.Container("proxy").Environment) != 0 {
			t.Errorf("with %v the environment went to the wrong container", c.images)
		}
	}
}
