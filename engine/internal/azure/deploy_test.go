package azure_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const attachEverywhere = `subnets:
  web: {virtual_network: main, security_group: edge}
  app: {virtual_network: main, security_group: edge}
  data: {virtual_network: main, security_group: edge}
network_interfaces:
  vm0: {security_group: edge}
  vm1: {security_group: edge}
`

// attachGroup deploys 20 rules to three subnets and two NICs, and returns how long that took. With
// operations of a second the least is four: the group, then the subnets in turn.
func attachGroup(w fixture) time.Duration {
	w.Azure.SeedNIC(shop.NIC("vm1"), shop.Subnet("main", "app"))
	w.Manifest(manyRules(20) + attachEverywhere)
	start := time.Now()
	out := w.Deploy().WantExit(event.ExitOK)
	took := time.Since(start)
	w.wantWrites("", 6)
	w.wantWellBehaved(nil)
	w.wantAttached(web, shop.Subnet("main", "app"), shop.Subnet("main", "data"), vm0, shop.NIC("vm1"))
	w.wantText(out.Want("nsg/edge", event.Succeeded).Detail, "20 rules in 1 write")
	if waits := enginetest.All[*event.Backoff](out, ""); len(waits) > 0 {
		w.t.Errorf("the run made itself wait: %+v", waits[0])
	}
	return took
}

func TestAGroupIsWrittenOnceAndThenAttached(t *testing.T) {
	for _, latency := range []time.Duration{0, 30 * time.Millisecond} {
		simulate(t, armsim.Options{}, "", func(t *testing.T, w fixture) {
			w.Azure.Before(func(armsim.Call) { time.Sleep(latency) })
			if took := attachGroup(w); took > 5*time.Second {
				t.Errorf("took %v of simulated time with a latency of %v", took, latency)
			}
			w.Plan().WantExit(event.ExitOK)
			w.Deploy().Want("subnet/web", event.Unchanged)
			w.wantWrites("", 6)
		})
	}
}

// BenchmarkAttachGroup runs in real time, over a socket, with a journal.
func BenchmarkAttachGroup(b *testing.B) {
	var took time.Duration
	var calls int
	for b.Loop() {
		rig := enginetest.New(b, sandbox.Options{})
		url, stop, err := rig.Serve("127.0.0.1:0")
		if err != nil {
			b.Fatal(err)
		}
		rig.Engine.Simulator, rig.Engine.Transport = url, nil
		took += attachGroup(newFixture(b, rig))
		calls += len(rig.Azure.Record().Calls)
		stop()
	}
	b.ReportMetric(took.Seconds()/4/float64(b.N), "x-minimum")
	b.ReportMetric(float64(calls)/float64(b.N), "calls/op")
}

func TestFromNothing(t *testing.T) {
	manifest := httpsRule + "virtual_networks: {main: {address_space: [10.0.0.0/16]}}\npublic_ips: {gateway: {dns_label: shop}}\nsubnets:\n"
	manifest += lines(3, func(i int) string {
		return fmt.Sprintf("  s%d: {virtual_network: main, address_prefix: 10.0.%[1]d.0/24, security_group: edge}", i)
	})
	manifest += "network_interfaces:\n  vm0: {subnet: s0, security_group: edge, public_ip: gateway}\n"
	manifest += lines(19, func(i int) string { return fmt.Sprintf("  vm%d: {subnet: s%d, security_group: edge}", i+1, i%3) })
	for _, lag := range []time.Duration{0, 5 * time.Second} {
		enginetest.Run(t, sandbox.Options{Azure: armsim.Options{CapitalKeys: true, CapitalIDs: true, ReplicationLag: lag}}, func(t *testing.T, rig *enginetest.Rig) {
			w := fixture{rig, t}
			w.Azure.AddGroup("", "shop")
			w.Manifest(manifest)
			w.Azure.Inject(armsim.Fault{Match: armsim.Puts(shop.IP("gateway")), Times: 1, Error: armsim.GatewayError()})
			w.Azure.Before(once(armsim.Puts(shop.Subnet("main", "s1")), func() { w.Azure.Hold(edge, 20*time.Second) }))

			out := w.Deploy().WantExit(event.ExitOK)
			w.wantBackoff(out, "ip/gateway", event.ReasonTransient, "GatewayError")
			w.wantBackoff(out, "subnet/s1", event.ReasonDependencyBusy, "nsg edge is Updating")
			w.wantAttached(shop.Subnet("main", "s0"), shop.Subnet("main", "s1"), shop.Subnet("main", "s2"), vm0, shop.NIC("vm19"))
			if ip := w.Azure.Get(shop.IP("gateway")); ip.Text("sku.name") != "Standard" || ip.Text("properties.ipConfiguration.id") == "" {
				t.Errorf("the public IP: %v", ip)
			}
			w.wantWrites("", 26)

			for _, verdict := range enginetest.All[*event.StepFinished](w.Deploy().WantExit(event.ExitOK), "") {
				if verdict.Verdict != event.Unchanged {
					t.Errorf("the second run: %+v", verdict)
				}
			}
			w.wantWrites("", 26)
		})
	}
}

func TestAHundredRulesAreOneWrite(t *testing.T) {
	simulate(t, armsim.Options{}, manyRules(100), func(t *testing.T, w fixture) {
		w.Deploy().WantExit(event.ExitOK)
		w.wantWrites("", 1)
		if got := len(w.Azure.Rules(edge)); got != 101 {
			t.Errorf("%d rules", got)
		}
	})
}

func TestManyResourcesStayWithinTheBudgets(t *testing.T) {
	manifest := "public_ips:\n" + lines(400, func(i int) string { return fmt.Sprintf("  ip%d: {}", i) })
	simulate(t, armsim.Options{OperationTime: 20 * time.Second}, manifest, func(_ *testing.T, w fixture) {
		w.Engine.StateDir = ""
		w.Deploy().WantExit(event.ExitOK)
		w.wantWrites("", 400)
		w.wantWellBehaved(nil)
	})
}

func TestARuleAddedBetweenReadAndWriteIsKept(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
		w.Azure.Before(once(armsim.Puts(edge), func() { w.Azure.AddRule(edge, armsim.Rule{Name: "late", Priority: 600}, time.Second) }))
		w.wantBackoff(w.Deploy().WantExit(event.ExitOK), "nsg/edge", event.ReasonConflict, "merging again")
		w.wantRules("https", balancer.Name, "late")
		w.wantWellBehaved(map[string]int{"PreconditionFailedEtagMismatch": 1})
	})
}

func TestAGroupCreatedBySomebodyElseMeanwhileIsMergedInto(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
		w.Azure.Delete(edge)
		w.Azure.Before(once(armsim.Puts(edge), func() { w.Azure.SeedNSG(edge, balancer) }))
		w.Deploy().WantExit(event.ExitOK)
		w.wantRules("https", balancer.Name)
	})
}

func TestAPriorityTakenSinceThePlanStopsTheStep(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
		w.Azure.Before(once(armsim.Puts(edge), func() { w.Azure.AddRule(edge, armsim.Rule{Name: "NRMS-Rule-101", Priority: 100}, 0) }))
		w.wantText(w.Deploy().Want("nsg/edge", event.Failed).Cause, "priority 100 is held by NRMS-Rule-101 (Azure Policy)")
		w.wantWrites("", 0)
	})
}

func TestRulesThatAServiceAddsAreNoChange(t *testing.T) {
	simulate(t, armsim.Options{}, httpsRule, func(_ *testing.T, w fixture) {
		w.Deploy().WantExit(event.ExitOK)
		w.Azure.AddRule(edge, armsim.Rule{Name: "Microsoft.Databricks-workspaces_UseOnly_worker", Priority: 101}, 0)
		out := w.Deploy()
		out.Want("nsg/edge", event.Unchanged)
		w.wantText(planOf(out, "nsg/edge").Notes, "keeps 2 rules", "_worker (Databricks)", "(Kubernetes)")
		w.wantWrites("", 1)
	})
}

func TestExclusiveRemovesOnlyWhatThePlanShowed(t *testing.T) {
	const manifest = `security_groups: {edge: {exclusive: true, keep: [ops-*], rules: {https: {priority: 100, port: 443, source: Internet}}}}`
	simulate(t, armsim.Options{}, manifest, func(_ *testing.T, w fixture) {
		w.Azure.SeedNSG(edge, balancer, armsim.Rule{Name: "stray", Priority: 100}, armsim.Rule{Name: "OPS-vpn", Priority: 300})
		w.Azure.Before(once(armsim.Puts(edge), func() { w.Azure.AddRule(edge, armsim.Rule{Name: "late", Priority: 600}, 0) }))
		w.wantText(w.Deploy().Want("nsg/edge", event.Succeeded).Warnings, "rule late arrived after the plan and was kept")
		w.wantRules("https", "OPS-vpn", balancer.Name, "late")
		w.Deploy().WantExit(event.ExitOK)
		w.wantRules("https", "OPS-vpn", balancer.Name)
	})
}

func TestSwappingAndRenamingAreOneWrite(t *testing.T) {
	const manifest = `security_groups: {edge: {rules: {
  a: {priority: 110, port: 1, source: "*"}, b: {priority: 100, port: 2, source: "*"},
  old: {absent: true}, new: {priority: 120, port: 3, source: "*"}, never: {absent: true}}}}`
	simulate(t, armsim.Options{}, manifest, func(_ *testing.T, w fixture) {
		w.Azure.SeedNSG(edge, armsim.Rule{Name: "a", Priority: 100, Port: "1"}, armsim.Rule{Name: "b", Priority: 110, Port: "2"}, armsim.Rule{Name: "old", Priority: 120, Port: "3"})
		w.wantText(changesOf(planOf(w.Deploy().WantExit(event.ExitOK), "nsg/edge")),
			"rules.a.priority: 100 > 110", "rules.old: 120 inbound allow tcp 3 from * to * > nothing", "rules.new: nothing > 120")
		w.wantRules("b", "a", "new")
		w.wantWrites("", 1)
	})
}

func TestSpellingIsNoChange(t *testing.T) {
	const manifest = `security_groups: {edge: {tags: {team: shop}, rules: {
  https: {priority: 100, port: [443, 80], source: internet}, ssh: {priority: 110, port: 22, source: 192.0.2.1}}}}
virtual_networks: {main: {address_space: [10.1.0.0/16, 10.0.0.0/16]}}
subnets: {web: {virtual_network: main, address_prefix: 10.0.1.0/24, security_group: edge}}`
	simulate(t, armsim.Options{CapitalIDs: true}, manifest, func(_ *testing.T, w fixture) {
		w.Azure.Seed(edge, `{"location":"West US","tags":{"Team":"shop"},"properties":{"securityRules":[
			{"name":"SSH","properties":{"priority":110,"direction":"inbound","access":"ALLOW","protocol":"TCP","description":"theirs",
			 "sourceAddressPrefix":"","sourceAddressPrefixes":["192.0.2.1/32"],"sourcePortRange":"*","destinationAddressPrefix":"*","destinationPortRanges":["22-22"]}},
			{"name":"https","properties":{"priority":100,"direction":"Inbound","access":"Allow","protocol":"tcp","sourceAddressPrefix":"Internet",
			 "sourcePortRange":"*","destinationAddressPrefix":"*","destinationPortRange":null,"destinationPortRanges":["80","443"]}}]}}`)
		w.Azure.Seed(network, `{"properties":{"addressSpace":{"addressPrefixes":["10.0.0.0/16","10.1.0.0/16"]}}}`)
		w.Azure.Seed(web, `{"properties":{"addressPrefixes":["10.0.1.0/24"],"networkSecurityGroup":{"id":"`+edge+`"}}}`)
		w.Deploy().WantExit(event.ExitOK)
		w.wantWrites("", 0)
	})
}

func TestAWriteChangesNothingButWhatWasAsked(t *testing.T) {
	const novel = `"novel":{"serial":9007199254740993,"list":[null,1.50]}`
	attach := func(d armsim.Doc) { d.Set(groupLink, edge) }
	for name, c := range map[string]struct {
		id, seed, manifest string
		change             func(armsim.Doc)
	}{
		"subnet": {web, `{"properties":{"addressPrefix":"10.0.1.0/24","routeTable":{"id":"` + shop.ID("routeTables/out") + `"},
			"delegations":[{"name":"d","properties":{"serviceName":"Microsoft.Web/serverFarms"}}],` + novel + `}}`, attachWeb, attach},
		"nic": {vm0, `{"tags":{"a":"b"},"properties":{"enableIPForwarding":true,` + novel + `,"ipConfigurations":[{"name":"c","properties":{
			"subnet":{"id":"` + web + `"},"loadBalancerBackendAddressPools":[{"id":"` + shop.ID("loadBalancers/l/backendAddressPools/p") + `"}]}}]}}`, attachVM, attach},
		"vnet": {
			network, `{"properties":{"addressSpace":{"addressPrefixes":["10.0.0.0/16"]},"dhcpOptions":{"dnsServers":["10.0.0.4"]},
			"virtualNetworkPeerings":[{"name":"hub","properties":{"remoteVirtualNetwork":{"id":"` + shop.VNet("hub") + `"}}}],` + novel + `}}`,
			`virtual_networks: {main: {address_space: [10.0.0.0/15]}}`,
			func(d armsim.Doc) { d.Set("properties.addressSpace.addressPrefixes", []string{"10.0.0.0/15"}) },
		},
		"ip": {
			shop.IP("gateway"), `{"sku":{"name":"Standard","tier":"Regional"},"zones":["1"],"properties":{"publicIPAllocationMethod":"Static","idleTimeoutInMinutes":9,` + novel + `}}`,
			`public_ips: {gateway: {dns_label: shop}}`, func(d armsim.Doc) { d.Set("properties.dnsSettings.domainNameLabel", "shop") },
		},
		"nsg": {
			edge, `{"tags":{"theirs":"1"},"properties":{` + novel + `,"securityRules":[{"name":"https","properties":{"priority":"100","direction":"Inbound","access":"Allow",
			"protocol":"TCP","description":"why","sourceAddressPrefix":"*","sourcePortRange":"*","destinationAddressPrefix":"*","destinationPortRange":"443",` + novel + `}}]}}`,
			httpsRule, func(d armsim.Doc) {
				d.Docs("properties.securityRules")[0].Set("properties.sourceAddressPrefix", "Internet")
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, armsim.Options{}, c.manifest, func(_ *testing.T, w fixture) {
				w.Azure.Seed(c.id, c.seed)
				w.wantOnly(c.id, c.change)
			})
		})
	}
}

func TestAFailedResourceIsRepairedByOneWrite(t *testing.T) {
	const manifest = "security_groups: {edge: {}}\n" + attachWeb
	simulate(t, armsim.Options{}, manifest, func(_ *testing.T, w fixture) {
		w.Azure.SetState(edge, "Failed")
		w.wantText(changesOf(planOf(w.Plan().WantExit(event.ExitPending), "nsg/edge")), "provisioningState: Failed > Succeeded")

		w.Azure.Inject(armsim.Fault{Match: armsim.Puts(edge), Times: 1, How: armsim.InPoll})
		out := w.Deploy().WantExit(event.ExitFailed)
		w.wantText(out.Want("nsg/edge", event.Failed).Cause, "did not repair it", "InternalServerError")
		out.Want("subnet/web", event.Skipped)
		w.wantWrites("", 1)

		w.wantText(w.Deploy().Want("nsg/edge", event.Succeeded).Detail, "repair in 1 write")
		w.wantRules(balancer.Name)
		w.wantAttached(web)
	})
}

func TestAFailedResourceOutsideTheRunIsNamed(t *testing.T) {
	for blocker, label := range map[string]string{edge: "nsg edge", network: "vnet main", vm0: "nic vm0"} {
		simulate(t, armsim.Options{}, attachWeb, func(t *testing.T, w fixture) {
			w.Azure.SetState(blocker, "Failed")
			start := time.Now()
			w.wantText(w.Deploy().Want("subnet/web", event.Failed).Cause, label+" is Failed")
			w.wantWrites("", 0)
			if took := time.Since(start); took > time.Second {
				t.Errorf("it took %v to say so", took)
			}
		})
	}
}

func TestAStepWaitsForABlockerThatTheRunIsRepairing(t *testing.T) {
	for _, id := range []string{web, vm0} {
		simulate(t, armsim.Options{}, attachWeb+attachVM, func(_ *testing.T, w fixture) {
			w.Azure.SetState(id, "Failed")
			w.Azure.Inject(armsim.Fault{Match: armsim.Puts(id), Times: 1, Error: armsim.LockedFor(10 * time.Second)})
			w.Deploy().WantExit(event.ExitOK)
			w.wantAttached(web, vm0)
		})
	}
}
