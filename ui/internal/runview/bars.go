package runview

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// title is the first line: what runs, where, in what mode, and for how long.
func (e Env) title(c *screen.Canvas, f *feed.Feed, places []string) string {
	b, th := f.Board, c.Theme
	right := theme.Join("  ",
		th.Paint(theme.Warn, theme.When(b.Paused, "PAUSED")),
		e.Modes(th),
		runClock(c, f))
	// The verb and the targets matter more than the run's name. A target is shown whole or left out.
	brand, verb := th.Paint(theme.Accent, "slipway"), th.Paint(theme.Strong, string(b.Verb))
	where := phrase.Facts(places...)
	forms := []string{theme.Join("  ", brand, theme.Join(" ", verb, th.Paint(theme.Strong, b.Name)), where), theme.Join("  ", brand, verb, where)}
	for n := len(places); n >= 0; n-- {
		forms = append(forms, theme.Join("  ", verb, phrase.Facts(places[:n]...)))
	}
	return " " + theme.Between(theme.FirstFit(c.Width-4-theme.Width(right), forms...), right, c.Width-2)
}

// Modes names what sets a console apart from one that writes to a real cloud.
func (e Env) Modes(th *theme.Theme) string {
	return th.Paint(theme.Busy, theme.Join("  ", theme.When(e.ReadOnly, "READ-ONLY"), theme.When(e.Simulated, "SIMULATED")))
}

// places names each part of a run's targets, or counts it where the steps differ.
func places(b *board.Board) []string {
	p := &b.Places
	names := []string{phrase.OneOrCount(p.Accounts, "account"), phrase.OneOrCount(p.Regions, "region"), phrase.OneOrCount(p.Clusters, "cluster"), phrase.OnAzure(p)}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func runClock(c *screen.Canvas, f *feed.Feed) string {
	b := f.Board
	c.Phase = f.Now().Sub(b.Started)
	elapsed := phrase.Duration(b.Elapsed(f.Now()))
	switch {
	case b.Confirming:
		return ""
	case b.Verb == event.VerbWatch:
		return c.Theme.Paint(theme.Muted, "since "+phrase.Clock(b.Started))
	case b.Settled != nil && b.Settled.ExitCode == event.ExitOK:
		return c.Theme.Paint(theme.Good, "done in "+elapsed)
	case b.Settled != nil:
		return c.Theme.Paint(theme.Bad, fmt.Sprintf("exit %d after %s", b.Settled.ExitCode, elapsed))
	}
	c.Moves(time.Second)
	return elapsed
}

// progress is the second line: a bar of the steps that have ended, and the counts.
func progress(c *screen.Canvas, b *board.Board) string {
	th := c.Theme
	total, good, bad := len(b.Rows), b.Count(board.Done), b.Count(board.Bad)
	counts := phrase.Tally(th, b)
	if b.Verb.Writes() && !b.Confirmed {
		good, bad, counts = b.Plan.Steps(), 0, th.Paint(theme.Muted, "planned: nothing has been written")
	}
	width := max(8, min(40, c.Width/5-4))
	ended := theme.Share(good+bad, total, width)
	badly := theme.Share(bad, good+bad, ended)
	bar := th.Paint(theme.Good, strings.Repeat("━", ended-badly)) + th.Paint(theme.Bad, strings.Repeat("━", badly)) +
		th.Paint(theme.Rule, strings.Repeat("─", width-ended))
	return theme.Cut(fmt.Sprintf(" %s %d/%d  %s", bar, good+bad, total, counts), c.Width-1)
}

// NoteLine returns the latest note, if there is one. The help lists them all.
func NoteLine(c *screen.Canvas, notes []string) []string {
	if len(notes) == 0 {
		return nil
	}
	line := c.Theme.Paint(theme.Warn, "note") + " " + notes[len(notes)-1]
	more := theme.When(len(notes) > 1 || theme.Width(line) > c.Width-2, "? shows "+phrase.Count(len(notes), "note"))
	return []string{" " + theme.Between(line, c.Theme.Paint(theme.Muted, more), c.Width-2)}
}
