package tfstate

import (
	"encoding/json"
	"slices"
)

// A pathStep is one step of an entry of sensitive_attributes. Its value is an attribute's name, or
// an index wrapped as {value, type}.
type pathStep struct{ Value json.RawMessage }

// sensitivePaths returns the attributes that Terraform hides in its own output. The list's format
// is Terraform's to change, so a path ends early where it is not understood.
func (i instance) sensitivePaths() (paths [][]segment) {
	var entries [][]pathStep
	_ = json.Unmarshal(i.SensitiveAttributes, &entries) // older states have none
	for _, steps := range entries {
		var path []segment
		for _, step := range steps {
			_ = json.Unmarshal(step.Value, &step) // a name has no wrapper
			s, ok := segmentOf(step.Value)
			if !ok {
				break
			}
			path = append(path, s)
		}
		paths = append(paths, path)
	}
	return paths
}

// secrets returns the sensitive values in what path names below the root, which is found.
func (r root) secrets(path []segment, found json.RawMessage) (values []json.RawMessage) {
	for _, i := range r.instances {
		values = append(values, i.root().secrets(nil, i.Attributes)...)
	}
	for _, hidden := range r.sensitive {
		if shared := min(len(hidden), len(path)); !slices.Equal(hidden[:shared], path[:shared]) {
			continue
		}
		if len(hidden) <= len(path) {
			return []json.RawMessage{found}
		}
		if value, err := descend(found, hidden, len(path)); err == nil {
			values = append(values, value)
		}
	}
	return values
}
