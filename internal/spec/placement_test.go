package spec

import (
	"slices"
	"testing"
)

func TestPlace(t *testing.T) {
	three := []Container{{Name: "app", Image: "host:5000/shop:1"}, {Name: "worker", Image: "host:5000/shop@sha256:0a"}, {Name: "proxy", Image: "envoy"}}
	for title, c := range map[string]struct {
		containers  []Container
		step        string
		images      []Image
		want        []int
		environment int
	}{
		"the only one":                  {three[2:], "web", []Image{{Image: "nginx:2"}}, []int{0}, 0},
		"the one named":                 {three, "web", []Image{{Container: "worker", Image: "envoy:2"}}, []int{1}, 1},
		"a name that none has":          {three, "web", []Image{{Container: "db", Image: "envoy:2"}}, []int{NoContainer}, NoContainer},
		"repository before step":        {three, "app", []Image{{Image: "envoy:2"}}, []int{2}, 2},
		"the step breaks a tie":         {three, "worker", []Image{{Image: "host:5000/shop:2"}}, []int{1}, 1},
		"a tie that the step is not in": {three, "proxy", []Image{{Image: "host:5000/shop:2"}}, []int{SeveralContainers}, 2},
		"a new repository":              {three, "app", []Image{{Image: "host:5000/store"}}, []int{0}, 0},
		"nothing to go by":              {three, "web", []Image{{Image: "nginx:2"}}, []int{NoContainer}, NoContainer},
		"a flag follows the manifest":   {three, "web", []Image{{Container: "app", Image: "new:1"}, {Image: "new:2", FromFlag: true}}, []int{0, 0}, 0},
		"a flag for a sidecar":          {three, "app", []Image{{Image: "envoy:2", FromFlag: true}}, []int{2}, 0},
		"only a flag to go by":          {three, "web", []Image{{Image: "envoy:2", FromFlag: true}}, []int{2}, 2},
		"two images":                    {three, "web", []Image{{Container: "app", Image: "a"}, {Container: "proxy", Image: "b"}}, []int{0, 2}, NoContainer},
	} {
		if got := (Definition{Images: c.images}).Place(c.containers, c.step); !slices.Equal(got.Images, c.want) || got.Environment != c.environment {
			t.Errorf("%s: got %+v, want images in %v and the environment in %d", title, got, c.want, c.environment)
		}
	}
}
