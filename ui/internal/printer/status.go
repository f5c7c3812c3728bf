package printer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// status writes the table, and below it what each step has to say beyond its row.
func (p *Plain) status() {
	th, table := &p.Theme, statusTable(&p.Theme, p.Board)
	if !fits(th, table, p.room()) {
		// The health and the cause say most of what the state does.
		at := slices.Index(table[0], "STATE")
		for i, row := range table {
			table[i] = slices.Delete(row, at, at+1)
		}
	}
	p.Out.Lines(slices.Concat(rowLines(th, table, p.room())...)...)

	var below []string
	room := theme.Less(p.room(), len(detailIndent))
	for _, row := range p.Board.Rows {
		for _, remark := range remarksOn(row) {
			lines := theme.Hang("", th.Paint(theme.Strong, row.ID)+": "+remark.text, room)
			if remark.evidence != nil {
				lines = append(lines, phrase.Evidence(th, remark.evidence, room)...)
			}
			below = slices.Concat(below, lines[:1], theme.Indent(detailIndent, lines[1:]))
		}
	}
	if len(below) > 0 {
		p.Out.Lines("")
		p.Out.Lines(below...)
	}
}

func (d document) status(b *board.Board) {
	d.table(statusTable(&theme.Theme{}, b))
	for _, row := range b.Rows {
		for _, remark := range remarksOn(row) {
			d.paragraph(row.ID + ": " + remark.text)
			if remark.evidence != nil {
				d.code("text", remark.evidence.Logs)
				d.paragraph(remark.evidence.Advice)
			}
		}
	}
}

func statusTable(th *theme.Theme, b *board.Board) [][]string {
	table := [][]string{{"STEP", "WHERE", "HEALTH", "STATE", "TASKS", "SERVING", "IMAGE", "LAST DEPLOYMENT"}}
	for _, row := range b.Rows {
		s := statusOf(row)
		var tasks, image string
		if s.Serving != "" || s.Desired+s.Running+s.Pending > 0 {
			tasks = theme.Join(", ", fmt.Sprintf("%d/%d", s.Running, s.Desired), phrase.Some(s.Pending, "pending"))
		}
		if s.Images != nil {
			image = briefImages(*s.Images, row.ID)
		}
		last := th.Paint(phrase.VerdictTone(s.Last), phrase.Words(s.Last))
		if !s.LastAt.IsZero() {
			last = theme.Join(" ", last, phrase.Duration(s.Time.Sub(s.LastAt)), "ago")
		}
		health := th.Paint(healthTone(s.Health), string(s.Health))
		table = append(table, []string{row.ID, phrase.Where(b, row), health, s.State, tasks, s.Serving, image, last})
	}
	return table
}

// statusOf stands in for the status of a step that ended without one.
func statusOf(row *board.Row) *event.Status {
	if row.Status != nil {
		return row.Status
	}
	s := &event.Status{Health: event.HealthUnknown}
	if row.Result != nil {
		s.Cause = phrase.Outcome(row.Result)
	}
	return s
}

// A remark is a sentence about a step that goes below the table.
type remark struct {
	text     string
	evidence *event.Cause
}

func remarksOn(row *board.Row) []remark {
	s := statusOf(row)
	cause := remark{text: s.Cause}
	if row.Cause != nil {
		cause = remark{row.Cause.Summary, row.Cause}
	}
	var detail string
	switch {
	case s.Health == event.HealthDown && s.Desired == 0: // it does not exist, as the cause says
	case s.Last == "" && !strings.Contains(s.Detail, " "): // just the revision that rolls out
	case s.Last != "" && s.Last != event.Succeeded && s.Detail != "":
		detail = fmt.Sprintf("last deployment %s: %s", phrase.Words(s.Last), s.Detail)
	default:
		detail = s.Detail
	}
	return slices.DeleteFunc([]remark{cause, {text: detail}}, func(r remark) bool { return r.text == "" })
}

func healthTone(h event.Health) theme.Tone {
	switch h {
	case event.HealthHealthy:
		return theme.Good
	case event.HealthRolling:
		return theme.Busy
	case event.HealthFailing, event.HealthDown:
		return theme.Bad
	}
	return theme.Warn
}
