package armsim_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/access/azureaccess"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/wire"
	"github.com/slipway/slipway/internal/spec"
)

type rig struct {
	*armsim.Cloud
	t               *testing.T
	g               armsim.Group
	nsg, vnet, a, b string
}

func simulate(t *testing.T, o armsim.Options, test func(r rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := rig{Cloud: armsim.New(o), t: t}
		r.g = r.AddGroup("", "shop")
		r.nsg, r.vnet, r.a, r.b = r.g.NSG("edge"), r.g.VNet("main"), r.g.Subnet("main", "a"), r.g.Subnet("main", "b")
		r.SeedNSG(r.nsg, armsim.Rule{Name: "theirs", Priority: 500})
		r.SeedVNet(r.vnet, "a", "b")
		test(r)
	})
}

type answer struct {
	status int // 0 if the connection broke
	header http.Header
	body   string
}

func (r rig) call(method, target, body string, header ...string) answer {
	if strings.HasPrefix(target, "/") {
		target = wire.URL + target + "?api-version=2025-05-01"
	}
	req, _ := http.NewRequest(method, target, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer t")
	if header != nil {
		req.Header.Set(header[0], header[1])
	}
	resp, err := wire.Transport(r.Cloud).RoundTrip(req)
	if err != nil {
		return answer{}
	}
	defer resp.Body.Close()
	payload, err := io.ReadAll(resp.Body)
	if err != nil {
		return answer{}
	}
	return answer{resp.StatusCode, resp.Header, string(payload)}
}

func (r rig) want(got answer, status int, text string) answer {
	r.t.Helper()
	if got.status != status || !strings.Contains(got.body, text) {
		r.t.Fatalf("got %d %s\nwant %d with %q", got.status, got.body, status, text)
	}
	return got
}

func (r rig) poll(accepted answer) answer {
	return r.call("GET", accepted.header.Get("Azure-AsyncOperation"), "")
}

const emptyGroup = `{"location":"West US"}`

func (r rig) attach(prefix string) string {
	return fmt.Sprintf(`{"properties":{"addressPrefix":%q,"networkSecurityGroup":{"id":%q}}}`, prefix, r.nsg)
}

func TestTheSDKCreatesAndListsOnASocket(t *testing.T) {
	cloud := armsim.New(armsim.Options{OperationTime: time.Nanosecond, PageSize: 2})
	g := cloud.AddGroup("", "shop")
	cloud.SeedNSG(g.NSG("one"))
	cloud.SeedNSG(g.NSG("two"))
	server := httptest.NewServer(cloud)
	defer server.Close()
	s, err := azureaccess.Open(access.Options{Simulator: server.URL}, spec.AzurePublic)
	if err != nil {
		t.Fatal(err)
	}
	client, _ := armnetwork.NewSecurityGroupsClient(armsim.DefaultSubscription, s.Credential, s.Options)
	poller, err := client.BeginCreateOrUpdate(t.Context(), "shop", "edge", armnetwork.SecurityGroup{Location: new("westus")}, nil)
	for err == nil && !poller.Done() {
		_, err = poller.Poll(t.Context()) //nolint:bodyclose // the SDK has read it
	}
	if err != nil {
		t.Fatal(err)
	}
	made, err := poller.Result(t.Context())
	if err != nil || *made.Properties.ProvisioningState != "Succeeded" || len(made.Properties.DefaultSecurityRules) != 6 {
		t.Fatalf("result: %+v, %v", made.Properties, err)
	}
	var sizes []int
	for pager := client.NewListPager("shop", nil); pager.More(); {
		page, err := pager.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, len(page.Value))
	}
	if fmt.Sprint(sizes) != "[2 1]" {
		t.Errorf("pages of %v", sizes)
	}
}

func TestPutReplacesAndEtagsMove(t *testing.T) {
	simulate(t, armsim.Options{}, func(r rig) {
		first := r.Get(r.nsg).Text("etag")
		r.want(r.call("PUT", r.nsg, emptyGroup, "If-None-Match", "*"), 412, "PreconditionFailed")
		put := r.want(r.call("PUT", r.nsg, emptyGroup, "If-Match", first), 200, `"Updating"`)
		during := r.Get(r.nsg).Text("etag")
		r.want(r.poll(put), 200, "InProgress")
		time.Sleep(time.Second)
		r.want(r.call("PUT", r.nsg, emptyGroup, "If-Match", during), 412, "EtagMismatch")
		if put.header.Get("Retry-After") != "3" || len(r.Rules(r.nsg)) != 0 || r.State(r.nsg) != "Succeeded" || r.Record().EarlyPolls != 1 {
			t.Errorf("after the write: %v, %v, %+v", put.header, r.Get(r.nsg), r.Record())
		}
	})
}

func TestABusyDependencyIsRefusedInEachStyle(t *testing.T) {
	for style, status := range map[armsim.DependencyStyle]int{armsim.DependencyWith429: 429, armsim.DependencyWith400: 400, armsim.DependencyInPoll: 200} {
		simulate(t, armsim.Options{Dependencies: style, CapitalKeys: true}, func(r rig) {
			r.Hold(r.nsg, 2*time.Second)
			got := r.call("PUT", r.a, r.attach("10.0.1.0/24"))
			time.Sleep(3 * time.Second)
			if style == armsim.DependencyInPoll {
				got = r.want(r.poll(got), 200, `"status":"Failed"`)
			}
			r.want(got, status, `"Code":"ReferencedResourceNotProvisioned"`)
			r.want(r.call("PUT", r.a, r.attach("10.0.1.0/24")), 200, "Updating")
			r.want(r.call("GET", r.nsg, ""), 200, r.a)
			time.Sleep(time.Second)
			r.want(r.call("DELETE", r.nsg, ""), 400, "InUseNetworkSecurityGroupCannotBeDeleted")
		})
	}
}

func TestSiblingSubnetsCollide(t *testing.T) {
	for style, status := range map[armsim.LockStyle]int{armsim.LockAsUsual: 409, armsim.LockWith429: 429, armsim.LockSupersede: 200} {
		simulate(t, armsim.Options{Locks: style}, func(r rig) {
			first := r.want(r.call("PUT", r.a, r.attach("10.0.1.0/24")), 200, "")
			r.want(r.call("PUT", r.b, r.attach("10.0.2.0/24")), status, "")
			if style == armsim.LockSupersede {
				r.want(r.poll(first), 200, "CanceledAndSuperseded")
				if r.Get(r.a).At("properties.networkSecurityGroup") != nil {
					t.Error("the cancelled write survived")
				}
			}
			if got := r.Record().Overlaps; len(got) != 1 {
				t.Errorf("overlaps: %v", got)
			}
		})
	}
}

func TestAListOfSubnetsIsComplete(t *testing.T) {
	simulate(t, armsim.Options{}, func(r rig) {
		const vnet = `{"location":"westus","properties":{"addressSpace":{"addressPrefixes":["10.0.0.0/16"]}%s}}`
		r.want(r.call("PUT", r.vnet, fmt.Sprintf(vnet, "")), 200, r.b)
		time.Sleep(time.Second)
		r.call("PUT", r.vnet, fmt.Sprintf(vnet, `,"subnets":[]`))
		r.want(r.call("GET", r.b, ""), 404, `"NotFound"`)
	})
}

func TestRulesAreValidated(t *testing.T) {
	for change, code := range map[string]string{
		`"priority":99`:                                 "InvalidPriority",
		`"priority":500`:                                "SecurityRuleConflict",
		`"sourceAddressPrefix":"10.0.0.5/24"`:           "InvalidAddressPrefix",
		`"sourceAddressPrefix":""`:                      "SecurityRuleParametersMissing",
		`"destinationPortRange":"80,443"`:               "InvalidPortRange",
		`"sourcePortRanges":["1"]`:                      "SpecifiedTwice",
		`"destinationAddressPrefix":"AzurePlatformDNS"`: "InvalidAccessType",
		`"sourceAddressPrefix":"::/0","destinationAddressPrefix":"10.0.0.1"`:         "DifferentAddressFamilies",
		`"sourceAddressPrefix":"","sourceAddressPrefixes":["Internet","10.0.0.1"]`:   "UnsupportedValue",
		`"sourceAddressPrefix":"","sourceAddressPrefixes":["10.0.0.0/8","10.0.0.1"]`: "OverlappingSubnets",
	} {
		simulate(t, armsim.Options{}, func(r rig) {
			const rule = `{"properties":{"priority":100,"direction":"Inbound","access":"Allow","protocol":"TCP","sourceAddressPrefix":"*",
				"sourcePortRange":"*","destinationAddressPrefix":"*","destinationPortRange":"443",%s}}`
			r.want(r.call("PUT", r.nsg+"/securityRules/x", fmt.Sprintf(rule, change)), 400, code)
			r.want(r.call("PUT", r.nsg+"/securityRules/x", fmt.Sprintf(rule, `"novel":1`)), 200, `"novel":1`)
			r.want(r.call("GET", r.nsg+"/securityRules", ""), 200, `"protocol":"TCP"`)
			r.want(r.call("DELETE", r.nsg+"/securityRules/x", ""), 202, "")
		})
	}
}

func TestFaults(t *testing.T) {
	for how, want := range map[armsim.Effect]struct {
		status, writes int
		state          string
	}{
		armsim.Refuse: {500, 0, "Succeeded"}, armsim.AfterEffect: {500, 1, "Succeeded"}, armsim.InPoll: {200, 1, "Failed"},
		armsim.LoseRequest: {0, 0, "Succeeded"}, armsim.LoseReply: {0, 1, "Succeeded"}, armsim.CutBody: {0, 1, "Succeeded"},
	} {
		simulate(t, armsim.Options{}, func(r rig) {
			r.Inject(armsim.Fault{Match: armsim.Puts(r.nsg), Times: 1, How: how})
			r.want(r.call("PUT", r.nsg, emptyGroup), want.status, "")
			time.Sleep(time.Second)
			if got := len(r.Record().Writes(r.nsg)); got != want.writes || r.State(r.nsg) != want.state {
				t.Errorf("effect %d: %d writes, %s", how, got, r.State(r.nsg))
			}
			r.want(r.call("PUT", r.nsg, emptyGroup), 200, "")
		})
	}
}

func TestReadsAreRationed(t *testing.T) {
	simulate(t, armsim.Options{}, func(r rig) {
		for range 250 {
			r.want(r.call("GET", r.a, ""), 200, "")
		}
		r.want(r.call("GET", r.a, ""), 429, "SubscriptionRequestsThrottled")
		time.Sleep(time.Second / 2)
		r.want(r.call("PUT", r.nsg, emptyGroup), 429, "")
		time.Sleep(time.Second / 2)
		r.want(r.call("GET", r.a, ""), 200, "")
		if got := r.Record(); got.EarlyCalls != 1 || got.Refusals()["SubscriptionRequestsThrottled"] != 2 {
			t.Errorf("%d early, %v", got.EarlyCalls, got.Refusals())
		}
	})
}

func TestWhatIsNotThere(t *testing.T) {
	simulate(t, armsim.Options{ReplicationLag: time.Second}, func(r rig) {
		r.want(r.call("GET", armsim.Group{Subscription: "other", Name: "shop"}.NSG("x"), ""), 404, "SubscriptionNotFound")
		r.want(r.call("GET", armsim.Group{Subscription: r.g.Subscription, Name: "x"}.NSG("x"), ""), 404, "ResourceGroupNotFound")
		r.want(r.call("PUT", r.g.NSG("new"), emptyGroup), 201, "")
		r.want(r.call("GET", r.g.NSG("new"), ""), 404, "ResourceNotFound")
		time.Sleep(time.Second)
		r.want(r.call("GET", strings.ToUpper(r.g.NSG("new")), ""), 200, `"name":"new"`)
	})
}

func TestAnOutsidersRuleOutlivesACancelledWrite(t *testing.T) {
	simulate(t, armsim.Options{}, func(r rig) {
		r.call("PUT", r.nsg, emptyGroup)
		if r.AddRule(r.nsg, armsim.Rule{Name: "clash", Priority: 500}, 0) || !r.AddRule(r.nsg, armsim.Rule{Name: "late", Priority: 600}, 0) {
			t.Fatal("only the free priority should be taken")
		}
		r.Supersede(r.nsg)
		if got, _ := json.Marshal(r.Rules(r.nsg)); len(r.Rules(r.nsg)) != 2 {
			t.Errorf("rules: %s", got)
		}
	})
}

func TestALongLifeLeavesNothingBehind(t *testing.T) {
	simulate(t, armsim.Options{Unrecorded: true}, func(r rig) {
		accepted := r.want(r.call("PUT", r.nsg, emptyGroup), 200, "Updating")
		time.Sleep(time.Minute)
		r.want(r.poll(accepted), 200, "Succeeded")
		time.Sleep(2 * time.Hour)
		r.want(r.poll(accepted), 404, "No such operation")
		if calls := r.Record().Calls; len(calls) > 0 {
			t.Errorf("%d calls were recorded", len(calls))
		}
	})
}

func TestANICIsInOneSubnet(t *testing.T) {
	simulate(t, armsim.Options{}, func(r rig) {
		nic := func(second string) string {
			return fmt.Sprintf(`{"location":"westus","properties":{"ipConfigurations":[
				{"name":"one","properties":{"subnet":{"id":%q}}},{"name":"two","properties":{"subnet":{"id":%q}}}]}}`, r.a, second)
		}
		r.want(r.call("PUT", r.g.NIC("vm0"), nic(r.b)), 400, "CannotUseDifferentSubnets")
		r.want(r.call("PUT", r.g.NIC("vm0"), nic(r.a)), 201, "Succeeded")
		r.want(r.call("GET", r.a, ""), 200, "ipConfigurations/two")
	})
}
