package rollout

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// A Mark is a moment in a service's life, by ECS's clock and never ours.
type Mark struct {
	// Primary is the id of the primary deployment. It is empty if there was no service.
	Primary string
	// At is the latest time that any deployment bore.
	At time.Time
}

// MarkOf returns the moment at which s was read.
func MarkOf(s *types.Service) Mark {
	if s == nil {
		return Mark{}
	}
	m := Mark{At: aws.ToTime(s.CreatedAt)}
	for _, d := range s.Deployments {
		m.At = latest(m.At, created(&d), aws.ToTime(d.UpdatedAt))
	}
	if p := Primary(s); p != nil && Active(s) {
		m.Primary = aws.ToString(p.Id)
	}
	return m
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Precedes reports whether the deployment id, created at that time, began after the mark.
func (m Mark) Precedes(id string, at time.Time) bool { return id != m.Primary && !at.Before(m.At) }

// A Drift is what has happened to a service since a Mark.
type Drift int

// The drifts.
const (
	Same     Drift = iota // the same deployment is primary
	Stale                 // the read is older than the mark
	Restored              // ECS has gone back to an earlier deployment
	Replaced              // somebody has deployed
	Deleted
)

// DriftSince compares a read with an earlier one, of a service that was active.
func DriftSince(before, now *types.Service) Drift {
	t := Follow(Joining(before))
	t.Good = LastGood(before, t.ID)
	t.See(now, time.Time{})
	return t.drift
}

// A Subject is the deployment to follow.
type Subject struct {
	// ID is empty while ECS has accepted a write but not shown the deployment that it started.
	ID string
	// Revision is the ARN of its task definition, if that is known.
	Revision string
	// Began is when it was created, or when it became the target of a rollback.
	Began time.Time
	// Before is the service as it was before the write, or when the deployment was joined.
	Before Mark
	// Restoration means that it is an old deployment which ECS is rolling back to. Its record and
	// its events are then those of its first life, and say nothing about this one.
	Restoration bool
}

// Joining returns a service's primary deployment as a subject.
func Joining(s *types.Service) Subject {
	p := Primary(s)
	if p == nil {
		return Subject{Revision: aws.ToString(s.TaskDefinition), Before: MarkOf(s)}
	}
	subject := subjectOf(p, MarkOf(s))
	newer := find(s, func(d *types.Deployment) bool { return created(d).After(created(p)) })
	if subject.Restoration = p.RolloutState != completed && (saysRollingBack(p) || newer != nil); subject.Restoration {
		subject.Began = subject.Before.At
	}
	return subject
}

func subjectOf(d *types.Deployment, before Mark) Subject {
	return Subject{ID: aws.ToString(d.Id), Revision: aws.ToString(d.TaskDefinition), Began: created(d), Before: before}
}

// Started returns the first deployment of a revision that s lists and that began after before.
func Started(s *types.Service, before Mark, revision string) (Subject, bool) {
	var first *types.Deployment
	for i := 0; Active(s) && i < len(s.Deployments); i++ {
		d := &s.Deployments[i]
		if aws.ToString(d.TaskDefinition) == revision && before.Precedes(aws.ToString(d.Id), created(d)) &&
			!saysRollingBack(d) && (first == nil || created(d).Before(created(first))) {
			first = d
		}
	}
	if first == nil {
		return Subject{Revision: revision, Before: before}, false
	}
	return subjectOf(first, before), true
}

// Recorded returns the records that began after before, oldest first. records are newest first.
func Recorded(records []*types.ServiceDeployment, before Mark) []*types.ServiceDeployment {
	var since []*types.ServiceDeployment
	for _, record := range slices.Backward(records) {
		if before.Precedes(RecordOf(record), aws.ToTime(record.CreatedAt)) {
			since = append(since, record)
		}
	}
	return since
}

// OfRecord returns the deployment that a record describes.
func OfRecord(record *types.ServiceDeployment, before Mark, revision string) Subject {
	return Subject{ID: RecordOf(record), Revision: revision, Began: aws.ToTime(record.CreatedAt), Before: before}
}

// FailedSince reports whether, by the service's events, a deployment that began after the mark
// has failed and is no longer listed. Events do not say which revision it had.
func FailedSince(s *types.Service, before Mark) bool {
	return slices.ContainsFunc(milestones(s, before.At), func(m milestone) bool {
		return m.what == "failed" && m.at.After(before.At) && m.deployment != before.Primary && byID(s, m.deployment) == nil
	})
}

// Overtaken reports whether s lists a deployment that began after the mark, and is no rollback. It
// need not be primary: one that has failed may still have replaced another without a trace.
func (m Mark) Overtaken(s *types.Service) bool {
	if !Active(s) {
		return false
	}
	story := milestones(s, m.At)
	return find(s, func(d *types.Deployment) bool {
		return m.Precedes(aws.ToString(d.Id), created(d)) && !restores(d, story, "")
	}) != nil
}

// Latest returns the last deployment that anybody started on a service. After a rollback that is
// not the primary one, and may not be listed at all. newest is the latest record, or nil.
func Latest(s *types.Service, newest *types.ServiceDeployment) Subject {
	p := Primary(s)
	if p == nil {
		return Joining(s)
	}
	listed := func(id string, began time.Time) Subject {
		if d := byID(s, id); d != nil {
			return subjectOf(d, Mark{})
		}
		return Subject{ID: id, Began: began}
	}
	id := aws.ToString(p.Id)
	if newest != nil && RecordOf(newest) != "" && RecordOf(newest) != id {
		began, ended := aws.ToTime(newest.CreatedAt), aws.ToTime(newest.FinishedAt)
		// A primary that is newer than the record is a rollback made as a fresh deployment, if it
		// began before the record ended. Otherwise the listing lags.
		if began.After(created(p)) || rolledBack(newest) && (ended.IsZero() || ended.After(created(p))) {
			return listed(RecordOf(newest), began)
		}
	}
	story := milestones(s, time.Time{})
	for i, m := range slices.Backward(story) {
		if m.what != "failed" || m.deployment == id {
			continue
		}
		if later := find(s, func(d *types.Deployment) bool { return d != p && created(d).After(m.at) }); later == nil &&
			(m.at.After(created(p)) || restores(p, story[i:], "")) {
			return listed(m.deployment, m.at)
		}
		break
	}
	if newer := newestOther(s, p); newer != nil && (created(newer).After(created(p)) || saysRollingBack(p)) {
		return subjectOf(newer, Mark{})
	}
	return Joining(s)
}

func newestOther(s *types.Service, p *types.Deployment) (newest *types.Deployment) {
	for i := range s.Deployments {
		if d := &s.Deployments[i]; d != p && (newest == nil || created(d).After(created(newest))) {
			newest = d
		}
	}
	return newest
}

// News returns a value that changes whenever a deployment starts or ends on a service.
func News(s *types.Service) string {
	p := Primary(s)
	if p == nil || !Active(s) {
		return ""
	}
	return aws.ToString(p.Id) + " " + string(p.RolloutState)
}

// RestoredSince reports whether the service's events tell of a rollback after the mark, which is
// all that is left of a deployment that came and went between two reads.
func RestoredSince(s *types.Service, m Mark) bool {
	return Active(s) && slices.ContainsFunc(milestones(s, m.At), func(found milestone) bool {
		return found.what == "restored" && found.at.After(m.At)
	})
}

// WayBack returns the place in a service's successful deployments, oldest first, of the one to
// roll back to, or -1. Returning to an earlier entry discards those after it, so rolling back
// twice goes further back, never forward.
func WayBack[T comparable](successes []T, current T) int {
	var stack []int
	for i, entry := range successes {
		if at := slices.IndexFunc(stack, func(earlier int) bool { return successes[earlier] == entry }); at >= 0 {
			stack = stack[:at]
		}
		stack = append(stack, i)
	}
	if n := len(stack); n > 0 && successes[stack[n-1]] == current {
		stack = stack[:n-1]
	}
	if len(stack) == 0 {
		return -1
	}
	return stack[len(stack)-1]
}
