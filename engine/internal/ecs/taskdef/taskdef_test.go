package taskdef

import (
	"testing"

	"github.com/slipway/slipway/internal/spec"
)

func TestRealDifferencesAreNotNormalizedAway(t *testing.T) {
	build := func(top, container string) *Definition {
		d, err := Build(spec.Definition{Request: []byte(`{` + top + `"containerDefinitions": [{` + container + `"name": "a", "image": "a:1"}]}`)}, nil, "a", "111122223333")
		if err != nil {
			t.Fatal(err)
		}
		return d
	}
	for _, pair := range [][2]*Definition{
		{build(``, ``), build(``, `"essential": false,`)},
		{build(``, ``), build(``, `"environment": [{"name": "A", "value": ""}],`)},
		{build(``, ``), build(``, `"dockerLabels": {"a": ""},`)},
		{build(``, ``), build(`"volumes": [{"name": "v"}],`, ``)},
		{build(``, `"command": ["a", "b"],`), build(``, `"command": ["b", "a"],`)},
		{build(``, `"command": ["a b"],`), build(``, `"command": ["a", "b"],`)},
		{build(``, `"portMappings": [{"containerPort": 80}],`), build(``, `"portMappings": [{"containerPort": 80, "hostPort": 80}],`)},
		{build(`"taskRoleArn": "r",`, ``), build(`"taskRoleArn": "arn:aws:iam::999988887777:role/r",`, ``)},
		{build(`"tags": [{"key": "a", "value": "1"}],`, ``), build(`"tags": [{"key": "a", "value": "2"}],`, ``)},
	} {
		if changes := Diff(pair[0], pair[1]); pair[1].MetBy(pair[0]) || len(changes) != 1 {
			t.Errorf("%+v and %+v: %d changes", pair[0].Request, pair[1].Request, len(changes))
		}
	}
}

func TestParseImage(t *testing.T) {
	for reference, want := range map[string]Image{
		"web":                          {"web", "latest", ""},
		"host:5000/team/web":           {"host:5000/team/web", "latest", ""},
		"host:5000/web:1.10@sha256:ab": {"host:5000/web", "1.10", "sha256:ab"},
		"web@sha256:ab":                {"web", "", "sha256:ab"},
	} {
		if got := ParseImage(reference); got != want {
			t.Errorf("%s: %+v", reference, got)
		}
	}
}
