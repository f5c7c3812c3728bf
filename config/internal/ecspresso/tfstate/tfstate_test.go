package tfstate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const sample = `{"version": 4,
"outputs": {
  "subnets": {"value": ["s-1", "s-2"], "type": ["list", "string"]},
  "account": {"value": 123456789012345678, "type": "number"},
  "password": {"value": "hunter2-hunter2", "type": "string", "sensitive": true}},
"resources": [
  {"mode": "managed", "type": "aws_vpc", "name": "main-a", "instances": [
    {"attributes": {"id": "vpc-1", "ipv6": null, "none": [], "tags": {"a.b": "x&y"}}},
    {"deposed": "0a1b", "attributes": {"id": "vpc-old"}}]},
  {"mode": "data", "type": "aws_vpc", "name": "main-a", "instances": [{"attributes": {"id": "vpc-data"}}]},
  {"mode": "managed", "type": "aws_subnet", "name": "n", "instances": [
    {"index_key": 0, "attributes": {"id": "s-1"}}, {"index_key": 1, "attributes": {"id": "s-2"}}]},
  {"module": "module.net[\"eu.1\"].module.lb", "mode": "managed", "type": "aws_lb", "name": "each", "instances": [
    {"index_key": "blue", "attributes": {"arn": "arn:blue"}}, {"index_key": "0", "attributes": {"arn": "arn:zero"}}]},
  {"mode": "managed", "type": "old", "name": "flat", "instances": [{"attributes_flat": {"id": "flat-1"}}]},
  {"mode": "data", "type": "terraform_remote_state", "name": "base", "instances": [
    {"attributes": {"outputs": {"value": {"zone": "z-1"}, "type": ["object", {"zone": "string"}]}}}]}]}`

func parsed(t testing.TB) *State {
	state, err := Parse([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	return state
}

var values = map[string]string{
	`aws_vpc.main-a.id`:          `"vpc-1"`,
	`data.aws_vpc.main-a.id`:     `"vpc-data"`,
	`aws_vpc.main-a.tags["a.b"]`: `"x&y"`,
	`aws_vpc.main-a.tags."a.b"`:  `"x&y"`,
	`aws_subnet.n[1].id`:         `"s-2"`,
	`aws_subnet.n`:               `[{"id":"s-1"},{"id":"s-2"}]`,
	`old.flat.id`:                `"flat-1"`,
	`output.subnets`:             `["s-1","s-2"]`,
	`output.subnets[-1]`:         `"s-2"`,
	`output.account`:             `123456789012345678`,
	`output.password`:            `"hunter2-hunter2"`,

	`module.net["eu.1"].module.lb.aws_lb.each["blue"].arn`: `"arn:blue"`,
	`module.net["eu.1"].module.lb.aws_lb.each["0"].arn`:    `"arn:zero"`,
	`module.net["eu.1"].module.lb.aws_lb.each`:             `{"0":{"arn":"arn:zero"},"blue":{"arn":"arn:blue"}}`,
	`data.terraform_remote_state.base.outputs.zone`:        `"z-1"`,
}

func TestLookup(t *testing.T) {
	state := parsed(t)
	for address, want := range values {
		got, err := state.Lookup(address)
		if string(got.JSON) != want || err != nil || (got.Secrets != nil) != (address == "output.password") {
			t.Errorf("%s = %s, %v; want %s", address, got, err, want)
		}
	}
}

func TestSensitiveAttributesAreSecrets(t *testing.T) {
	state, err := Parse([]byte(`{"version": 4, "resources": [{"type": "db", "name": "main", "instances": [{"index_key": 0,
		"attributes": {"host": "h", "login": {"word": "w"}, "keys": ["public", "private"], "unset": null},
		"sensitive_attributes": [[{"type": "get_attr", "value": "login"}], [{"type": "get_attr", "value": "unset"}],
			[{"type": "get_attr", "value": "keys"}, {"type": "index", "value": {"value": 1, "type": "number"}}]]}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]string{
		"db.main[0].host":       `[]`,
		"db.main[0].keys[0]":    `[]`,
		"db.main[0].keys[1]":    `["private"]`,
		"db.main[0].keys":       `["private"]`,
		"db.main[0].login.word": `["w"]`,
		"db.main[0]":            `[{"word":"w"} "private"]`,
		"db.main":               `[{"word":"w"} "private"]`,
	} {
		if got, err := state.Lookup(address); fmt.Sprintf("%s", got.Secrets) != want || err != nil {
			t.Errorf("the secrets of %s are %s, %v; want %s", address, got.Secrets, err, want)
		}
	}
}

func TestLookupSaysWhatIsMissing(t *testing.T) {
	state := parsed(t)
	for address, want := range map[string]string{
		`aws_vpc.main_a.id`:       `no such resource or output; did you mean "aws_vpc.main-a"?`,
		`aws_vpc.main-a.tag`:      `aws_vpc.main-a has no .tag; did you mean "tags"?`,
		`aws_vpc.main-a.ipv6`:     `it is null`,
		`aws_vpc.main-a.none[0]`:  `has 0 items`,
		`aws_subnet.n.id`:         `aws_subnet.n has no instance .id; its first is [0]`,
		`aws_subnet.n[2].id`:      `has no instance [2]`,
		`output.subnets.value[0]`: `leave out .value`,
		`output.password[0]`:      `output.password has no [0]`,
		`output.subnets | length`: `cannot be read from " | length" on`,
		``:                        `cannot be read`,
	} {
		if _, err := state.Lookup(address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}

func TestParseNamesTheCauseAndQuotesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": hunter2}":                  "not JSON at line 2",
		``:                                    "not JSON at line 1",
		`{"version": 3, "modules": []}`:       "version 3",
		`{"url": {"value": "hunter2"}}`:       "not a Terraform state",
		`{"version": "hunter2"}`:              "not a Terraform state",
		`{"encrypted_data": "aHVudGVyMg=="} `: "encrypted",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	for address := range values {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		path, err := parseAddress(address)
		if err != nil {
			return
		}
		if again, err := parseAddress(spell(path)); err != nil || !slices.Equal(again, path) {
			t.Errorf("%q is spelled %q, which reads as %v, %v", address, spell(path), again, err)
		}
	})
}

func FuzzState(f *testing.F) {
	for address := range values {
		f.Add(sample, address)
	}
	f.Add(`{"version": 3, "backend": {"type": "s3", "config": {"bucket": "b"}}}`, "a.b")
	f.Fuzz(func(t *testing.T, text, address string) {
		state, err := Parse([]byte(text))
		if err != nil {
			return
		}
		if value, err := state.Lookup(address); err == nil && (!json.Valid(value.JSON) || isNull(value.JSON)) {
			t.Errorf("%q gives %q", address, value)
		}
	})
}
