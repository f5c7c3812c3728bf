package azure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
)

const otherSubscription = "11111111-1111-1111-1111-111111111111"

// addSameNames repeats the names edge, main and web in another resource group.
func (w fixture) addSameNames(subscription, name string) armsim.Group {
	twin := w.Azure.AddGroup(subscription, name)
	w.Azure.SeedNSG(twin.NSG("edge"))
	w.Azure.SeedVNet(twin.VNet("main"), "web")
	return twin
}

func TestTwoSubscriptionsInOneRun(t *testing.T) {
	const manifest = `security_groups:
  edge: {rules: {https: {priority: 100, port: 443, source: Internet}}}
  far: {name: edge, azure: {subscription: ` + otherSubscription + `}, rules: {ssh: {priority: 100, port: 22, source: 192.0.2.1}}}
subnets:
  web: {virtual_network: main, security_group: edge}
  far: {name: web, azure: {subscription: ` + otherSubscription + `}, virtual_network: main, security_group: far}`
	simulate(t, armsim.Options{}, manifest, func(t *testing.T, w fixture) {
		twin := w.addSameNames(otherSubscription, "shop")
		w.Deploy().WantExit(event.ExitOK)
		w.wantRules("https", balancer.Name)
		w.wantAttached(web)
		w.wantText(w.Azure.Get(twin.Subnet("main", "web")).Text(groupLink), twin.NSG("edge"))
		w.wantWrites("", 4)
		w.wantWellBehaved(nil)

		w.Run(rollback).WantExit(event.ExitOK)
		w.wantRules(balancer.Name)
		if rules := w.Azure.Rules(twin.NSG("edge")); len(rules) != 1 || rules[0].Name != "ssh" {
			t.Errorf("the other subscription's group has %v", rules)
		}
	})
}

func TestAReferenceToAStepNeverMeansItsNamesake(t *testing.T) {
	const manifest = httpsRule + "subnets: {web: {azure: {subscription: " + otherSubscription + "}, virtual_network: main, security_group: edge}}"
	simulate(t, armsim.Options{}, manifest, func(_ *testing.T, w fixture) {
		w.addSameNames(otherSubscription, "shop")
		w.Deploy().WantRefusal("security_group: nsg edge is in subscription "+shop.Subscription, "only within one subscription")
	})
}

func TestABareNameIsInTheManifestsResourceGroup(t *testing.T) {
	simulate(t, armsim.Options{}, "", func(_ *testing.T, w fixture) {
		twin := w.addSameNames("", "network")
		subnet := "subnets: {web: {virtual_network: " + twin.VNet("main") + ", security_group: edge}}"
		w.Manifest(subnet)
		w.Deploy().WantExit(event.ExitOK)
		w.wantAttached(twin.Subnet("main", "web"))

		w.Manifest("azure: {}\n" + subnet)
		w.Deploy().WantExit(event.ExitOK)
		w.wantText(w.Azure.Get(twin.Subnet("main", "web")).Text(groupLink), twin.NSG("edge"))
	})
}

func TestRulesWithApplicationSecurityGroups(t *testing.T) {
	front, back := shop.ID("applicationSecurityGroups/front"), shop.ID("applicationSecurityGroups/back")
	rule := func(name string, priority int, sides string) string {
		return fmt.Sprintf(`{"name":%q,"properties":{"priority":%d,"direction":"Inbound","access":"Allow","protocol":"Tcp",
			"sourcePortRange":"*","destinationPortRange":"5432",%s}}`, name, priority, sides)
	}
	between := fmt.Sprintf(`"sourceApplicationSecurityGroups":[{"id":%q}],"destinationApplicationSecurityGroups":[{"id":%q}]`, front, back)
	manifest := fmt.Sprintf(`security_groups: {edge: {rules: {
  widened: {priority: 100, port: 5432, source: 10.0.0.0/16, destination: %[2]s},
  narrowed: {priority: 110, port: 5432, source: [%[1]s, %[2]s]}}}}`, front, back)
	simulate(t, armsim.Options{CapitalIDs: true}, manifest, func(t *testing.T, w fixture) {
		w.Azure.Seed(edge, `{"properties":{"securityRules":[`+rule("widened", 100, between)+","+
			rule("narrowed", 110, `"sourceAddressPrefix":"*","destinationAddressPrefix":"*"`)+","+rule("theirs", 120, between)+`]}}`)
		wantSides := func(want string) {
			t.Helper()
			var got strings.Builder
			for _, r := range w.Azure.Get(edge).Docs("properties.securityRules") {
				for _, side := range []string{"properties.source", "properties.destination"} {
					fmt.Fprintf(&got, "%s:%d ", r.Text(side+"AddressPrefix"), len(r.Docs(side+"ApplicationSecurityGroups")))
				}
			}
			if got.String() != want {
				t.Errorf("each side's address and count of groups: %q, want %q", got.String(), want)
			}
		}
		w.Deploy().Want("nsg/edge", event.Succeeded)
		wantSides("10.0.0.0/16:0 :1 :2 *:0 :1 :1 ")
		w.Deploy().Want("nsg/edge", event.Unchanged)
		w.Run(rollback).Want("nsg/edge", event.Succeeded)
		wantSides(":1 :1 *:0 *:0 :1 :1 ")
	})
}

func TestANICWithSeveralIPConfigurations(t *testing.T) {
	app, spare, wanted := shop.Subnet("main", "app"), shop.IP("spare"), shop.IP("wanted")
	seed := fmt.Sprintf(`{"properties":{"ipConfigurations":[
		{"name":"extra","properties":{"primary":false,"privateIPAllocationMethod":"Dynamic","privateIPAddress":"10.0.1.5","subnet":{"id":%[1]q},"publicIPAddress":{"id":%[2]q}}},
		{"name":"main","properties":{"primary":true,"privateIPAllocationMethod":"Dynamic","privateIPAddress":"10.0.1.4","subnet":{"id":%[1]q},
		 "applicationSecurityGroups":[{"id":%[3]q}]}}]}}`, web, spare, shop.ID("applicationSecurityGroups/front"))
	const configs = "properties.ipConfigurations"
	for fields, change := range map[string]func(armsim.Doc){
		"security_group: edge": func(d armsim.Doc) { d.Set(groupLink, edge) },
		"public_ip: wanted":    func(d armsim.Doc) { d.Docs(configs)[1].Set("properties.publicIPAddress.id", wanted) },
		"public_ip: spare":     func(armsim.Doc) {},
		"subnet: main/app": func(d armsim.Doc) {
			for _, config := range d.Docs(configs) {
				config.Set("properties.subnet.id", app)
				config.Set("properties.privateIPAddress", nil)
			}
		},
	} {
		simulate(t, armsim.Options{}, "network_interfaces: {vm0: {"+fields+"}}", func(_ *testing.T, w fixture) {
			w.Azure.Seed(spare, "{}")
			w.Azure.Seed(wanted, "{}")
			w.Azure.Seed(vm0, seed)
			w.wantOnly(vm0, change)
			w.wantText(w.Azure.Get(spare).Text("properties.ipConfiguration.id"), "/ipConfigurations/extra")
		})
	}
}
