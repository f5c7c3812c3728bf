package simulation

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// commandClaims are those of run.
func (c claim) commandClaims() claims {
	return claims{
		event.Succeeded: func() error { return c.commandEnded(true) },
		event.Failed:    func() error { return anyOf(c.commandEnded(false), c.refused()) },
		event.Aborted:   c.taskAborted,
	}
}

// commandEnded holds if the try's own task has stopped, well or not, with the exit code that the verdict gives.
func (c claim) commandEnded(well bool) error {
	tasks := c.p.launchedSince(c.step, c.since())
	if len(tasks) != 1 {
		return fmt.Errorf("it has started %d tasks", len(tasks))
	}
	task := tasks[0]
	endedWell := passed(task) && task.StopCode != "UserInitiated"
	return allOf(
		require(!task.Stopped.IsZero() && endedWell == well, "it ran %v", describeTasks(tasks)),
		require(reflect.DeepEqual(c.exitCode, task.ExitCode), "the exit code that it gives is not that of %v", describeTasks(tasks)),
	)
}

// judgeCommandTasks checks that a run starts at most one task an attempt, and leaves the service alone.
func (w *world) judgeCommandTasks(record serviceRecord) {
	r, s := record.run, record.step
	tasks := slices.DeleteFunc(w.oneOffs(s), func(t awssim.OneOff) bool { return !r.covers(t.Started) })
	if attempts := r.attempts(s); len(tasks) > attempts {
		w.complain("the command on %s ran %d times for %d attempts: %v", s.id(), len(tasks), attempts, describeTasks(tasks))
	}
	w.judgeServiceLeftAlone(record)
}

// judgeServiceLeftAlone checks that a run changes the service only when the operator rolls it back.
func (w *world) judgeServiceLeftAlone(record serviceRecord) {
	for _, write := range record.writes() {
		if !record.run.tryAt(record.step, write.At).undo {
			w.complain("%s on %s changed the service: %s", w.name(), record.step.id(), describeWrite(write))
		}
	}
}
