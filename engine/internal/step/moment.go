package step

import (
	"fmt"
	"time"
)

// A Moment is a time in the past that an operator has named. The zero value is none.
type Moment struct {
	At time.Time
	// Relative says that it was given as a duration ago, so that At is by this machine's clock.
	Relative bool
}

// ParseMoment reads a duration ago, which it counts from now, or a time in RFC 3339.
func ParseMoment(text string) (Moment, error) {
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return Moment{At: time.Now().Add(-ago).Round(0), Relative: true}, nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil && !at.IsZero() {
		return Moment{At: at}, nil
	}
	return Moment{}, fmt.Errorf("%q is not a time: give a duration ago, such as 30m or 48h, or RFC 3339, such as 2026-01-31T09:30:00Z", text)
}

// ByClock returns the moment by the clock of a cloud whose time is now.
func (m Moment) ByClock(now time.Time) time.Time {
	if m.Relative {
		return now.Add(-time.Since(m.At))
	}
	return m.At
}
