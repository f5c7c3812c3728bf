// Package tfstate looks values up in a Terraform state, by the addresses that ecspresso takes.
// A state holds secrets, so no error quotes a value from it.
package tfstate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/config/internal/fault"
)

// A State is a parsed state file. It is not safe for concurrent use.
type State struct {
	// Backend is set when the file only points at the state, as .terraform/terraform.tfstate does.
	Backend *Backend
	// roots are the outputs, resources and instances, by address.
	roots map[string]root
	// found keeps a loop of look-ups from parsing a large resource again each time.
	found map[string]Value
}

// A Value is what an address names.
type Value struct {
	// JSON is compact, and never null.
	JSON json.RawMessage
	// Secrets are the parts of it that Terraform marks as sensitive, or all of it.
	Secrets []json.RawMessage
}

// A Backend is where a state is kept. Config has the settings of the "s3" and "local" types.
type Backend struct {
	Type   string
	Config struct {
		Bucket, Key, Region, Path string
		WorkspaceKeyPrefix        string `json:"workspace_key_prefix"`
		WorkspaceDir              string `json:"workspace_dir"`
	}
}

type root struct {
	value json.RawMessage
	// sensitive are paths into value. An empty one stands for all of it.
	sensitive [][]segment
	// instances stands in for value in a resource with count or for_each.
	instances []instance
}

type file struct {
	Version       int
	EncryptedData string `json:"encrypted_data"`
	Backend       *Backend
	Outputs       map[string]struct {
		Value     json.RawMessage
		Sensitive bool
	}
	Resources []resource
}

type resource struct {
	Module, Mode, Type, Name string
	Instances                []instance
}

type instance struct {
	IndexKey            json.RawMessage `json:"index_key"`
	Deposed             string
	Attributes          json.RawMessage
	AttributesFlat      json.RawMessage `json:"attributes_flat"`
	SensitiveAttributes json.RawMessage `json:"sensitive_attributes"`
}

func (i instance) root() root { return root{value: i.Attributes, sensitive: i.sensitivePaths()} }

// key returns the instance's index, if it has one.
func (i instance) key() (segment, bool) { return segmentOf(i.IndexKey) }

// segmentOf reads a number as an index, and a string as a name.
func segmentOf(key json.RawMessage) (s segment, ok bool) {
	if isNull(key) {
		return s, false
	}
	s.indexed = json.Unmarshal(key, &s.index) == nil
	return s, s.indexed || json.Unmarshal(key, &s.name) == nil
}

const pullAdvice = "`terraform state pull` prints one"

// Parse reads a state of format version 4, or a pointer to one.
func Parse(data []byte) (*State, error) {
	var f file
	var syntax *json.SyntaxError
	switch err := json.Unmarshal(data, &f); {
	case errors.As(err, &syntax):
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("it is not JSON at line %d, so not a Terraform state; %s", line, pullAdvice)
	case f.EncryptedData != "":
		return nil, errors.New("it is encrypted; `tofu state pull` prints it in the clear")
	case err != nil || f.Version == 0:
		return nil, errors.New("it is not a Terraform state; " + pullAdvice)
	case f.Backend != nil:
		return &State{Backend: f.Backend}, nil
	case f.Version != 4:
		return nil, fmt.Errorf("its format is version %d, and only version 4 (Terraform 0.12 and later) is read", f.Version)
	}
	s := &State{roots: map[string]root{}, found: map[string]Value{}}
	for name, output := range f.Outputs {
		r := root{value: output.Value}
		if output.Sensitive {
			r.sensitive = [][]segment{nil}
		}
		s.roots["output"+segment{name: name}.String()] = r
	}
	for _, r := range f.Resources {
		s.add(r)
	}
	return s, nil
}

func (s *State) add(r resource) {
	var path []segment
	if r.Module != "" {
		var err error
		if path, err = parseAddress(r.Module); err != nil {
			return // no address can reach it
		}
	}
	if r.Mode == "data" {
		path = append(path, segment{name: "data"})
	}
	address := spell(append(path, segment{name: r.Type}, segment{name: r.Name}))
	var indexed []instance
	for _, i := range r.Instances {
		if i.Deposed != "" {
			continue // on its way out, beside its replacement
		}
		if isNull(i.Attributes) {
			i.Attributes = i.AttributesFlat
		}
		if r.Type == "terraform_remote_state" {
			i.Attributes = unwrapOutputs(i.Attributes)
		}
		if key, ok := i.key(); ok {
			s.roots[address+key.String()] = i.root()
			indexed = append(indexed, i)
		} else {
			s.roots[address] = i.root()
		}
	}
	if indexed != nil {
		s.roots[address] = root{instances: indexed}
	}
}

// unwrapOutputs removes the {value, type} layer from a remote state's outputs.
func unwrapOutputs(attributes json.RawMessage) json.RawMessage {
	var members, outputs map[string]json.RawMessage
	if json.Unmarshal(attributes, &members) != nil || json.Unmarshal(members["outputs"], &outputs) != nil || outputs["value"] == nil {
		return attributes
	}
	members["outputs"] = outputs["value"]
	return marshal(members)
}

// Lookup returns the value at address. A null is an error.
func (s *State) Lookup(address string) (Value, error) {
	if v, ok := s.found[address]; ok {
		return v, nil
	}
	path, err := parseAddress(address)
	if err != nil {
		return Value{}, err
	}
	for n := len(path); n > 0; n-- {
		r, ok := s.roots[spell(path[:n])]
		if !ok {
			continue
		}
		if r.instances != nil {
			if n < len(path) {
				first, _ := r.instances[0].key()
				return Value{}, fmt.Errorf("%s has no instance %s; its first is %s", spell(path[:n]), path[n], first)
			}
			r.value = collect(r.instances)
		}
		found, err := descend(r.value, path, n)
		if err != nil {
			return Value{}, err
		}
		s.found[address] = Value{found, r.secrets(path[n:], found)}
		return s.found[address], nil
	}
	known, near := slices.Sorted(maps.Keys(s.roots)), ""
	for n := len(path); n > 0 && near == ""; n-- {
		near = suggest(spell(path[:n]), known)
	}
	return Value{}, fmt.Errorf("the state has no such resource or output%s", near)
}

// collect returns the instances of a count as an array, and those of a for_each as an object.
func collect(instances []instance) json.RawMessage {
	var list []json.RawMessage
	named := map[string]json.RawMessage{}
	for _, i := range instances {
		if key, _ := i.key(); key.indexed {
			list = append(list, i.Attributes)
		} else {
			named[key.name] = i.Attributes
		}
	}
	if list != nil {
		return marshal(list)
	}
	return marshal(named)
}

// descend follows path[n:] into value, which is what path[:n] names.
func descend(value json.RawMessage, path []segment, n int) (json.RawMessage, error) {
	for ; n < len(path); n++ {
		var (
			items   []json.RawMessage
			members map[string]json.RawMessage
		)
		switch step := path[n]; {
		case step.indexed && json.Unmarshal(value, &items) == nil:
			if step.index < -len(items) || step.index >= len(items) {
				return nil, fmt.Errorf("%s has %d items, so no %s", spell(path[:n]), len(items), step)
			}
			value = items[(step.index+len(items))%len(items)]
		case !step.indexed && json.Unmarshal(value, &members) == nil && members[step.name] != nil:
			value = members[step.name]
		case step.name == "value" && n == 2 && path[0].name == "output":
			return nil, fmt.Errorf("%s is the value already; leave out .value", spell(path[:n]))
		default:
			return nil, fmt.Errorf("%s has no %s%s", spell(path[:n]), step, suggest(step.name, slices.Sorted(maps.Keys(members))))
		}
	}
	if isNull(value) {
		return nil, errors.New("it is null in the state")
	}
	return marshal(value), nil
}

func suggest(word string, known []string) string {
	return strings.TrimSuffix("; "+fault.Suggest(word, known, ""), "; ")
}

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// marshal compacts JSON that has been parsed once already, so it cannot fail.
func marshal[T json.RawMessage | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return json.RawMessage(strings.TrimSpace(b.String()))
}
