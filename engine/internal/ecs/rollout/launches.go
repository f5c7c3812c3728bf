package rollout

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/cloud/awsprose"
)

// launches is what a service's events say of ECS's tries to start tasks. failedTasks alone cannot
// tell a task that failed from one for which there was no room.
type launches struct {
	started int
	// refused says that a launch met an error, such as a role that cannot be assumed.
	refused bool
	// lackedRoom says that a task could not be placed, and lacksRoom that none has started since.
	lackedRoom, lacksRoom bool
}

func launchesSince(s *types.Service, since time.Time) (l launches) {
	var lastStart, lastShortage time.Time
	for _, e := range s.Events {
		at, message := aws.ToTime(e.CreatedAt), aws.ToString(e.Message)
		if at.Before(since) {
			continue
		}
		switch started, unplaced := awsprose.TasksStarted(message), awsprose.CannotPlace.In(message); {
		case started > 0:
			l.started, lastStart = l.started+started, latest(lastStart, at)
		case unplaced && !awsprose.AnyError.In(message):
			l.lackedRoom, lastShortage = true, latest(lastShortage, at)
		case unplaced, awsprose.CannotLaunch.In(message):
			l.refused = true
		}
	}
	l.lacksRoom = l.lackedRoom && !lastShortage.Before(lastStart)
	return l
}

// Lost is how many of the deployment's tasks are known to have failed. Unlike Failures, it leaves
// out those that ECS had no room for.
func (t *Tracker) Lost() int {
	counted, own := int(t.failedTasks), byID(t.service, t.Deployment.ID)
	if counted > 0 && own != nil {
		switch l := launchesSince(t.service, t.Deployment.Began); {
		case l.lackedRoom:
			counted = 0
		case !l.refused:
			// ECS does not repeat the event of a shortage, so its absence proves nothing.
			counted = min(counted, l.started-int(own.RunningCount+own.PendingCount))
		}
	}
	return max(counted, int(t.stoppedTasks))
}

// WaitsForRoom reports whether the deployment needs tasks that ECS cannot place.
func (t *Tracker) WaitsForRoom() bool {
	if t.position != IsPrimary || t.CannotSucceed() {
		return false
	}
	own := Primary(t.service)
	if own.PendingCount > 0 || own.RunningCount >= t.service.DesiredCount {
		return false
	}
	l := launchesSince(t.service, t.Deployment.Began)
	failedWithoutALaunch := t.failedTasks > 0 && t.stoppedTasks == 0 && l == launches{}
	return l.lacksRoom || failedWithoutALaunch
}
