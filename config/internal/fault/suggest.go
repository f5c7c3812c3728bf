package fault

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord is the length beyond which a word is no slip of the finger.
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

// Or lists the choices as in "a, b or c".
func Or(choices []string) string {
	if len(choices) < 2 {
		return strings.Join(choices, "")
	}
	last := len(choices) - 1
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
