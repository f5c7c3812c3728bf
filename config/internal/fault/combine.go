package fault

import "strings"

// Combine joins the lists of several readings of the same files, of which lists[i] is called
// names[i]. What they all found is said once, as it is. The rest opens with who found it.
func Combine(names []string, lists []*List) *List {
	all := &List{}
	var faults, warnings []*set
	for _, l := range lists {
		all.count += l.count
		faults, warnings = append(faults, &l.faults), append(warnings, &l.warnings)
	}
	all.faults, all.warnings = combine(names, faults), combine(names, warnings)
	return all
}

func combine(names []string, sets []*set) (all set) {
	foundBy := map[entry][]string{}
	var distinct []entry
	for i, s := range sets {
		for _, e := range s.entries {
			if foundBy[e.problem()] == nil {
				distinct = append(distinct, e)
			}
			foundBy[e.problem()] = append(foundBy[e.problem()], names[i])
		}
	}
	for _, e := range distinct {
		if some := foundBy[e.problem()]; len(some) < len(names) {
			e.message = "in " + strings.Join(some, ", ") + ": " + e.message
		}
		all.add(e.at, "%s", []any{e.message})
	}
	return all
}
