package wayback

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// boundsMember stands for the bounds where members of the settings are named.
const boundsMember = "autoscaling bounds"

// Bounds are some of the bounds of a service's autoscaling. nil is one that is left as it is.
type Bounds struct {
	Min *int32 `json:"min,omitempty"`
	Max *int32 `json:"max,omitempty"`
}

// Empty reports whether b has neither bound.
func (b Bounds) Empty() bool { return b == Bounds{} }

// Over returns b, with the bounds that it lacks taken from base.
func (b Bounds) Over(base Bounds) Bounds {
	return Bounds{cmp.Or(b.Min, base.Min), cmp.Or(b.Max, base.Max)}
}

// Unmet returns those of b from which live differs.
func (b Bounds) Unmet(live Bounds) Bounds {
	differing := func(bound, now *int32) *int32 {
		if now != nil && aws.ToInt32(bound) == *now {
			return nil
		}
		return bound
	}
	return Bounds{differing(b.Min, live.Min), differing(b.Max, live.Max)}
}

// Only returns those of b that other has too.
func (b Bounds) Only(other Bounds) Bounds {
	if other.Min == nil {
		b.Min = nil
	}
	if other.Max == nil {
		b.Max = nil
	}
	return b
}

// Without returns those of b that other lacks.
func (b Bounds) Without(other Bounds) Bounds {
	if other.Min != nil {
		b.Min = nil
	}
	if other.Max != nil {
		b.Max = nil
	}
	return b
}

// WithBounds is WithSettings for the bounds of autoscaling.
func (r Record) WithBounds(earlier, written Bounds) Record {
	r.Bounds, r.WrittenBounds = r.Bounds.Over(earlier.Only(written)), written.Over(r.WrittenBounds)
	return r
}
