//go:build !windows

package ssmplugin

import (
	"os"
	"syscall"
)

// keySignals are those that a terminal sends for a key, to the plugin as well as to us.
var keySignals = []os.Signal{os.Interrupt, syscall.SIGQUIT, syscall.SIGTSTP}
