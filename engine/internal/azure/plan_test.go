package azure_test

import (
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
)

func TestBadInputIsRefusedBeforeAnyWrite(t *testing.T) {
	rule := func(fields string) string { return "security_groups: {edge: {rules: {mine: {" + fields + "}}}}" }
	for manifest, says := range map[string][]string{
		rule("priority: 100, port: 70000, source: Internet"):                                                   {"mine", "port", "65535"},
		rule("priority: 100, port: 80, source: 10.0.0.5/24"):                                                   {"mine", "source", "10.0.0.0/24"},
		rule("priority: 100, port: 80, source: [Internet, 10.0.0.1]"):                                          {"mine", "source", "Internet"},
		rule("priority: 99, port: 80, source: Internet"):                                                       {"mine", "priority", "4096"},
		rule("priority: 500, port: 80, source: Internet"):                                                      {"slipway.yaml:1:19: nsg/edge: rule mine: inbound priority 500 is held by " + balancer.Name + " (Kubernetes)", "501 is free"},
		"subnets: {web: {virtual_network: main, security_group: egde}}":                                        {"security_group: nsg egde does not exist in resource group shop"},
		"subnets: {web: {virtual_network: mian, security_group: edge}}":                                        {"virtual_network: vnet mian does not exist"},
		"subnets: {web: {virtual_network: main, security_group: far}}":                                         {"nsg far is in westeurope, but subnet web is in westus"},
		"subnets: {wbe: {virtual_network: main}}":                                                              {"subnet/wbe", "give address_prefix"},
		"subnets: {x: {virtual_network: main, address_prefix: 10.9.0.0/24}}":                                   {"outside the virtual network (10.0.0.0/16)"},
		"subnets: {x: {virtual_network: main, address_prefix: 10.0.2.0/25}}":                                   {"overlaps 10.0.2.0/24 of subnet app"},
		"subnets: {GatewaySubnet: {virtual_network: main, address_prefix: 10.0.9.0/24, security_group: edge}}": {"GatewaySubnet", "remove security_group"},
		"virtual_networks: {main: {address_space: [10.0.2.0/24]}}":                                             {"leaves out 10.0.1.0/24, which subnet web uses"},
		"virtual_networks: {other: {}}":                                                                        {"give address_space"},
		"network_interfaces: {vm9: {security_group: edge}}":                                                    {"give subnet"},
		"network_interfaces: {vm9: {subnet: main/nope}}":                                                       {"subnet: subnet nope does not exist"},
		"security_groups: {other: {create: false}}":                                                            {"create is false"},
		"security_groups: {other: {azure: {resource_group: nope}}}":                                            {"'nope' could not be found", "creates no resource group"},
		"security_groups: {other: {azure: {subscription: 11111111-1111-1111-1111-111111111111}}}":              {"SubscriptionNotFound"},
	} {
		simulate(t, armsim.Options{}, manifest+"\npublic_ips: {innocent: {}}", func(_ *testing.T, w fixture) {
			w.Azure.Seed(shop.NSG("far"), `{"location":"West Europe"}`)
			w.Deploy().WantRefusal(says...)
			w.wantWrites("", 0)
		})
	}
}

func TestTheDefaultSKUIsNeverDynamic(t *testing.T) {
	simulate(t, armsim.Options{}, "public_ips: {gateway: {allocation: dynamic}}", func(_ *testing.T, w fixture) {
		w.Deploy().WantRefusal("always static")
		w.Azure.Seed(shop.IP("gateway"), `{"sku":{"name":"Basic"},"properties":{"publicIPAllocationMethod":"Static"}}`)
		w.Deploy().Want("ip/gateway", event.Succeeded)
	})
}

func TestCreatingNeedsALocation(t *testing.T) {
	simulate(t, armsim.Options{}, "azure: {resource_group: shop}\n"+httpsRule, func(_ *testing.T, w fixture) {
		w.Plan().WantExit(event.ExitPending)
		w.Azure.Delete(edge)
		w.Plan().WantRefusal("set azure.location")
	})
}

func TestWhatStopsEveryStepIsSaidOnce(t *testing.T) {
	for says, fault := range map[string]armsim.Fault{
		"az login": {Error: armsim.ExpiredToken()}, "check the network": {How: armsim.LoseRequest}, "ServiceUnavailable": {Error: armsim.ServerError(503)},
	} {
		simulate(t, armsim.Options{}, httpsRule+attachWeb+attachVM, func(t *testing.T, w fixture) {
			w.Azure.Inject(fault)
			out := w.Deploy()
			out.WantRefusal(says)
			if problems := out.Finished().Problems; len(problems) != 1 {
				t.Errorf("%q", problems)
			}
		})
	}
}

func TestAReferenceToAStepOutsideTheRun(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule+attachWeb, func(_ *testing.T, w fixture) {
		alone := engine.Request{Steps: []string{"web"}, Needs: engine.SkipNeeds}
		w.Azure.Delete(edge)
		w.Run(alone).WantRefusal("nsg edge does not exist")
		w.Azure.SeedNSG(edge, balancer)
		w.Run(alone).WantExit(event.ExitOK)
		w.wantAttached(web)
		w.wantRules(balancer.Name)
	})
}

func TestAGroupThatCannotBeReadCanStillBeJoined(t *testing.T) {
	simulate(t, armsim.Options{}, attachWeb, func(_ *testing.T, w fixture) {
		w.Azure.Inject(armsim.Fault{Match: armsim.Gets(edge), Error: armsim.Denied("read", edge)})
		w.wantText(planOf(w.Deploy().WantExit(event.ExitOK), "subnet/web").Warnings, "cannot tell what nsg edge opens or closes")
		w.wantAttached(web)
	})
}

func TestThePlanSaysWhoIsAffectedAndHow(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule+attachWeb+attachVM, func(_ *testing.T, w fixture) {
		w.wantText(planOf(w.Deploy().WantExit(event.ExitOK), "subnet/web").Warnings, "nsg edge has no rule that allows port 22, 3389")

		w.Manifest(`security_groups: {edge: {rules: {https: {absent: true},
  ssh: {priority: 110, port: 22, source: Internet}, block: {priority: 120, access: deny, port: 8000-9000, source: "*"}}}}`)
		plan := planOf(w.Plan().WantExit(event.ExitPending), "nsg/edge")
		w.wantText(plan.Notes, "keeps 1 rule not in the manifest", "affects subnet web, nic vm0")
		w.wantText(plan.Warnings, "rule ssh opens port 22 to the world", "closes tcp port 443 from Internet", balancer.Name+" (Kubernetes) can never match: block")

		w.Manifest("security_groups: {other: {}}\nsubnets: {web: {virtual_network: main, security_group: other}}")
		plan = planOf(w.Plan(), "subnet/web")
		w.wantText(changesOf(plan), "security_group: edge > other")
		w.wantText(plan.Warnings, "nsg other replaces edge: closes tcp port 443 from Internet")
		w.wantWrites("", 3)
	})
}
