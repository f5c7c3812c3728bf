package permission

import (
	"encoding/json"
	"slices"
)

// Needs are the features in use, each with the resources that it is used on.
type Needs map[*Feature][]string

// Add notes a feature's use on some resources. One that is never given a resource takes any.
func (n Needs) Add(f *Feature, resources ...string) { n[f] = append(n[f], resources...) }

type statement struct {
	Sid, Effect      string
	Action, Resource []string
	Condition        map[string]map[string]string `json:",omitempty"`
}

// Policy returns the IAM policy that allows just these, as JSON that ends in a newline.
func (n Needs) Policy() string {
	statements := []statement{}
	for _, f := range Table {
		resources, used := n[f]
		if !used {
			continue
		}
		i := slices.IndexFunc(statements, func(s statement) bool { return s.Sid == f.sid })
		if i < 0 {
			i, statements = len(statements), append(statements, newStatement(f, resources))
		}
		statements[i].Action = sortedSet(slices.Concat(statements[i].Action, f.Actions()))
	}
	document, _ := json.MarshalIndent(struct { // strings always encode
		Version   string
		Statement []statement
	}{"2012-10-17", statements}, "", "  ")
	return string(document) + "\n"
}

func newStatement(f *Feature, resources []string) statement {
	s := statement{Sid: f.sid, Effect: "Allow", Resource: sortedSet(resources)}
	if len(resources) == 0 || slices.Contains(resources, "*") {
		s.Resource = []string{"*"}
	}
	if f.passedTo != "" {
		s.Condition = map[string]map[string]string{"StringEquals": {"iam:PassedToService": f.passedTo}}
	}
	return s
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
