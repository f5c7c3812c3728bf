package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/spec"
)

const (
	// defaultTimeout is for a step's work. Its known waits come on top.
	defaultTimeout = 30 * time.Minute
	// usualRollout is about what a healthy rollout takes beside its waits.
	usualRollout = 2 * time.Minute
)

// givenTimeout is 0 if the default applies.
func (r *Run) givenTimeout(s *spec.Step) time.Duration { return cmp.Or(s.Timeout, r.req.Timeout) }

// timeout returns 0, for none, when logs are followed.
func (r *Run) timeout(s *spec.Step) time.Duration {
	if r.req.Follow {
		return 0
	}
	return cmp.Or(r.givenTimeout(s), defaultTimeout)
}

// explainTimeout adds to a plan what its waits mean for the step's timeout.
func (r *Run) explainTimeout(s *spec.Step, plan step.Plan) step.Plan {
	if len(plan.Waits) == 0 {
		return plan
	}
	var parts []string
	for _, wait := range plan.Waits {
		parts = append(parts, short(wait.Length)+" for "+wait.For)
	}
	waits, total := strings.Join(parts, ", "), plan.Waits.Total()
	setting := "--timeout"
	if s.Timeout > 0 {
		setting = "timeout"
	}
	switch given := r.givenTimeout(s); {
	case given == 0:
		plan.Notes = append(slices.Clip(plan.Notes), fmt.Sprintf("the timeout is %s: the usual %s, plus %s", short(defaultTimeout+total), short(defaultTimeout), waits))
	case given < total+usualRollout:
		plan.Warnings = append(slices.Clip(plan.Warnings), fmt.Sprintf("the %s of %s is too short for a rollout and its waits (%s), so the step may end unknown: raise it, or leave it out for %s",
			setting, short(given), waits, short(defaultTimeout+total)))
	}
	return plan
}

// short spells a duration without its trailing zero units: 1h30m.
func short(d time.Duration) string {
	text := d.String()
	if d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
