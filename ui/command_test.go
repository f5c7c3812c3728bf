package ui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestACommandsOutputOutlivesTheConsole(t *testing.T) {
	atDesk(t, `services: {web: {}}`, func(t *testing.T, d desk) {
		lines := make([]string, 510)
		for i := range lines {
			lines[i] = fmt.Sprint("row ", i)
		}
		d.AWS.DecideFate(func(l awssim.Launch) (awssim.Fate, bool) { return awssim.Fate{Logs: lines}, l.Service == "" })
		term := d.open(engine.Request{Verb: event.VerbRun, Steps: []string{"web"}, Command: []string{"ls"}, Yes: true})
		term.see("✓", web, "succeeded")
		term.see("row 509")
		term.seeNo("roll back")
		term.press("b")
		term.see("cannot be rolled back")
		term.press("q")
		term.exit(event.ExitOK)
		mustHold(t, "scrollback", strings.ReplaceAll(term.written(), "\r", ""), strings.Join(lines, "\n"))
	})
}
