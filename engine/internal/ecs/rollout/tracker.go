package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// A Tracker gathers the evidence about one deployment. Times that its methods take are by the
// caller's clock, and only measure how long something has lasted.
type Tracker struct {
	Subject
	// Good is the ARN of the revision that a rollback would return to, if that is known.
	Good string

	// service is the latest read that is not known to be stale, and drift is where it shows the
	// subject to stand. glimpse is the latest read of any age.
	service, glimpse *types.Service
	drift            Drift
	// back is the deployment that ECS is rolling back to.
	back *types.Deployment

	failedSince time.Time
	hasFailed   bool
	reason      string
	failedTasks int32
	// completed is set by the event that says so.
	completed bool
	// overtaken means that another deployment began while the subject had not failed.
	overtaken bool
	stopping  bool

	record       *types.ServiceDeployment
	recordAt     time.Time
	stoppedTasks int32
}

// Follow returns a tracker that has seen nothing yet.
func Follow(subject Subject) *Tracker { return &Tracker{Subject: subject, drift: Stale} }

// horizon is the time up to which the service's past is known not to concern the subject.
func (t *Tracker) horizon() time.Time { return latest(t.Began, t.Before.At) }

// See takes a DescribeServices result. nil is a service that ECS did not find.
func (t *Tracker) See(s *types.Service, now time.Time) {
	if s == nil {
		return
	}
	t.glimpse = s
	if !Active(s) {
		// Just after a creation, a read can still show the deleted service that had the name.
		if t.Before.Primary != "" || aws.ToTime(s.CreatedAt).After(t.Before.At) {
			t.service, t.drift = s, Deleted
		}
		return
	}
	if t.ID == "" {
		t.Subject, _ = Started(s, t.Before, t.Revision)
	}
	p := Primary(s)
	if p == nil {
		return
	}
	story := milestones(s, t.Began)
	t.witness(s, story, now)
	drift := t.locate(s, p, story)
	if drift == Stale || drift == Same && t.hasLeft() || drift == Same && t.hasFailed && t.drift == Same && p.RolloutState != failed {
		return
	}
	t.service, t.drift = s, drift
	if drift == Same && t.Good == "" {
		t.Good = LastGood(s, t.ID)
	}
	if drift == Restored {
		t.back = p
	}
}

func (t *Tracker) hasLeft() bool { return t.drift != Same && t.drift != Stale }

// witness notes the facts that stay true once they have been seen.
func (t *Tracker) witness(s *types.Service, story []milestone, now time.Time) {
	fail := func(reason string) {
		if !t.hasFailed {
			t.hasFailed, t.failedSince = true, now
		}
		t.reason = cmp.Or(t.reason, reason)
	}
	if ours := byID(s, t.ID); ours != nil {
		t.Revision = cmp.Or(t.Revision, aws.ToString(ours.TaskDefinition))
		if ours.RolloutState == failed {
			fail(strings.TrimSuffix(aws.ToString(ours.RolloutStateReason), "."))
		}
		if !t.hasFailed || ours.FailedTasks > t.failedTasks {
			t.failedTasks = ours.FailedTasks
		}
	}
	for _, m := range story {
		switch {
		case m.deployment == t.ID && m.what == "failed":
			fail(m.reason)
		case m.deployment == t.ID && m.what == "completed":
			t.completed = true
		}
	}
	if t.ID == "" || t.hasFailed || t.stopping {
		return
	}
	for _, d := range s.Deployments {
		t.overtaken = t.overtaken || t.isNewer(&d) && !restores(&d, story, t.Good)
	}
	t.overtaken = t.overtaken || slices.ContainsFunc(story, func(m milestone) bool {
		return m.what == "failed" && m.at.After(t.horizon()) && m.deployment != t.Before.Primary && byID(s, t.ID) == nil
	})
}

func (t *Tracker) isNewer(d *types.Deployment) bool {
	id := aws.ToString(d.Id)
	if id == t.ID || id == t.Before.Primary {
		return false
	}
	return created(d).After(t.horizon()) || created(d).Equal(t.horizon()) && !t.Restoration
}

// locate says where a read, whose primary deployment is p, shows the subject to stand.
func (t *Tracker) locate(s *types.Service, p *types.Deployment, story []milestone) Drift {
	id := aws.ToString(p.Id)
	switch {
	case id == t.ID:
		return Same
	case t.isNewer(p):
		// ECS may roll back by a fresh deployment of the old revision.
		if restores(p, story, t.Good) || t.back != nil && id == aws.ToString(t.back.Id) {
			return Restored
		}
		return Replaced
	case t.ID == "":
		return Stale
	}
	// An older deployment is primary: before the subject began, or again. Its reason proves
	// nothing, because it may tell of an earlier rollback.
	ours := byID(s, t.ID)
	if aws.ToTime(p.UpdatedAt).After(t.horizon()) || ours != nil && created(ours).After(created(p)) {
		return Restored
	}
	if at := slices.IndexFunc(story, func(m milestone) bool { return m.what == "restored" && m.deployment == id }); at >= 0 &&
		t.hasFailed && hasMilestone(story[at:], "completed", id) {
		return Restored
	}
	return Stale
}

// SeeRecord takes a service deployment. One that is not the subject's is ignored.
func (t *Tracker) SeeRecord(record *types.ServiceDeployment, now time.Time) {
	if t.Restoration || t.ID == "" || RecordOf(record) != t.ID {
		return
	}
	if t.record != nil && (final(t.record) && record.Status != t.record.Status || rolledBack(t.record) && !rolledBack(record) && !final(record)) {
		return
	}
	if t.record == nil || !final(t.record) {
		t.recordAt = now
	}
	t.record = record
}

// SeeStoppedTasks takes the number of the subject's tasks that were found to have failed, which
// ECS's own counter can miss.
func (t *Tracker) SeeStoppedTasks(count int) { t.stoppedTasks = int32(count) }

// Stopping notes that ECS has accepted a request to roll the subject back.
func (t *Tracker) Stopping() { t.stopping = true }

func final(record *types.ServiceDeployment) bool {
	switch record.Status {
	case types.ServiceDeploymentStatusSuccessful, types.ServiceDeploymentStatusStopped,
		types.ServiceDeploymentStatusRollbackSuccessful, types.ServiceDeploymentStatusRollbackFailed:
		return true
	}
	return false
}

// rolledBack reports whether a rollback has at least been asked for.
func rolledBack(record *types.ServiceDeployment) bool {
	return record != nil && strings.HasPrefix(string(record.Status), "ROLLBACK_")
}
