package fault

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord is the length beyond which a word is not treated as a typo.
const longestWord = 100

// Suggest returns `did you mean "x"?` if one of known is close to word, else the fallback.
func Suggest(word string, known []string, fallback string) string {
	if len(word) > longestWord {
		return fallback
	}
	word = strings.ToLower(word)
	best, distance := "", max(2, len(word)/4)+1
	for _, candidate := range known {
		if gap := len(candidate) - len(word); gap >= distance || -gap >= distance {
			continue
		}
		if d := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); d < distance && d < len(word) {
			best, distance = candidate, d
		}
	}
	if best == "" {
		return fallback
	}
	return fmt.Sprintf("did you mean %q?", best)
}

// SuggestAmong is Suggest for candidates that may run to thousands. After many faults it gives the
// fallback at once, so that a file that is wrong throughout is refused quickly.
func (l *List) SuggestAmong(word string, known func() []string, fallback string) string {
	const patience = 500_000
	if l.compared > patience {
		return fallback
	}
	candidates := known()
	l.compared += len(candidates)
	return Suggest(word, candidates, fallback)
}

// Or lists the choices as in "a, b or c".
func Or(choices []string) string {
	if len(choices) < 2 {
		return strings.Join(choices, "")
	}
	last := len(choices) - 1
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
