package panes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Logs is the latest lines of a step's containers: those that its run streams, if it does.
var Logs = &Pane{Name: "Logs", Follows: true, draw: logs, ask: func(row *board.Row, v View) (event.Query, time.Duration) {
	query := event.LogsQuery{Step: row.ID, Container: v.Container}
	switch {
	case len(row.Logs) > 0:
		return nil, 0
	case row.Watched && v.Container == "": // each container takes about six calls, and a watch may make 2.5 a second
		return query, max(5*time.Second, time.Duration(v.Containers)*2500*time.Millisecond)
	case row.Watched:
		return query, 5 * time.Second
	}
	return query, 2 * time.Second
}}

// Containers returns those whose logs can be chosen, sorted. The answer may be nil.
func Containers(row *board.Row, answer *event.Answer) (names []string) {
	if answer != nil {
		return answer.Containers
	}
	for _, line := range row.Logs {
		if !slices.Contains(names, line.Container) {
			names = append(names, line.Container)
		}
	}
	slices.Sort(names)
	return names
}

func logs(in Input) (d Drawing) {
	th, v, entries := in.Theme, in.View, in.Row.Logs
	if len(entries) == 0 {
		entries = in.Answer.Logs
	}
	search, _ := regexp.Compile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(v.Search, "")))
	var total, matching int
	for _, entry := range entries {
		if v.Container != "" && entry.Container != v.Container {
			continue
		}
		total++
		text := entry.Text
		if v.Search != "" {
			if !search.MatchString(text) {
				continue
			}
			text = search.ReplaceAllStringFunc(text, func(match string) string { return th.Paint(theme.Accent, match) })
		}
		matching++
		source := phrase.LogSource(entry)
		if in.Width < roomy {
			source, _, _ = strings.Cut(source, " ")
		}
		d.Lines = append(d.Lines, theme.Hang(th.Paint(theme.Muted, source)+"  ", text, in.Width)...)
	}
	if total == 0 {
		d.Lines = in.aside("No log lines yet.")
	} else if matching == 0 {
		d.Lines = in.aside("None of the latest lines holds that. slipway logs --grep searches further back.")
	}
	which := phrase.Label("container", th.Paint(theme.Strong, v.Container))
	if names := Containers(in.Row, in.Answer); which == "" && len(names) > 1 {
		which = th.Paint(theme.Muted, "all containers: "+strings.Join(names, ", "))
	}
	count := theme.When(v.Search != "", fmt.Sprintf("/%s: %d of %s", th.Paint(theme.Accent, theme.Cut(v.Search, 20)), matching, phrase.Count(total, "line")))
	if heading := phrase.Facts(count, which); heading != "" {
		d.Head = []string{theme.Cut(heading, in.Width)}
	}
	return d
}
