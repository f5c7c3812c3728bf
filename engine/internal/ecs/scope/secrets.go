package scope

import (
	"slices"
	"sync"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/internal/text"
)

// Secrets are the environment values that a step has met. Containers print theirs, and ECS quotes
// them in errors, so all text from either passes through Hide. The zero value knows none.
type Secrets struct {
	mu     sync.Mutex
	values []string
	// mask is built on first use: most steps never need one.
	mask *text.Mask
}

// Learn adds the values of a definition.
func (s *Secrets) Learn(definition *taskdef.Definition) { s.Add(definition.Values()...) }

// Add adds values.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := len(s.values)
	s.values = append(s.values, values...)
	slices.Sort(s.values)
	if s.values = slices.Compact(s.values); len(s.values) != known {
		s.mask = nil
	}
}

// Hide returns a text with every known value masked.
func (s *Secrets) Hide(message string) string {
	if message == "" {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mask == nil {
		s.mask = new(text.NewMask(s.values...))
	}
	return s.mask.Hide(message)
}

// HideIn masks the text of an error that a write was answered with.
func (s *Secrets) HideIn(err error) error {
	if err == nil {
		return nil
	}
	return &maskedError{s.Hide(err.Error()), err}
}

type maskedError struct {
	text string
	err  error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.err }
