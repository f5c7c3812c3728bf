package ecs

import (
	"errors"
	"slices"
	"sync"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/text"
)

// secrets are the environment values that a step has met. Containers print theirs, and ECS quotes
// them in errors, so all text from either passes through hide. The zero value knows none.
type secrets struct {
	mu     sync.Mutex
	values []string
	// mask is built on first use: most steps never need one.
	mask *text.Mask
}

func (s *secrets) learn(definition *taskdef.Definition) { s.add(definition.Values()...) }

func (s *secrets) add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := len(s.values)
	s.values = append(s.values, values...)
	slices.Sort(s.values)
	if s.values = slices.Compact(s.values); len(s.values) != known {
		s.mask = nil
	}
}

func (s *secrets) hide(said string) string {
	if said == "" {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mask == nil {
		s.mask = new(text.NewMask(s.values...))
	}
	return s.mask.Hide(said)
}

// hideIn masks the text of an error that a write was answered with.
func (s *secrets) hideIn(err error) error {
	if retry, ok := errors.AsType[*cloud.Retry](err); ok {
		retry.Err = s.hideIn(retry.Err)
		return err
	}
	if err == nil {
		return nil
	}
	return &maskedError{s.hide(err.Error()), err}
}

type maskedError struct {
	text string
	err  error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.err }
