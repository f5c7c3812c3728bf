package event

// Images are those of one revision, by the name of their container.
type Images map[string]string

// RevisionImages tells the images of a revision that the step's other events name. It comes once for
// each step and revision: before the first such event if the run has read the revision by then, and
// otherwise later, or never if it cannot be read.
type RevisionImages struct {
	Header
	Revision string `json:"revision"`
	Images   Images `json:"images"`
	// Main is the container that the others most likely serve.
	Main string `json:"main,omitempty"`
}
