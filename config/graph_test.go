package config

import (
	"strings"
	"testing"
)

func TestNeeds(t *testing.T) {
	const group = "/subscriptions/one/resourceGroups/SHOP/providers/microsoft.network/networkSecurityGroups/shop-edge"
	for name, c := range map[string]struct{ steps, want string }{
		"by key or id, once": {
			"services: {a: , b: {needs: [a, service/a]}}",
			"service/b: service/a",
		},
		"a shared key is not the step itself": {
			"services: {a: {needs: a}}\npublic_ips: {a: }",
			"service/a: ip/a",
		},
		"a task runs after its service": {
			"services: {web: }\ntasks: {t: {service: web}}",
			"task/t: service/web",
		},
		"or before, if the service needs it": {
			"services: {web: {needs: t}}\ntasks: {t: {service: service/web}}",
			"service/web: task/t",
		},
		"even through another step": {
			"services: {web: {needs: second}}\ntasks: {first: {service: web}, second: {service: web, needs: first}}",
			"service/web: task/second task/first; task/second: task/first",
		},
		"or through waves": {
			"services: {web: {wave: 1}}\ntasks: {t: {service: web}}",
			"service/web: task/t",
		},
		"a reference by the cloud's name": {
			"security_groups: {edge: {name: shop-edge}}\nnetwork_interfaces: {n: {security_group: Shop-Edge}}",
			"nic/n: nsg/edge",
		},
		"a reference by id": {
			"security_groups: {edge: {name: shop-edge}}\nnetwork_interfaces: {n: {security_group: " + group + "}}",
			"nic/n: nsg/edge",
		},
		"a subnet by its network": {
			"network_interfaces: {n: {subnet: main/web}}\nvirtual_networks: {main: {name: net}}\nsubnets: {s: {name: web, virtual_network: net}}",
			"nic/n: vnet/main subnet/s; subnet/s: vnet/main",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := yamlManifest(inCluster+inGroup+c.steps).load(t, Options{LookupEnv: fakeEnv(map[string]string{"AZURE_SUBSCRIPTION_ID": "one"})})
			var got []string
			for _, step := range m.Steps {
				if step.Needs != nil {
					got = append(got, step.ID()+": "+strings.Join(step.Needs, " "))
				}
			}
			wantSame(t, strings.Join(got, "; "), c.want)
		})
	}
}

func TestCyclesArePrinted(t *testing.T) {
	for steps, want := range map[string]string{
		"services: {a: {needs: a}}": "a cycle: service/a → service/a;",
		"services: {z: {needs: a}, a: {needs: b}, b: {needs: c}, c: {needs: a}}":      "a cycle: service/a → service/b → service/c → service/a;",
		"services: {a: {needs: b}, b: {wave: 2}}":                                     "a cycle through waves: service/a → service/b → service/a, as wave 2 waits for all of wave 0",
		"services: {a: {needs: t}}\ntasks: {t: {service: a, needs: a}}":               "a cycle: service/a → task/t → service/a;",
		"public_ips: {a: {needs: n}}\nnetwork_interfaces: {n: {public_ip: a}}":        "a cycle: ip/a → nic/n → ip/a;",
		"public_ips: {a: {wave: 1}}\nnetwork_interfaces: {n: {public_ip: a}}":         "a cycle through waves: nic/n → ip/a → nic/n",
		"services:\n  s99: {needs: s0}\n" + repeat(99, "  s%[1]d: {needs: s%[2]d}\n"): "service/s6 → … → service/s91",
		"services: {a: , b: {needs: a}}\npublic_ips: {a: }":                           "write service/a or ip/a",
	} {
		yamlManifest(inCluster+inGroup+steps).refused(t, Options{}, want)
	}
}
