package printer

import (
	"fmt"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/stamp"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// deployments writes a table for each service, with the origin and the changes below each row.
func (p *Plain) deployments() {
	th, room := &p.Theme, p.room()
	var lines []string
	for _, row := range p.Board.Rows {
		if len(row.Deployments) == 0 {
			continue // a note says why
		}
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		if len(p.Board.Rows) > 1 {
			lines = append(lines, theme.Join("  ", th.Paint(theme.Strong, row.ID), phrase.Where(p.Board, row)))
		}
		table := th.TableRows(deploymentTable(th, row), room)
		lines = append(lines, table[0]...)
		for i, d := range row.Deployments {
			lines = append(lines, table[i+1]...)
			if origin := originOf(d); origin != "" {
				lines = append(lines, theme.Hang(detailIndent, origin, room)...)
			}
			lines = append(lines, theme.Indent(detailIndent, changesOf(th, d, theme.Less(room, len(detailIndent))))...)
		}
	}
	p.Out.Lines(lines...)
}

func (d document) deployments(b *board.Board) {
	bare := &theme.Theme{}
	for _, row := range b.Rows {
		if len(row.Deployments) == 0 {
			continue
		}
		table := deploymentTable(bare, row)
		table[0] = append(table[0], "REGISTERED BY", "MESSAGE")
		for i, deployment := range row.Deployments {
			table[i+1] = append(table[i+1], stamp.Principal(deployment.RegisteredBy), deployment.Message)
		}
		d.heading(row.ID)
		d.table(table)
		for _, deployment := range row.Deployments {
			if len(deployment.Changes) > 0 {
				d.paragraph(theme.Join(", ", startOf(deployment), deployment.Revision) + ":")
				d.code("diff", changesOf(bare, deployment, 0))
			}
		}
	}
}

func deploymentTable(th *theme.Theme, row *board.Row) [][]string {
	table := [][]string{{"STARTED", "TOOK", "OUTCOME", "REVISION", "IMAGE"}}
	for _, d := range row.Deployments {
		var took string
		if d.Finished != nil {
			took = phrase.Duration(d.Finished.Sub(d.Started))
		}
		outcome := th.Paint(phrase.VerdictTone(event.Verdict(d.Outcome)), phrase.Words(d.Outcome))
		table = append(table, []string{startOf(d), took, outcome, d.Revision, phrase.MainImage(d.Images, d.Main)})
	}
	return table
}

// startOf is in local time, and in the form that `rollback --before` takes.
func startOf(d *event.Deployment) string { return d.Started.Local().Format(time.RFC3339) }

func originOf(d *event.Deployment) string {
	var message string
	if d.Message != "" {
		message = fmt.Sprintf(`"%s"`, d.Message)
	}
	return theme.Join(": ", phrase.Label("registered by", stamp.Principal(d.RegisteredBy)), message)
}

func changesOf(th *theme.Theme, d *event.Deployment, width int) []string {
	return phrase.PlanBody(th, &event.Planned{Changes: d.Changes}, nil, width)
}
