package panes

import (
	"cmp"
	"slices"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Tasks lists a step's running and recently stopped tasks.
var Tasks = &Pane{Name: "Tasks", Ticks: true, Move: moveAmongTasks, draw: tasks,
	ask: func(row *board.Row, _ View) (event.Query, time.Duration) {
		return event.TasksQuery{Step: row.ID}, pace(row, 3*time.Second, 10*time.Second)
	},
}

// inOrder puts the tasks of the latest deployment first and, within each part, those that have not stopped.
func inOrder(tasks []event.Task) []event.Task {
	rank := func(task event.Task) (n int) {
		if !task.New && !task.Current {
			n += 2
		}
		if task.State == "STOPPED" {
			n++
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(tasks), func(a, b event.Task) int { return rank(a) - rank(b) })
}

func (v View) isOnTask(task event.Task) bool { return task.ID == v.Task.ID }

func moveAmongTasks(v *View, answer *event.Answer, by int) {
	listed := inOrder(answer.Tasks)
	at := slices.IndexFunc(listed, v.isOnTask)
	if staysLost := at < 0 && by == 0 && v.Task.ID != ""; len(listed) > 0 && !staysLost {
		v.Task = moved(listed, at, by)
	}
}

// tasks gives each task's whole id, which other tools need, and its family, if there is room for it.
func tasks(in Input) Drawing {
	listed := inOrder(in.Answer.Tasks)
	if len(listed) == 0 {
		return Drawing{Lines: in.aside("No tasks are running, and none stopped lately.")}
	}
	form := func(id, revision func(string) string) list {
		l := list{{"TASK", "", "REVISION", "IMAGE", "STATE", "HEALTH", "TARGET", "AGE", "ZONE", "REASON"}}
		for _, task := range listed {
			l = append(l, append([]string{id(task.ID), generation(in, task), revision(task.Revision)}, taskCells(in, task)...))
		}
		return l
	}
	whole := func(revision string) string { return revision }
	short, shortest := form(phrase.ShortID, whole), form(phrase.ShortID, phrase.ShortRevision)
	cursor := slices.IndexFunc(listed, in.View.isOnTask)
	d := drawList(in, cursor, form(phrase.TaskID, whole), short, short.without("ZONE"), shortest.without("ZONE"),
		shortest.without("ZONE", "IMAGE"), shortest.without("ZONE", "IMAGE", "REVISION"))
	if cursor < 0 && in.View.Task.ID != "" {
		d.Head = append(in.lost("Task "+phrase.ShortID(in.View.Task.ID)), d.Head...)
	}
	return d
}

// generation has no word for a service's current tasks, unless they are those of a rollout.
func generation(in Input, task event.Task) string {
	settled := in.Row.Result != nil
	atRest := settled && in.Row.Watched
	switch {
	case task.Current && settled:
		return ""
	case task.New && !atRest:
		return in.Theme.Paint(theme.Strong, "new")
	case task.Current:
		return ""
	}
	return in.Theme.Paint(theme.Muted, "old")
}

var stateTones = map[string]theme.Tone{
	"running": theme.Good, "healthy": theme.Good, "unhealthy": theme.Bad, "stopped": theme.Muted,
	"initial": theme.Busy, "draining": theme.Muted, "unused": theme.Warn, "mixed": theme.Warn,
}

func taskCells(in Input, task event.Task) []string {
	state := func(word string) string { return in.Theme.Paint(stateTones[phrase.Words(word)], phrase.Words(word)) }
	image := cmp.Or(phrase.RevisionImages(in.Row, task.Revision), phrase.Image(task.Image))
	var age string
	if since := cmp.Or(task.CreatedAt, task.StartedAt); !since.IsZero() {
		age = phrase.Age(in.Now.Sub(since))
	}
	checked := task.Health != "UNKNOWN" // as it always is without a health check
	return []string{
		image, state(task.State), state(theme.When(checked, task.Health)), state(task.Target), age,
		in.Theme.Paint(theme.Muted, task.Zone), cmp.Or(task.StopReason, task.TargetReason),
	}
}
