package event

// Images are those of one revision, by the name of their container.
type Images map[string]string
