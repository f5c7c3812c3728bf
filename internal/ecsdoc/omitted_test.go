package ecsdoc

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/spec"
)

func TestCheckOmitted(t *testing.T) {
	omitted := []spec.Omission{{Block: []string{"network", "vpc"}, Member: "subnets", At: spec.Position{File: "s.json", Line: 3, Column: 7}}}
	for _, merged := range []Object{{}, {"network": Object{}}, {"network": Object{"vpc": Object{"subnets": []any{}}}}} {
		if err := CheckOmitted(omitted, merged); err != nil {
			t.Errorf("%v: %v", merged, err)
		}
	}
	err := CheckOmitted(omitted, Object{"network": Object{"vpc": Object{}}})
	if err == nil || !strings.Contains(err.Error(), "vpc at s.json:3:7 has no subnets") {
		t.Errorf("got %v", err)
	}
}
