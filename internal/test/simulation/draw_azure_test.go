package simulation

import (
	"fmt"

	"github.com/slipway/slipway/internal/sandbox/armsim"
)

func (w *world) drawNetwork() {
	w.Azure.SeedVNet(group.VNet("main"), "sub0", "sub1", "sub2")
	subnets := 0
	for i := range pick(w, 0, 1, 1, 2) {
		s := &step{kind: "nsg", name: fmt.Sprint("edge", i), rules: map[string]int{}}
		s.resource = group.NSG(s.name)
		rules := map[string]any{}
		for r := range 1 + w.dice.IntN(4) {
			name := fmt.Sprint("ours", r)
			s.rules[name] = 100 + 10*r
			rules[name] = map[string]any{"priority": s.rules[name], "port": 443 + r, "source": "Internet"}
		}
		s.body = map[string]any{"rules": rules}
		if w.chance(75) {
			w.Azure.SeedNSG(s.resource, armsim.Rule{Name: "theirs", Priority: 900, Port: "22"}, armsim.Rule{Name: "ours0", Priority: 300, Port: "1"})
			w.foreign[s.resource] = []string{"theirs"}
		}
		w.add(s)
		for ; subnets < 3 && w.chance(60); subnets++ {
			user := &step{kind: "subnet", name: fmt.Sprint("sub", subnets), group: s.resource}
			user.resource = group.Subnet("main", user.name)
			user.body = map[string]any{"virtual_network": "main", "security_group": s.name}
			w.addUser(user, s)
		}
		if w.chance(30) {
			user := &step{kind: "nic", name: fmt.Sprint("vm", i), group: s.resource, body: map[string]any{"security_group": s.name}}
			user.resource = group.NIC(user.name)
			w.Azure.SeedNIC(user.resource, group.Subnet("main", "sub0"))
			w.addUser(user, s)
		}
	}
}

// unknownField stands for all that a resource has and slipway does not know.
const unknownField = "properties.addedNextYear"

func (w *world) addUser(user, nsg *step) {
	w.Azure.Edit(user.resource, 0, func(doc armsim.Doc) { doc.Set(unknownField, "kept") })
	w.add(user, nsg.id())
}
