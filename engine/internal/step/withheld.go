package step

// Withheld stands for the part of a job that its journal does not hold, since it may be secret: a
// command, or the values of variables.
type Withheld struct {
	// Names are the variables whose values are missing.
	Names []string
	// Matches reports whether values, which a step has found in the cloud, are the missing ones.
	Matches func(values map[string]string) bool
	// Again is the command line that supplies what is missing.
	Again string
}

// An InputUser is a Step that uses what a journal withholds.
type InputUser interface {
	// NeedsInput reports whether a resume from this memo must be given that again.
	NeedsInput(memo Memo) bool
}
