package azure_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

var (
	shop    = armsim.Group{Subscription: armsim.DefaultSubscription, Name: "shop"}
	edge    = shop.NSG("edge")
	network = shop.VNet("main")
	web     = shop.Subnet("main", "web")
	vm0     = shop.NIC("vm0")

	balancer = armsim.Rule{Name: "k8s-azure-lb_allow_IPv4_1", Priority: 500, Port: "8080"}
)

const (
	httpsRule = "security_groups: {edge: {rules: {https: {priority: 100, port: 443, source: Internet}}}}\n"
	attachWeb = "subnets: {web: {virtual_network: main, security_group: edge}}\n"
	attachVM  = "network_interfaces: {vm0: {security_group: edge}}\n"

	groupLink = "properties.networkSecurityGroup.id"
)

// A fixture has the group edge with one foreign rule, and the network main with the subnets web, app,
// data and spare. The NIC vm0 is in web.
type fixture struct {
	*enginetest.Rig
	t testing.TB
}

func newFixture(t testing.TB, rig *enginetest.Rig) fixture {
	rig.Azure.SeedNSG(edge, balancer)
	rig.Azure.SeedVNet(network, "web", "app", "data", "spare")
	rig.Azure.SeedNIC(vm0, web)
	return fixture{rig, t}
}

func simulate(t *testing.T, o armsim.Options, manifest string, test func(*testing.T, fixture)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{Azure: o}, func(t *testing.T, rig *enginetest.Rig) {
		rig.Manifest(manifest)
		test(t, newFixture(t, rig))
	})
}

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func manyRules(n int) string {
	return "security_groups:\n  edge:\n    rules:\n" + lines(n, func(i int) string {
		return fmt.Sprintf("      r%d: {priority: %d, port: %d, source: Internet}", i, 1000+i, 9000+i)
	})
}

func once(match func(armsim.Call) bool, do func()) func(armsim.Call) {
	do = sync.OnceFunc(do)
	return func(call armsim.Call) {
		if match(call) {
			do()
		}
	}
}

func (w fixture) wantRules(names ...string) {
	w.t.Helper()
	var got []string
	for _, rule := range w.Azure.Rules(edge) {
		got = append(got, rule.Name)
	}
	if !slices.Equal(got, names) || w.Azure.State(edge) != "Succeeded" {
		w.t.Fatalf("edge is %s with rules %v, want %v", w.Azure.State(edge), got, names)
	}
}

func (w fixture) wantAttached(ids ...string) {
	w.t.Helper()
	for _, id := range ids {
		if got := w.Azure.Get(id).Text(groupLink); !strings.EqualFold(got, edge) || w.Azure.State(id) != "Succeeded" {
			w.t.Fatalf("%s is %s with group %q", id, w.Azure.State(id), got)
		}
	}
}

func (w fixture) wantWrites(id string, n int) {
	w.t.Helper()
	if got := len(w.Azure.Record().Writes(id)); got != n {
		w.t.Fatalf("%d accepted writes to %q, want %d", got, id, n)
	}
}

// wantWellBehaved checks that slipway kept to Azure's rules, and met only the given refusals.
func (w fixture) wantWellBehaved(refusals map[string]int) {
	w.t.Helper()
	record := w.Azure.Record()
	if len(record.Overlaps)+len(record.Displaced)+record.EarlyCalls+record.EarlyPolls > 0 {
		w.t.Errorf("overlaps %v, displaced %v, %d early calls, %d early polls", record.Overlaps, record.Displaced, record.EarlyCalls, record.EarlyPolls)
	}
	if diff := cmp.Diff(refusals, record.Refusals(), cmpopts.EquateEmpty()); diff != "" {
		w.t.Errorf("refusals: %s", diff)
	}
	for _, call := range record.Calls {
		if conditional := call.IfMatch+call.IfNoneMatch != ""; conditional != (call.Method == http.MethodPut) {
			w.t.Errorf("%s %s has If-Match %q, If-None-Match %q", call.Method, call.ID, call.IfMatch, call.IfNoneMatch)
		}
	}
}

// wantOnly deploys, and checks that the resource then differs from before in nothing but change.
func (w fixture) wantOnly(id string, change func(armsim.Doc)) {
	w.t.Helper()
	want := w.Azure.Get(id)
	change(want)
	w.Deploy().WantExit(event.ExitOK)
	noEtags := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "etag" })
	if diff := cmp.Diff(want, w.Azure.Get(id), noEtags); diff != "" {
		w.t.Error(diff)
	}
}

func (w fixture) wantBackoff(out *enginetest.Session, step string, reason event.Reason, detail string) *event.Backoff {
	w.t.Helper()
	for _, b := range enginetest.All[*event.Backoff](out, step) {
		if b.Reason == reason && strings.Contains(b.Detail, detail) {
			return b
		}
	}
	w.t.Fatalf("no %s backoff of %s says %q:\n%s", reason, step, detail, out)
	return nil
}

func (w fixture) wantText(got any, texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(got), text) {
			w.t.Errorf("%q lacks %q", got, text)
		}
	}
}

func planOf(out *enginetest.Session, step string) *event.Planned {
	return enginetest.Last[*event.Planned](out, step)
}

func changesOf(plan *event.Planned) (lines []string) {
	for _, c := range plan.Changes {
		side := func(value *string) string {
			if value == nil {
				return "nothing"
			}
			return *value
		}
		lines = append(lines, c.Path+": "+side(c.From)+" > "+side(c.To))
	}
	return lines
}
