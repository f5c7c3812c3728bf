package screen

import (
	"strings"
	"time"

	"github.com/slipway/slipway/ui/internal/theme"
)

// Roomy is the width from which rows have wide gaps and their optional columns.
const Roomy = 80

// A Canvas is the room that a screen is drawn in: all but the title and the footer.
type Canvas struct {
	Theme         *theme.Theme
	Width, Height int
	// Phase is how long the clock that the frame shows has run, so that it ticks on its seconds.
	Phase time.Duration

	movesEvery time.Duration
}

// Moves notes that something just drawn changes at this interval.
func (c *Canvas) Moves(every time.Duration) {
	if c.movesEvery == 0 || every < c.movesEvery {
		c.movesEvery = every
	}
}

// MovesEvery is how often what has been drawn changes with no event or key. Zero is never.
func (c *Canvas) MovesEvery() time.Duration { return c.movesEvery }

// Gap returns an empty line if the screen can spare one.
func (c *Canvas) Gap() []string {
	const tall = 22
	if c.Height < tall {
		return nil
	}
	return []string{""}
}

// Rule returns a line across the screen with a heading and, if there is room, an aside on the right.
func (c *Canvas) Rule(heading, aside string) string {
	dashes := func(n int) string { return c.Theme.Paint(theme.Rule, strings.Repeat("─", max(0, n))) }
	left := " " + dashes(2) + " " + heading + " "
	if heading == "" {
		left = " "
	}
	room := c.Width - 1 - theme.Width(left)
	if aside = theme.Cut(aside, room-1); aside != "" {
		return left + dashes(room-1-theme.Width(aside)) + " " + c.Theme.Paint(theme.Muted, aside)
	}
	return left + dashes(room)
}

// BoxWidth is the width of the lines in a Box.
func (c *Canvas) BoxWidth() int { return c.Width - 4 }

// Box puts a border around lines, with a heading above them and an aside below.
func (c *Canvas) Box(tone theme.Tone, heading string, lines []string, aside string) []string {
	inner := c.BoxWidth()
	edge := func(s string) string { return c.Theme.Paint(tone, s) }
	border := func(left, words, right string) string {
		words = theme.When(words != "", " "+theme.Cut(words, inner-3)+" ")
		return " " + edge(left+"─") + words + edge(strings.Repeat("─", inner-1-theme.Width(words))+right)
	}
	box := []string{border("╭", c.Theme.Paint(theme.Strong, heading), "╮")}
	for _, line := range lines {
		box = append(box, " "+edge("│")+theme.Fit(line, inner)+edge("│"))
	}
	return append(box, border("╰", aside, "╯"))
}

// A Look is what all drawing depends on. A Page's state holds it.
type Look struct {
	Theme theme.Theme
	// Width is that of a page's lines, which have a margin on each side.
	Width int
}

// Look returns the canvas's.
func (c *Canvas) Look() Look { return Look{*c.Theme, c.Width - 2} }

// Fill returns exactly height lines.
func Fill(lines []string, height int) []string {
	return append(lines, make([]string, max(0, height-len(lines)))...)[:height]
}
