package ecspresso

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/config/internal/tree"
)

// setUpPlugins gives the scope the functions of the config's plugins.
func (s *scope) setUpPlugins(plugins []*tree.Node) {
	s.plugins = map[string]function{}
	s.sources = nil
	for _, plugin := range plugins {
		provided := s.provide(plugin)
		for _, plain := range slices.Sorted(maps.Keys(provided)) {
			name := plugin.Get("func_prefix").Str() + plain
			_, taken := s.plugins[name]
			always := builtins[name].call != nil && builtins[name].plugin == ""
			switch {
			case always && plugin.Get("name").Str() != "external": // listing ssm again is harmless
			case always || taken || name == "json_escape":
				s.faults.Add(plugin.At, "there is a function named %s already; give this plugin a func_prefix", tree.Quote(name))
				return
			default:
				s.plugins[name] = provided[plain]
			}
		}
	}
}

// provide returns a plugin's functions, by their names without its prefix.
func (s *scope) provide(plugin *tree.Node) map[string]function {
	name := plugin.Get("name")
	provided := maps.Clone(builtins)
	maps.DeleteFunc(provided, func(plain string, f function) bool {
		return !name.IsScalar() || f.plugin != name.Text && !strings.HasPrefix(plain, name.Text)
	})
	switch {
	case name == nil && !plugin.Is(tree.Invalid):
		s.faults.Add(plugin.At, "this plugin has no name; add one")
	case name.Str() == "external":
		return s.external(plugin)
	case name.Str() == "tfstate":
		lookup := s.stateLookup(plugin)
		for plain, f := range provided {
			f.call = lookup
			provided[plain] = f
		}
	}
	return provided
}
