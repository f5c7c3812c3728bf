package panes

import (
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Rules is a security group's table.
var Rules = &Pane{Name: "Rules", draw: plain(rules), ask: func(row *board.Row, _ View) (event.Query, time.Duration) {
	return event.RulesQuery{Step: row.ID}, pace(row, 3*time.Second, time.Minute)
}}

// rules gives each part of a rule a column if there is room, and else makes one phrase of them.
func rules(in Input) []string {
	if len(in.Answer.Rules) == 0 {
		return in.aside("The group has no rules of its own.")
	}
	th := in.Theme
	wide := [][]string{{"PENDING", "OWNER", "PRIO", "NAME", "DIR", "ACCESS", "PROTO", "PORTS", "SOURCE → DESTINATION"}}
	narrow := [][]string{{"PENDING", "OWNER", "PRIO", "NAME", "RULE"}}
	for _, rule := range in.Answer.Rules {
		owner, service, access := th.Paint(theme.Muted, "other"), th.Paint(theme.Muted, rule.Owner), strings.ToLower(rule.Access)
		if rule.Ours {
			owner, service = th.Paint(theme.Accent, "ours"), ""
		}
		if access == "deny" {
			access = th.Paint(theme.Bad, access)
		}
		pending, priority := th.Paint(theme.Warn, rule.Pending), strconv.Itoa(rule.Priority)
		parts := []string{
			strings.TrimSuffix(strings.ToLower(rule.Direction), "bound"), access, strings.ToLower(rule.Protocol),
			rule.Ports, rule.Source + " → " + rule.Destination,
		}
		wide = append(wide, append([]string{pending, theme.Join(": ", owner, service), priority, rule.Name}, parts...))
		narrow = append(narrow, []string{pending, owner, priority, theme.Squeeze(rule.Name, in.Width/4), phrase.Facts(theme.Join(" ", parts...), service)})
	}
	if lines := th.Table(wide, 0); in.fits(lines) {
		return lines
	}
	return th.Table(narrow, in.Width)
}
