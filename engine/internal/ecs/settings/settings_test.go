package settings

import (
	"testing"

	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/internal/ecsdoc"
)

func parse(t *testing.T, doc string) Settings {
	t.Helper()
	object, err := ecsdoc.Parse([]byte(doc))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestOnlyWhatDiffersIsSentAndItCanBeTakenBack(t *testing.T) {
	for name, c := range map[string]struct{ live, want, sent, back string }{
		"another order, and defaults": {
			`{"networkConfiguration":{"awsvpcConfiguration":{"subnets":["a","b"]}},"capacityProviderStrategy":[{"capacityProvider":"X","weight":1}]}`,
			`{"networkConfiguration":{"awsvpcConfiguration":{"subnets":["b","a"],"assignPublicIp":"DISABLED"}},"enableExecuteCommand":false,
			  "capacityProviderStrategy":[{"capacityProvider":"X","weight":1,"base":0}],"loadBalancers":[],"serviceConnectConfiguration":{"enabled":false}}`,
			`{}`, `{}`,
		},
		"a block keeps what is not mentioned": {
			`{"networkConfiguration":{"awsvpcConfiguration":{"subnets":["a"],"securityGroups":["g"]}}}`,
			`{"networkConfiguration":{"awsvpcConfiguration":{"subnets":["b"]}}}`,
			`{"networkConfiguration":{"awsvpcConfiguration":{"securityGroups":["g"],"subnets":["b"]}}}`,
			`{"networkConfiguration":{"awsvpcConfiguration":{"subnets":["a"]}}}`,
		},
		"an order that matters": {
			`{"placementStrategy":[{"type":"spread"},{"type":"random"}]}`, `{"placementStrategy":[{"type":"random"},{"type":"spread"}]}`,
			`{"placementStrategy":[{"type":"random"},{"type":"spread"}]}`, `{"placementStrategy":[{"type":"spread"},{"type":"random"}]}`,
		},
		"what was absent is switched off again": {
			`{}`, `{"serviceRegistries":[{"registryArn":"r"}],"deploymentConfiguration":{"deploymentCircuitBreaker":{"enable":true,"rollback":true}}}`,
			`{"deploymentConfiguration":{"deploymentCircuitBreaker":{"enable":true,"rollback":true}},"serviceRegistries":[{"registryArn":"r"}]}`,
			`{"deploymentConfiguration":{"deploymentCircuitBreaker":{"enable":false,"rollback":false}},"serviceRegistries":[]}`,
		},
	} {
		live := parse(t, c.live)
		unmet := parse(t, c.want).Unmet(live)
		if sent, back := fields.JSON(unmet.Over(live)), fields.JSON(unmet.Inverse(live)); sent != c.sent || back != c.back {
			t.Errorf("%s: sends %s, and takes it back with %s", name, sent, back)
		}
	}
}
