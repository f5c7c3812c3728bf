// Manual writes the man pages and shell completions of a release. It is a program of its own so
// that the Markdown converter behind the man pages stays out of slipway.
//
//	go run ./internal/tools/manual FOLDER VERSION RFC3339-DATE
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/slipway/slipway/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: manual FOLDER VERSION RFC3339-DATE")
	}
	folder, version := os.Args[1], os.Args[2]
	date, err := time.Parse(time.RFC3339, os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	header := &doc.GenManHeader{Section: "1", Source: "slipway " + version, Manual: "slipway manual", Date: &date}
	if err := errors.Join(
		writeCompletions(filepath.Join(folder, "completions")),
		writeManPages(filepath.Join(folder, "man"), header),
	); err != nil {
		log.Fatal(err)
	}
}

func writeCompletions(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := cli.Command()
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(dir, "slipway.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "_slipway")),
		root.GenFishCompletionFile(filepath.Join(dir, "slipway.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(dir, "slipway.ps1")),
	)
}

func writeManPages(dir string, header *doc.GenManHeader) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := cli.Command()
	root.InitDefaultVersionFlag()
	nameValues(root)
	return doc.GenManTree(root, header, dir)
}

// nameValues makes a man page say --timeout=DURATION, as --help does. Left alone, cobra puts the
// zero value there, which is not the default.
func nameValues(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" {
			flag.DefValue, _ = pflag.UnquoteUsage(flag)
		}
	})
	for _, child := range cmd.Commands() {
		nameValues(child)
	}
}
