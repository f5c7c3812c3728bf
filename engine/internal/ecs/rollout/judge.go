package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// An Ending is how a deployment ended.
type Ending int

// The endings.
const (
	Open           Ending = iota // it has not, or there is no evidence that it has
	Succeeded                    // it completed
	RolledBack                   // it was given up, and the earlier deployment has completed again
	Failed                       // it failed, and nothing rolls it back
	RollbackFailed               // it was given up, and the rollback failed or had nowhere to go
	Hopeless                     // the breaker is off and its tasks keep failing
	FailedReplaced               // it failed, and then somebody deployed
	Superseded                   // somebody deployed before it ended
	Gone                         // the service was deleted
)

const (
	// catchUp is how long a final record waits for a read that agrees, which says what is serving.
	catchUp = 20 * time.Second
	// rollbackDue is how long a failed deployment may stay primary before no rollback is expected.
	rollbackDue = time.Minute
	// recordFresh is how long an open record is believed over a completed deployment.
	recordFresh = 5 * time.Second
)

// Ending judges by all that has been seen.
func (t *Tracker) Ending(now time.Time) Ending {
	if t.drift == Deleted {
		return Gone
	}
	if t.record != nil && final(t.record) && !t.relapsed() {
		ending, confirmed := t.byRecord()
		if confirmed || now.Sub(t.recordAt) >= catchUp {
			return ending
		}
		return Open
	}
	switch t.drift {
	case Same:
		return t.whilePrimary(now)
	case Restored:
		return t.whileRestored()
	case Replaced:
		switch {
		case t.completed:
			return Succeeded
		case t.hasFailed || t.back != nil && !t.overtaken:
			if t.rollbackLanded() {
				return RolledBack
			}
			return FailedReplaced
		case rolledBack(t.record) && now.Sub(t.recordAt) < recordFresh:
			return Open
		}
		return Superseded
	}
	return Open
}

// relapsed reports whether a deployment that succeeded is on trial again, or has failed that trial,
// because ECS is rolling somebody else's back to it. Its record does not tell of that.
func (t *Tracker) relapsed() bool {
	return t.record.Status == types.ServiceDeploymentStatusSuccessful && t.drift == Same &&
		(Primary(t.service).RolloutState == failed || Joining(t.service).Restoration)
}

// rollbackLanded reports whether, by the service's events, the subject's rollback completed.
func (t *Tracker) rollbackLanded() bool {
	story := milestones(t.service, t.Began)
	at := slices.IndexFunc(story, func(m milestone) bool { return m.what == "restored" })
	return at >= 0 && (hasMilestone(story[at:], "completed", story[at].deployment) ||
		t.back != nil && hasMilestone(story[at:], "completed", aws.ToString(t.back.Id)))
}

// byRecord returns what a final record says, and whether the reads have caught up with it.
func (t *Tracker) byRecord() (ending Ending, confirmed bool) {
	ours := byID(t.service, t.ID)
	stuck := t.drift == Same && (ours.RolloutState == failed || len(t.service.Deployments) == 1)
	switch t.record.Status {
	case types.ServiceDeploymentStatusSuccessful:
		// With early success ECS is done before the counts are.
		wanted := t.record.TargetServiceRevision.RunningTaskCount
		serving, _ := Serving(t.service)
		return Succeeded, t.hasLeft() || t.drift == Same &&
			(Settled(t.service) || wanted > 0 && ours.RunningCount >= wanted && (serving == t.Revision || t.succeedsEarly()))
	case types.ServiceDeploymentStatusRollbackSuccessful:
		p := Primary(t.glimpse)
		return RolledBack, t.drift == Replaced || t.drift == Restored && restored(t.service) ||
			t.drift == Stale && p != nil && aws.ToString(p.Id) != t.ID && restored(t.glimpse)
	case types.ServiceDeploymentStatusRollbackFailed:
		return RollbackFailed, stuck || t.drift == Replaced || t.drift == Restored && t.back.RolloutState == failed
	}
	// STOPPED is a failure without rollback, or a deployment that another replaced.
	reason := strings.ToLower(aws.ToString(t.record.StatusReason))
	replaced := t.hasLeft() || strings.Contains(reason, "replaced")
	switch lost := t.hasFailed || strings.Contains(reason, "because"); {
	case replaced && lost:
		return FailedReplaced, t.hasLeft()
	case replaced:
		return Superseded, t.hasLeft()
	}
	return Failed, stuck
}

func (t *Tracker) succeedsEarly() bool {
	early := configuration(t.service).EarlySuccessCriteria
	return early != nil && early.Enable
}

func (t *Tracker) whilePrimary(now time.Time) Ending {
	ours := byID(t.service, t.ID)
	recovering := t.stopping || rolledBack(t.record)
	switch {
	case ours.RolloutState == failed:
		if rolledBack(t.record) && now.Sub(t.recordAt) < rollbackDue {
			return Open
		}
		expected := recovering || len(t.service.Deployments) > 1 && t.rollsBack()
		if expected && now.Sub(t.failedSince) < rollbackDue {
			return Open
		}
		return Failed
	case t.Lost():
		return Open
	case Settled(t.service):
		// Stages and alarms can still turn a deployment back after its tasks are up.
		guarded := t.Staged() && t.record != nil && now.Sub(t.recordAt) < recordFresh
		if guarded || aws.ToString(ours.TaskDefinition) != t.Revision {
			return Open
		}
		return Succeeded
	case !breaker(t.service).Enable && ours.RunningCount == 0 && t.service.DesiredCount > 0 &&
		t.Failures() >= int(defaultThreshold(t.service.DesiredCount)):
		return Hopeless
	}
	return Open
}

// rollsBack reports whether ECS is set to roll back the failure that was seen.
func (t *Tracker) rollsBack() bool {
	if t.Restoration {
		return false
	}
	c, b := configuration(t.service), breaker(t.service)
	onAlarm := c.Alarms != nil && c.Alarms.Enable && c.Alarms.Rollback
	switch reason := strings.ToLower(t.reason); {
	case strings.Contains(reason, "alarm"):
		return onAlarm
	case strings.Contains(reason, "breaker"), strings.Contains(reason, "failed to start"):
		return b.Enable && b.Rollback
	}
	// A hook, a network that ECS refuses and another operator's stop all roll back unasked.
	return true
}

func (t *Tracker) whileRestored() Ending {
	switch {
	case t.completed && !t.hasFailed && t.overtaken:
		return Succeeded
	case t.overtaken && !rolledBack(t.record):
		return Superseded
	case t.back.RolloutState == failed:
		return RollbackFailed
	case restored(t.service):
		return RolledBack
	}
	return Open
}

// restored reports whether the primary has completed and has the traffic again.
func restored(s *types.Service) bool {
	serving, _ := Serving(s)
	return Settled(s) && (serving == "" || serving == aws.ToString(Primary(s).TaskDefinition))
}

// Lost reports whether the subject can no longer succeed.
func (t *Tracker) Lost() bool {
	return t.hasFailed || t.stopping || t.back != nil || rolledBack(t.record) ||
		t.record != nil && t.record.Status == types.ServiceDeploymentStatusStopRequested
}

// Failures is how many of the subject's tasks have failed.
func (t *Tracker) Failures() int { return int(max(t.failedTasks, t.stoppedTasks)) }

// Staged reports whether the deployment has stages, hooks or alarms that only its record shows.
func (t *Tracker) Staged() bool {
	c := configuration(t.Service())
	return c.Strategy != "" && c.Strategy != types.DeploymentStrategyRolling || len(c.LifecycleHooks) > 0 ||
		c.Alarms != nil && c.Alarms.Enable || t.succeedsEarly()
}

// Reason is ECS's own account of why the subject was given up, with the alarm or hook at fault.
func (t *Tracker) Reason() string {
	if t.record == nil || !rolledBack(t.record) && t.record.Status != types.ServiceDeploymentStatusStopped {
		return t.reason
	}
	reason := aws.ToString(t.record.StatusReason)
	if t.record.Rollback != nil {
		reason = cmp.Or(reason, aws.ToString(t.record.Rollback.Reason))
	}
	reason = strings.TrimSuffix(cmp.Or(reason, t.reason), ".")
	if t.record.Alarms != nil && len(t.record.Alarms.TriggeredAlarmNames) > 0 {
		reason += fmt.Sprintf(" (alarm %s)", strings.Join(t.record.Alarms.TriggeredAlarmNames, ", "))
	}
	for _, hook := range t.record.LifecycleHookDetails {
		if hook.Status == types.DeploymentLifecycleHookStatusFailed || hook.Status == types.DeploymentLifecycleHookStatusTimedOut {
			how := strings.ToLower(strings.ReplaceAll(string(hook.Status), "_", " "))
			reason += fmt.Sprintf(" (hook %s %s)", cmp.Or(aws.ToString(hook.TargetArn), aws.ToString(hook.HookId)), how)
		}
	}
	return reason
}
