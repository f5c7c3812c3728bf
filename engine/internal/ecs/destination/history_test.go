package destination

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
)

// ran reads "a" as a tag, "a=1" as one that resolved to the digest 1, and "a@1" as one pinned to it.
func ran(t *testing.T, word string) deployed {
	t.Helper()
	tag, digest, _ := strings.Cut(word, "=")
	image := "web:" + tag
	definition, err := taskdef.New(&ecs.RegisterTaskDefinitionInput{
		ContainerDefinitions: []types.ContainerDefinition{{Name: aws.String("web"), Image: &image}},
	}, "")
	if err != nil {
		t.Fatal(err)
	}
	d := deployed{Revision: &taskdef.Revision{Definition: definition}, id: word}
	if digest != "" {
		d.digests = map[string]string{image: digest}
	}
	return d
}

func TestPreviousNeverGoesForward(t *testing.T) {
	for history, want := range map[string]string{
		"a b c, c": "b", "a b c b, b": "a", "a b c b a, a": "", "a b c b d, d": "b", "a b c b d b, b": "a",
		"a b a b, b": "a", "a b b, b": "a", "a b, c": "b", ", a": "",

		"z a=1 a=1, a=1": "z", "z a=1 a=2, a=2": "a=1", "z a=1, a=2": "a=1", "z a=1 a=2 a@1, a@1": "z",
		"z a=1 b a@1, a@1": "z", "z a=1 b a=2, a=2": "z", "z a@1 a@2, a@2": "a@1",
	} {
		words, current, _ := strings.Cut(history, ", ")
		var successes []deployed
		for word := range strings.FieldsSeq(words) {
			successes = append(successes, ran(t, word))
		}
		if got, _ := previous(successes, ran(t, current)); got.id != want {
			t.Errorf("after %q, on %s: back to %q, want %q", words, current, got.id, want)
		}
	}
}
