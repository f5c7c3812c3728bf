package panes

import (
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Definition is the revision that a service serves, and its main settings.
var Definition = &Pane{Name: "Definition", draw: plain(definition), ask: func(row *board.Row, v View) (event.Query, time.Duration) {
	return event.DefinitionQuery{Step: row.ID, Reveal: v.Reveal}, pace(row, 10*time.Second, 30*time.Second)
}}

func definition(in Input) (lines []string) {
	th := in.Theme
	var nameWidth int
	for _, section := range in.Answer.Definition {
		for _, field := range section.Fields {
			nameWidth = max(nameWidth, len(field.Name))
		}
	}
	for _, section := range in.Answer.Definition {
		if len(lines) > 0 && !in.Brief {
			lines = append(lines, "")
		}
		lines = append(lines, in.say(theme.Strong, section.Title)...)
		var above string
		for _, field := range section.Fields {
			name, value := theme.When(field.Name != above, field.Name), field.Value
			if field.Masked && !in.View.Reveal {
				value = th.Paint(theme.Muted, value)
			}
			if field.Key != "" {
				value = field.Key + " = " + value
			}
			lines = append(lines, theme.Hang("  "+theme.Pad(th.Paint(theme.Muted, name), nameWidth)+columnGap, value, in.Width)...)
			above = field.Name
		}
	}
	return lines
}
