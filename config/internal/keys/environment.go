package keys

import "github.com/slipway/slipway/config/internal/shape"

// EnvironmentName is a key of `environments`.
var EnvironmentName = shape.Matching(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`, "up to 64 letters, digits, _, . and -")

// Environment is a value of `environments`. Its keys are read once they are laid over the manifest's.
var Environment = func() *shape.Shape {
	absent := []shape.Member{{Name: "absent", Shape: shape.Truth, Doc: "Leave the step out of this environment."}}
	var members []shape.Member
	for _, m := range topBlocks {
		m.Deferred = true
		members = append(members, m)
	}
	for _, s := range Sections {
		members = append(members, s.member(structure(s.Step.Name+"InEnvironment", s.Step.Members, absent)))
	}
	return structure("environment", members)
}()
