package text

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
)

// shortestSecret is the length below which a value is not searched for: hiding every "1" and
// "true" would ruin the text around them and protect nothing.
const shortestSecret = 6

// A Mask hides known values wherever they occur in a text. The zero value hides nothing.
type Mask struct{ replacer *strings.Replacer }

// NewMask returns a Mask for the values as they are, as JSON spells them, and line by line.
func NewMask(values ...string) Mask {
	var forms []string
	for _, value := range values {
		quoted, _ := json.Marshal(value)
		forms = append(forms, value, string(quoted[1:len(quoted)-1]))
		for line := range strings.Lines(value) {
			forms = append(forms, strings.TrimSpace(line))
		}
	}
	forms = slices.DeleteFunc(forms, func(form string) bool { return len(form) < shortestSecret })
	if len(forms) == 0 {
		return Mask{}
	}
	// The replacer prefers earlier pairs, and a value may start with another.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, event.Mask)
	}
	return Mask{strings.NewReplacer(pairs...)}
}

// Hide returns s with every known value replaced by event.Mask.
func (m Mask) Hide(s string) string {
	if m.replacer == nil {
		return s
	}
	return m.replacer.Replace(s)
}
