package maincontainer

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

func TestPick(t *testing.T) {
	for _, c := range []struct {
		containers, want string // "?" marks one that is not essential
		sure             bool
	}{
		{"proxy shop web?", "web", true},
		{"app?", "app", true},
		{"shop? app", "app", true},
		{"proxy shop", "shop", true},
		{"agent? proxy app", "proxy", false},
		{"", "", false},
	} {
		var containers []types.ContainerDefinition
		for word := range strings.FieldsSeq(c.containers) {
			name, optional := strings.CutSuffix(word, "?")
			containers = append(containers, types.ContainerDefinition{Name: &name, Essential: new(!optional)})
		}
		if got, sure := Among(new("shop"), containers).Pick("web"); got != c.want || sure != c.sure {
			t.Errorf("of %q: got %q, sure %t", c.containers, got, sure)
		}
	}
}
