package spec

import (
	"path"
	"strings"
)

// IsGlob reports whether a name on a command line is a pattern. No key or id has these characters.
func IsGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// Matches reports whether a name or a glob stands for the step, by its key or by its id. A glob that
// is malformed matches nothing.
func (s *Step) Matches(pattern string) bool {
	byKey, _ := path.Match(pattern, s.Key)
	byID, _ := path.Match(pattern, s.ID())
	return byKey || byID
}
