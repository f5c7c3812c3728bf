package event

// Variables lists the variables and secrets of the revision that a service runs. A run of
// [VerbVariables] reports one for each step, in place of a plan and a verdict.
type Variables struct {
	Header
	Revision string `json:"revision"`
	// Variables are sorted by container and name.
	Variables []Variable `json:"variables"`
}

// A Variable is one name in a container's environment.
type Variable struct {
	Container string `json:"container"`
	Name      string `json:"name"`
	// Secret means that ECS reads the value from ValueFrom, an ARN or a parameter's name.
	Secret    bool   `json:"secret"`
	ValueFrom string `json:"value_from,omitempty"`
	// Value is nil in a run's events. [ValuesQuery] is answered with one change for each variable, in
	// the same order, whose To is the value, or nil for a secret.
	Value *string `json:"value,omitempty"`
}
