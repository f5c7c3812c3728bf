package ecsdoc

import (
	"errors"
	"fmt"

	"github.com/slipway/slipway/internal/spec"
)

// CheckOmitted returns a fault for each member that a service definition omits and that merged, the
// settings as they will be sent, still lacks. A block that merged does not have is not sent.
func CheckOmitted(omitted []spec.Omission, merged Object) error {
	var faults []error
	for _, o := range omitted {
		block := merged
		for _, key := range o.Block {
			block, _ = block[key].(Object)
		}
		if block != nil && block[o.Member] == nil {
			faults = append(faults, fmt.Errorf("%s at %s has no %s, and the service has none to keep: add one, or remove the block",
				o.Block[len(o.Block)-1], o.At, o.Member))
		}
	}
	return errors.Join(faults...)
}
