package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func (w *world) oneOffs(s *step) []awssim.OneOff {
	return slices.DeleteFunc(w.AWS.OneOffs(), func(t awssim.OneOff) bool { return !slices.Contains(t.Containers[0].Command, s.name) })
}

func (w *world) launchedSince(s *step, since time.Time) []awssim.OneOff {
	return slices.DeleteFunc(w.oneOffs(s), func(t awssim.OneOff) bool { return t.Started.Before(since) })
}

func passed(t awssim.OneOff) bool { return t.ExitCode != nil && *t.ExitCode == 0 }

// tasksAliveSince returns the step's tasks that it launched from a time on, or can have found running.
func (c claim) tasksAliveSince(since time.Time) []awssim.OneOff {
	since = since.Add(-c.p.staleWindow())
	return slices.DeleteFunc(c.p.oneOffs(c.step), func(t awssim.OneOff) bool { return !t.Stopped.IsZero() && t.Stopped.Before(since) })
}

// taskSucceeded holds if a task of the manifest's revision exited 0. With `when: always`, one that
// had ended before the run does not count.
func (c claim) taskSucceeded() error {
	proves := func(t awssim.OneOff) bool { return passed(t) && c.p.isAsked(c.step, t.Revision) }
	if c.step.always {
		return require(slices.ContainsFunc(c.tasksAliveSince(c.p.run.started), proves), "it is to run always, and no task has exited 0 during this run")
	}
	return require(slices.ContainsFunc(c.p.oneOffs(c.step), proves), "no task of the manifest's revision has exited 0")
}

// taskUnchanged holds if the task's service had finished deploying the revision when it was planned.
func (c claim) taskUnchanged() error {
	service := c.step.service
	planned := c.p.AWS.History(cluster, service.name).During(c.try.began.Add(-c.p.staleWindow()), c.try.planned)
	deployed := slices.ContainsFunc(planned, func(m awssim.Moment) bool { return m.RolloutState == completed && c.p.isAsked(service, m.Revision) })
	return allOf(
		require(!c.step.always, "it is to run always"),
		require(deployed, "its service had not finished deploying the revision when it was planned"),
		c.wroteNothingSince(c.p.run.started),
	)
}

func (c claim) taskFailed() error {
	tasks := c.tasksAliveSince(c.since())
	if len(tasks) == 0 {
		return anyOf(errors.New("it ran no task"), c.refused())
	}
	last := tasks[len(tasks)-1]
	return anyOf(require(!last.Stopped.IsZero() && !passed(last), "its task %s is %s and has not failed", last.ID, last.Status), c.refused())
}

// taskAborted holds if no task that the step launched runs on, or got to succeed.
func (c claim) taskAborted() error {
	for _, t := range c.p.launchedSince(c.step, c.since()) {
		if t.Stopped.IsZero() || passed(t) {
			return fmt.Errorf("its task %s is %s, and was not cut short", t.ID, t.Status)
		}
	}
	return c.abortAsked()
}
