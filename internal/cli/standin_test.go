package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"
)

const pluginName = "session-manager-plugin"

// An invocation is what the stand-in for the plugin was given.
type invocation struct {
	Args, Env []string
	Input     string
}

// standIn plays the plugin, and exits, if the test binary was started under its name. Variables say
// which version it is, and what it does once it has recorded its invocation.
func standIn() {
	if !strings.HasPrefix(filepath.Base(os.Args[0]), pluginName) {
		return
	}
	if os.Args[1] == "--version" {
		fmt.Println(os.Getenv("PLUGIN_VERSION"))
		os.Exit(0)
	}
	given, then := invocation{Args: os.Args[1:], Env: os.Environ()}, os.Getenv("PLUGIN_THEN")
	if term.IsTerminal(os.Stdin.Fd()) {
		_, _ = term.MakeRaw(os.Stdin.Fd())
	}
	if then == "read" {
		input, _ := io.ReadAll(io.LimitReader(os.Stdin, int64(len("ls\n\x04"))))
		given.Input = string(input)
	}
	signal.Ignore(os.Interrupt)
	record, _ := json.Marshal(given)
	_ = os.WriteFile("plugin.tmp", record, 0o600)
	_ = os.Rename("plugin.tmp", "plugin.json")
	fmt.Println("remote output")
	switch then {
	case "fail":
		os.Exit(3)
	case "wait":
		time.Sleep(time.Minute)
	}
	os.Exit(0)
}
