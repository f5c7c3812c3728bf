package panes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

func tasks(in Input) []string {
	if len(in.Answer.Tasks) == 0 {
		return in.aside("No tasks are running, and none stopped lately.")
	}
	th := in.Theme
	table := [][]string{{"TASK", "", "REVISION", "STATE", "HEALTH", "STARTED", "STOP REASON"}}
	for _, isNew := range []bool{true, false} {
		for _, task := range in.Answer.Tasks {
			if task.New == isNew {
				table = append(table, taskCells(th, task))
			}
		}
	}
	return fold(in, table, 6)
}

func taskCells(th *theme.Theme, task event.Task) []string {
	generation, started := th.Paint(theme.Muted, "old"), ""
	if task.New {
		generation = th.Paint(theme.Strong, "new")
	}
	if !task.StartedAt.IsZero() {
		started = phrase.Clock(task.StartedAt)
	}
	status := func(word string) string {
		tones := map[string]theme.Tone{"running": theme.Good, "healthy": theme.Good, "unhealthy": theme.Bad, "stopped": theme.Muted, "unknown": theme.Muted}
		return th.Paint(tones[phrase.Words(word)], phrase.Words(word))
	}
	return []string{phrase.TaskID(task.ID), generation, task.Revision, status(task.State), status(task.Health), started, task.StopReason}
}

func rules(in Input) []string {
	if len(in.Answer.Rules) == 0 {
		return in.aside("The group has no rules of its own.")
	}
	th := in.Theme
	table := [][]string{{"PENDING", "OWNER", "PRIO", "NAME", "DIR", "ACCESS", "PROTO", "PORTS", "SOURCE → DESTINATION"}}
	for _, rule := range in.Answer.Rules {
		owner, access := th.Paint(theme.Muted, theme.Join(": ", "other", rule.Owner)), strings.ToLower(rule.Access)
		if rule.Ours {
			owner = th.Paint(theme.Accent, "ours")
		}
		if access == "deny" {
			access = th.Paint(theme.Bad, access)
		}
		table = append(table, []string{
			th.Paint(theme.Warn, rule.Pending), owner, strconv.Itoa(rule.Priority), rule.Name,
			strings.TrimSuffix(strings.ToLower(rule.Direction), "bound"), access, strings.ToLower(rule.Protocol),
			rule.Ports, rule.Source + " → " + rule.Destination,
		})
	}
	return fold(in, table, 5)
}

// fold draws a table. If it is too wide, each row's cells from the given column on go beneath it, so
// that nothing is cut off.
func fold(in Input, table [][]string, column int) []string {
	lines := in.Theme.Table(table, 0)
	if !slices.ContainsFunc(lines, func(line string) bool { return theme.Width(line) > in.Width }) {
		return lines
	}
	heads := make([][]string, len(table))
	for i, row := range table {
		heads[i] = row[:column]
	}
	lines = nil
	for i, head := range in.Theme.Table(heads, 0) {
		lines = append(lines, theme.Hang("", head, in.Width)...)
		if rest := theme.Join(" ", table[i][column:]...); i > 0 && rest != "" {
			lines = append(lines, theme.Hang("    ", rest, in.Width)...)
		}
	}
	return lines
}
