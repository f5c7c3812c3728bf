package wayback

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slipway/slipway/engine/internal/ecs/settings"
)

// A State is what a service has now of the things that a record speaks of.
type State struct {
	Settings settings.Settings
	// Tags are the values of those that differ from the record's.
	Tags Tags
	// Bounds is empty if the service is not autoscaled.
	Bounds Bounds
}

// A Remainder is the settings, tags and bounds of an old record, sorted by what has become of them.
type Remainder struct {
	// Record has those that are still as the step wrote them.
	Record
	// Theirs names those that somebody else has changed since, which are left alone.
	Theirs []string
	// SomeBack says that at least one has its earlier value again.
	SomeBack bool
}

// Remaining compares the record with the service as it is some time after the run. Where the record
// does not have what was written, a value other than the earlier one counts as the step's.
func (r Record) Remaining(now State) Remainder {
	unmet, bounds := r.Settings.Unmet(now.Settings), r.Bounds.Unmet(now.Bounds)
	rest := Remainder{Record: r, SomeBack: len(unmet) < len(r.Settings) || len(now.Tags) < len(r.Tags) || bounds != r.Bounds}

	for _, member := range r.Written.Unmet(now.Settings).Members() {
		if unmet[member] != nil {
			rest.Theirs = append(rest.Theirs, member)
		}
	}
	rest.Settings = unmet.Without(rest.Theirs...)

	rest.Tags = Tags{}
	for _, key := range slices.Sorted(maps.Keys(now.Tags)) {
		written, known := r.WrittenTags[key]
		if asWritten := now.Tags[key] != nil && *now.Tags[key] == aws.ToString(written); known && !asWritten {
			rest.Theirs = append(rest.Theirs, "tag "+key)
		} else {
			rest.Tags[key] = r.Tags[key]
		}
	}

	rest.Bounds = bounds.Without(r.WrittenBounds.Unmet(now.Bounds))
	if after := rest.Bounds.Over(now.Bounds); aws.ToInt32(after.Min) > aws.ToInt32(after.Max) {
		rest.Bounds = Bounds{}
	}
	if rest.Bounds != bounds {
		rest.Theirs = append(rest.Theirs, boundsMember)
	}
	return rest
}
