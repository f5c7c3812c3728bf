package azure_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
)

var seeds = flag.Uint64("seeds", 100, "how many random worlds the property test tries")

// Whatever the live group, the manifest, the faults and the moments at which others write, our
// rules end as asked and nothing of theirs is lost. A failing seed replays with -run.
func TestOursEndAsAskedAndNothingOfTheirsIsLost(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			dice := rand.New(rand.NewPCG(seed, 1))
			options := armsim.Options{
				Seed: seed, OperationTime: time.Duration(1+dice.IntN(6000)) * time.Millisecond,
				Locks: armsim.LockStyle(dice.IntN(4)), Dependencies: armsim.DependencyStyle(dice.IntN(3)),
				CapitalKeys: dice.IntN(2) == 0, CapitalIDs: dice.IntN(2) == 0,
			}
			simulate(t, options, "", func(t *testing.T, w fixture) {
				w.Engine.StateDir = ""
				want := randomGroup(w, dice)
				added := injectOutsideWrites(w, dice)
				for _, fault := range []armsim.Fault{
					{How: armsim.LoseRequest}, {How: armsim.LoseReply}, {How: armsim.CutBody}, {How: armsim.AfterEffect},
					{Error: armsim.GatewayError()}, {Error: armsim.Throttled(3 * time.Second)}, {How: armsim.InPoll, Error: armsim.Superseded()},
				} {
					fault.Rate, fault.Times = dice.Float64()/5+0.001, 1
					w.Azure.Inject(fault)
				}

				w.Deploy().WantExit(event.ExitOK)
				time.Sleep(time.Minute)

				maps.Copy(want, added)
				got := map[string]armsim.Rule{}
				for _, rule := range w.Azure.Rules(edge) {
					rule.Name = strings.ToLower(rule.Name)
					got[rule.Name] = rule
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Error(diff)
				}
				w.wantAttached(web)
				w.wantText(w.Azure.Get(edge).At("tags"), "theirs:kept")
				if record := w.Azure.Record(); len(record.Overlaps) > 0 || slices.Contains(record.Displaced, edge) {
					t.Errorf("overlaps %v, displaced %v", record.Overlaps, record.Displaced)
				}
			})
		})
	}
}

func randomRule(dice *rand.Rand, name string, priority int) armsim.Rule {
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	return armsim.Rule{
		Name: name, Priority: priority, Direction: pick("Inbound", "Outbound"), Access: pick("Allow", "Deny"), Protocol: pick("Tcp", "Udp", "*"),
		Source: pick("*", "Internet", "10.1.0.0/16", "10.2.0.0/16,10.3.0.0/16"), SourcePort: "*",
		Destination: pick("*", "10.0.1.4"), Port: pick("*", "22", "80,443", "8000-8100"),
	}
}

// randomGroup seeds a group, writes a manifest for it, and returns the rules that must result.
func randomGroup(w fixture, dice *rand.Rand) map[string]armsim.Rule {
	want, exclusive := map[string]armsim.Rule{}, dice.IntN(3) == 0
	var live []armsim.Rule
	var listed []string
	// Ours draw from one pool of priorities before and after, so that they often swap.
	before, after := dice.Perm(8), dice.Perm(8)
	for i := range dice.IntN(8) {
		name := fmt.Sprint("ours", i)
		rule := randomRule(dice, name, 100+after[i])
		if dice.IntN(2) == 0 {
			live = append(live, randomRule(dice, strings.ToUpper(name), 100+before[i]))
		}
		if dice.IntN(4) == 0 {
			listed = append(listed, name+": {absent: true}")
			continue
		}
		list := func(values string) string { return `["` + strings.ReplaceAll(values, ",", `", "`) + `"]` }
		want[name], listed = rule, append(listed, fmt.Sprintf("%s: {priority: %d, direction: %s, access: %s, protocol: %q, source: %s, destination: %s, port: %s}",
			name, rule.Priority, rule.Direction, rule.Access, rule.Protocol, list(rule.Source), list(rule.Destination), list(rule.Port)))
	}
	for i := range dice.IntN(6) {
		prefix := []string{"stray", "keep-", "k8s-azure-lb_"}[dice.IntN(3)]
		rule := randomRule(dice, fmt.Sprint(prefix, i), 500+i)
		if live = append(live, rule); !exclusive || prefix != "stray" {
			want[rule.Name] = rule
		}
	}
	w.Azure.SeedNSG(edge, live...)
	w.Azure.Edit(edge, 0, func(d armsim.Doc) { d.Set("tags.theirs", "kept") })
	w.Manifest(fmt.Sprintf("security_groups: {edge: {exclusive: %v, keep: [keep-*], tags: {ours: x}, rules: {%s}}}\n", exclusive, strings.Join(listed, ", ")) + attachWeb)
	return want
}

// injectOutsideWrites has outsiders write just before and just after random calls, above all around a write. It
// returns the rules that they will have added.
func injectOutsideWrites(w fixture, dice *rand.Rand) map[string]armsim.Rule {
	var mu sync.Mutex
	added, left := map[string]armsim.Rule{}, 8
	hook := func(call armsim.Call) {
		mu.Lock()
		defer mu.Unlock()
		if left == 0 || dice.IntN(2) > 0 || call.Method != http.MethodPut && dice.IntN(8) > 0 {
			return
		}
		left--
		takes := time.Duration(dice.IntN(3)*dice.IntN(2000)) * time.Millisecond
		switch dice.IntN(5) {
		case 0:
			w.Azure.Supersede(edge)
		case 1:
			w.Azure.Hold(shop.Subnet("main", "spare"), takes)
			return
		}
		// One that came before the plan would be fair game for exclusive, so it is named to be kept.
		prefix := "keep-late"
		if call.Method == http.MethodPut {
			prefix = "late"
		}
		if rule := randomRule(dice, fmt.Sprint(prefix, left), 1000+left); w.Azure.AddRule(edge, rule, takes) {
			added[rule.Name] = rule
		}
	}
	w.Azure.Before(hook)
	w.Azure.After(hook)
	return added
}
