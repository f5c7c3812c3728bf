package console

import (
	"time"

	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A flash is a line above the footer. The next key clears it, and so does time unless it is a refusal.
type flash struct {
	text  string
	tone  theme.Tone
	until time.Time
}

// Tell implements screen.Console.
func (m *model) Tell(news string) {
	const flashTime = 5 * time.Second
	m.flash = flash{text.Clean(news), theme.Busy, time.Now().Add(flashTime)}
}

// Refuse implements screen.Console.
func (m *model) Refuse(reason string) { m.flash = flash{text: text.Clean(reason), tone: theme.Warn} }

func (f flash) draw(c *screen.Canvas) []string {
	timed := !f.until.IsZero()
	expired := timed && !time.Now().Before(f.until)
	if f.text == "" || expired {
		return nil
	}
	if timed {
		c.Moves(time.Second)
	}
	lines := theme.Hang(" "+c.Theme.Paint(f.tone, "▸ "), c.Theme.Paint(f.tone, f.text), c.Width-1)
	return lines[:min(len(lines), c.Height/2+1)]
}
