package engine_test

import (
	"fmt"
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

func TestARunWhoseTargetIsASecretResumes(t *testing.T) {
	const gatedService = "services: {web: {image: example/web:v2, approve: true}}\n"
	for name, c := range map[string]struct{ secret, manifest, step string }{
		"account": {awssim.DefaultAccount, gatedService + `aws: {region: us-east-1, cluster: prod, account: "${it}"}`, "service/web"},
		"region":  {"us-east-1", gatedService + `aws: {region: "${it}", cluster: prod}`, "service/web"},
		"role":    {awssim.DefaultAccount, gatedService + `aws: {region: us-east-1, cluster: prod, role_arn: "arn:aws:iam::${it}:role/deploy"}`, "service/web"},
		"subscription": {
			armsim.DefaultSubscription,
			"security_groups: {edge: {approve: true}}\n" + `azure: {subscription: "${it}", resource_group: shop, location: westus}`, "nsg/edge",
		},
	} {
		t.Run(name, func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{}, func(_ *testing.T, rig *enginetest.Rig) {
				rig.AWS.AddService(awssim.Service{Name: "web"})
				rig.Azure.AddGroup("", "shop")
				rig.Manifest(c.manifest)
				rig.File("outputs.json", fmt.Sprintf(`{"it": {"sensitive": true, "type": "string", "value": %q}}`, c.secret))
				rig.Config.VarFiles = []string{"outputs.json"}
				first := rig.Deploy()
				first.Want(c.step, event.Skipped)
				rig.Run(engine.Request{Resume: first.Finished().Run, Approve: []string{c.step}}).WantExit(event.ExitOK).Want(c.step, event.Succeeded)
			})
		})
	}
}
