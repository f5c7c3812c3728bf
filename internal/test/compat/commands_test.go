package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/slipway/slipway/internal/cli"
)

func TestCommandsAndFlags(t *testing.T) {
	root := cli.Command()
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	keep(t, "commands.txt", commandEntries(root))
}

func commandEntries(cmd *cobra.Command) []string {
	entries := []string{cmd.CommandPath()}
	for _, alias := range cmd.Aliases {
		entries = append(entries, cmd.CommandPath()+" alias "+alias)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		// A shorthand and each word of a choice have their own entries, so that they can be added.
		name, kind := cmd.CommandPath()+" --"+flag.Name, flag.Value.Type()
		if flag.Shorthand != "" {
			entries = append(entries, name+" shorthand -"+flag.Shorthand)
		}
		if strings.Contains(kind, "|") {
			for word := range strings.SplitSeq(kind, "|") {
				entries = append(entries, name+" takes "+word)
			}
			kind = "choice"
		}
		entries = append(entries, fmt.Sprintf("%s %s default %q", name, kind, flag.DefValue))
	})
	for _, child := range cmd.Commands() {
		entries = append(entries, commandEntries(child)...)
	}
	return entries
}
