package panes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// tasks gives each task's whole id, which other tools need, and its family, if there is room for it.
func tasks(in Input) []string {
	if len(in.Answer.Tasks) == 0 {
		return in.aside("No tasks are running, and none stopped lately.")
	}
	draw := func(id, revision func(string) string, width int) []string {
		table := [][]string{{"TASK", "", "REVISION", "IMAGE", "STATE", "HEALTH", "STARTED", "STOP REASON"}}
		for _, isNew := range []bool{true, false} {
			for _, task := range in.Answer.Tasks {
				if task.New == isNew {
					table = append(table, append([]string{id(task.ID)}, taskCells(in, task, revision(task.Revision))...))
				}
			}
		}
		return in.Theme.Table(table, width)
	}
	whole := func(revision string) string { return revision }
	for _, id := range []func(string) string{phrase.TaskID, phrase.ShortID} {
		if lines := draw(id, whole, 0); in.fits(lines) {
			return lines
		}
	}
	return draw(phrase.ShortID, phrase.ShortRevision, in.Width)
}

func taskCells(in Input, task event.Task, revision string) []string {
	th := in.Theme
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
	image := phrase.RevisionImages(in.Row, task.Revision)
	return []string{generation, revision, image, status(task.State), status(task.Health), started, task.StopReason}
}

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

func (in Input) fits(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return theme.Width(line) > in.Width })
}
