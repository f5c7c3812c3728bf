package stream

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
)

// ScrubAnswer makes an answer as safe as an event, except for the environment values that the
// operator asked to see.
func (s *Stream) ScrubAnswer(a event.Answer) event.Answer {
	scrub(reflect.ValueOf(&a).Elem(), s.currentMask())
	return a
}

// ScrubError does the same for an error's text, line by line.
func (s *Stream) ScrubError(err error) error { return ScrubError(err, s.currentMask()) }

// ScrubError returns err with its secrets hidden and each line cleaned.
func ScrubError(err error, mask text.Mask) error {
	if err == nil {
		return nil
	}
	lines := strings.Split(mask.Hide(err.Error()), "\n")
	for i, line := range lines {
		lines[i] = text.Clean(line)
	}
	if safe := strings.Join(lines, "\n"); safe != err.Error() {
		return errors.New(safe)
	}
	return err
}

func scrubEvent(e event.Event, mask text.Mask) {
	switch e := e.(type) {
	case *event.RunStarted:
		// Step ids must stay what later headers say, even if a secret happens to spell one.
		mask = text.Mask{}
	case *event.Planned:
		needs := e.Needs
		defer func() { e.Needs = needs }()
		e.Changes = slices.Clone(e.Changes)
		for i := range e.Changes {
			if c := &e.Changes[i]; c.Masked {
				c.From, c.To = hidden(c.From), hidden(c.To)
			}
		}
	}
	scrub(reflect.ValueOf(e).Elem(), mask)
}

func hidden(value *string) *string {
	if value == nil {
		return nil
	}
	return new(event.Mask)
}

// scrub masks and cleans every text in v, by reflection so that no new field can be forgotten. It
// copies what v points to, which the sender may still hold, and turns nil lists into empty ones,
// which JSON spells [].
func scrub(v reflect.Value, mask text.Mask) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			// A string from the AWS SDK pins 4 KiB of its reply, and a reader may keep events for days.
			v.SetString(strings.Clone(text.Clean(mask.Hide(v.String()))))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			fresh := reflect.New(v.Type().Elem())
			fresh.Elem().Set(v.Elem())
			scrub(fresh.Elem(), mask)
			v.Set(fresh)
		}
	case reflect.Slice:
		fresh := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(fresh, v)
		for i := range fresh.Len() {
			scrub(fresh.Index(i), mask)
		}
		v.Set(fresh)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[event.Header]() {
			return
		}
		for _, field := range v.Fields() {
			if field.CanSet() {
				scrub(field, mask)
			}
		}
	}
}
