package simulation

import (
	"encoding/json"
	"path"
	"slices"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

const stopped = "STOPPED"

// stopClaims are those of stop.
func (c claim) stopClaims() claims {
	status, unwritten := c.p.statusOfTask(c.step), c.wroteNothingSince(c.since())
	ending := slices.Contains([]string{"DEACTIVATING", "STOPPING", "DEPROVISIONING", stopped}, status)
	return claims{
		event.Succeeded: func() error { return require(status == stopped, "task %s is %q", c.p.task, status) },
		event.Unchanged: func() error { return allOf(unwritten, require(ending, "task %s is %q", c.p.task, status)) },
		event.Failed:    func() error { return allOf(unwritten, c.refused()) },
		event.Aborted:   func() error { return allOf(unwritten, c.abortAsked()) },
		event.Unknown:   func() error { return anyOf(c.unknown(), c.abortedInDoubt()) },
	}
}

// abortedInDoubt holds if the operator aborted when a stop may have been sent, and no reply had said so.
func (c claim) abortedInDoubt() error {
	unanswered := slices.ContainsFunc(c.p.AWS.Calls("StopTask"), func(call awssim.Call) bool { return call.Fault != "" && !call.At.Before(c.since()) })
	return allOf(c.abortAsked(), require(unanswered || c.try.continues != nil, "no stop went unanswered"))
}

// statusOfTask returns that of the task that a stop names, or nothing if the service has no such task.
func (w *world) statusOfTask(s *step) string {
	for _, task := range w.AWS.Tasks(cluster, s.name) {
		if task.ID == w.task {
			return task.Status
		}
	}
	return ""
}

// cannotFindTask reports whether the task that a stop names is none of the service's, or may not be read.
func (w *world) cannotFindTask(s *step) bool {
	return w.statusOfTask(s) == "" || w.deniedToAnyStep("ListTasks", "DescribeTasks")
}

// taskStopsSince returns the calls of StopTask that were carried out from a time on.
func (w *world) taskStopsSince(since time.Time) []awssim.Call {
	return slices.DeleteFunc(w.AWS.Calls("StopTask"), func(call awssim.Call) bool { return !call.Applied || call.At.Before(since) })
}

// judgeTaskStops checks that a run stops no task but the named one, and leaves the service alone.
func (w *world) judgeTaskStops(record serviceRecord) {
	r, s := record.run, record.step
	for _, call := range w.taskStopsSince(r.started) {
		var request struct{ Task string }
		_ = json.Unmarshal(call.Request, &request)
		named := path.Base(request.Task) == w.task && w.statusOfTask(s) != ""
		if r.covers(call.At) && !named {
			w.complain("the stop of task %s of %s stopped %s, at %s", w.task, s.id(), request.Task, clock(call.At))
		}
	}
	w.judgeServiceLeftAlone(record)
}
