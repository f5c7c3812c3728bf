package step

import "time"

// A Wait is time that a step's work is set to let pass, however well it goes.
type Wait struct {
	// For names it to the operator: "linear steps".
	For    string
	Length time.Duration
}

// Waits follow one another.
type Waits []Wait

// Total is their length together.
func (w Waits) Total() (total time.Duration) {
	for _, wait := range w {
		total += wait.Length
	}
	return total
}
