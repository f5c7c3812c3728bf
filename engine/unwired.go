package engine

import (
	"context"
	"errors"

	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/spec"
)

// unwired refuses the steps of a cloud that newClouds does not have yet.
type unwired struct{ step.Setup }

var errUnwired = errors.New("this cloud is not supported yet")

func (*unwired) Prepare(context.Context, []*spec.Step) error              { return errUnwired }
func (*unwired) Steps(step.Job, *spec.Manifest, []*spec.Step) []step.Step { return nil }
func (*unwired) Close()                                                   {}

func (*unwired) ListServices(context.Context, step.Reader, spec.AWS) ([]string, error) {
	return nil, errUnwired
}
