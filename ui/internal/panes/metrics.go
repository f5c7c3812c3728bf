package panes

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Metrics is a service's last hour as sparklines, above its deployments.
var Metrics = &Pane{Name: "Metrics", draw: plain(metrics), ask: func(row *board.Row, _ View) (event.Query, time.Duration) {
	return event.MetricsQuery{Step: row.ID}, time.Minute
}}

const (
	seriesNameWidth = len("Requests ")
	figuresWidth    = len(" 12.3k/min peak 12.3k")
	tallestSeries   = 4
)

// blocks are a cell that is filled by so many eighths.
var blocks = []rune(" ▁▂▃▄▅▆▇█")

// A chart lays the time of some metrics over a width.
type chart struct {
	Input
	*event.Metrics
	cells int
}

func metrics(in Input) (lines []string) {
	m := in.Answer.Metrics
	if m == nil || len(m.Series) == 0 {
		return in.aside("CloudWatch has no metrics of it.")
	}
	c := chart{in, m, max(1, in.Width-seriesNameWidth-figuresWidth)}
	below := c.deployments()
	if in.Height > len(m.Series)+len(below) {
		below = append([]string{c.axis()}, below...)
	}
	// Series that are over a line tall have an empty one between them.
	height := max(1, min((in.Height-len(below)+1)/len(m.Series)-1, tallestSeries))
	for i, series := range m.Series {
		if i > 0 && height > 1 {
			lines = append(lines, "")
		}
		lines = append(lines, c.series(series, height)...)
	}
	return append(lines, below...)
}

// cellOf returns the cell in which a time falls.
func (c chart) cellOf(at time.Time) int {
	return max(0, min(int(time.Duration(c.cells)*at.Sub(c.From)/c.Until.Sub(c.From)), c.cells))
}

// levels returns the height of each cell, out of some steps: 0 for a gap, 1 for a value of zero, and more
// for any other. Of several minutes in one cell the highest counts, so that no spike is lost.
func (c chart) levels(series event.Series, top float64, steps int) []int {
	levels := make([]int, c.cells)
	for _, point := range series.Points {
		level := 1
		if point.Value > 0 {
			level = max(2, int(math.Round(point.Value/top*float64(steps))))
		}
		from := min(c.cellOf(point.At), c.cells-1)
		for cell := from; cell < max(from+1, c.cellOf(point.At.Add(time.Minute))); cell++ {
			levels[cell] = max(levels[cell], level)
		}
	}
	return levels
}

func (c chart) series(series event.Series, height int) []string {
	th := c.Theme
	name := theme.Pad(series.Name, seriesNameWidth)
	if len(series.Points) == 0 {
		return []string{name + th.Paint(theme.Muted, "nothing in the last hour")}
	}
	var peak float64
	for _, point := range series.Points {
		peak = max(peak, point.Value)
	}
	tone := theme.Busy
	if series.Name == "5xx" && peak > 0 {
		tone = theme.Bad
	}
	// headroom keeps a peak from touching the series above it.
	const eighths, headroom = 8, 2
	levels, lines := c.levels(series, scaleTop(series, peak), eighths*height-headroom), make([]string, height)
	for i := range lines {
		cells := make([]rune, len(levels))
		for cell, level := range levels {
			cells[cell] = blocks[max(0, min(level-eighths*(height-1-i), eighths))]
		}
		lines[i] = theme.Spaces(seriesNameWidth) + th.Paint(tone, string(cells))
	}
	last := &lines[height-1]
	*last = name + (*last)[seriesNameWidth:] + th.Paint(theme.Strong, fmt.Sprintf(" %9s", c.latest(series))) + th.Paint(theme.Muted, " peak "+figure(series, peak))
	return lines
}

// scaleTop is the value of a full cell. It keeps a little from looking like a lot.
func scaleTop(series event.Series, peak float64) float64 {
	const leastCount, percentStep = 10, 25
	if series.Percent {
		return math.Ceil(peak/percentStep) * percentStep
	}
	return max(peak, leastCount)
}

// latest gives no value for a series that has ended, beyond CloudWatch's usual delay.
func (c chart) latest(series event.Series) string {
	const usualDelay = 4 * time.Minute
	point := series.Points[len(series.Points)-1]
	if c.Until.Sub(point.At) > usualDelay {
		return "no data"
	}
	return figure(series, point.Value) + theme.When(!series.Percent, "/min")
}

func figure(series event.Series, value float64) string {
	switch {
	case series.Percent && value < 10:
		return fmt.Sprintf("%.1f%%", value)
	case series.Percent:
		return fmt.Sprintf("%.0f%%", value)
	case value >= 999_500:
		return fmt.Sprintf("%.3gM", value/1e6)
	case value >= 1000:
		return fmt.Sprintf("%.3gk", value/1e3)
	}
	return fmt.Sprintf("%.0f", value)
}

func (c chart) axis() string {
	clock := func(at time.Time) string { return at.Local().Format("15:04") }
	from, until := clock(c.From)+" ", " "+clock(c.Until)
	rule := c.Theme.Paint(theme.Rule, strings.Repeat("─", max(0, c.cells-len(from+until))))
	return theme.Spaces(seriesNameWidth) + c.Theme.Paint(theme.Muted, from) + rule + c.Theme.Paint(theme.Muted, until)
}

// deployments marks where each began, and names it if there is room before the next.
func (c chart) deployments() []string {
	if len(c.Answer.Deployments) == 0 {
		return nil
	}
	var marks string
	end := c.cells + figuresWidth
	for _, d := range c.Answer.Deployments { // newest first, and so from the right
		cell := min(c.cellOf(d.Started), c.cells-1)
		if cell >= end {
			continue
		}
		revision, how := phrase.ShortRevision(d.Revision), theme.When(d.Outcome != event.Outcome(event.Succeeded), phrase.Words(d.Outcome))
		label := theme.FirstFit(end-cell-1, theme.Join(" ", "▲", revision, how), theme.Join(" ", "▲", revision), "▲")
		marks, end = theme.Pad(c.Theme.Paint(outcomeTone(d), label), end-cell)+marks, cell
	}
	return []string{theme.Pad(c.Theme.Paint(theme.Muted, "Deploys"), seriesNameWidth+end) + strings.TrimRight(marks, " ")}
}
