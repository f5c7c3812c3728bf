package ssmplugin

import "os"

// keySignals are those that a terminal sends for a key, to the plugin as well as to us.
var keySignals = []os.Signal{os.Interrupt}
