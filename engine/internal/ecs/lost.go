package ecs

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

var errWhoseRollback = awsapi.NoAccess(errors.New(
	"a deployment has failed and been rolled back since, and with neither service deployments nor tasks to read, slipway cannot tell if it was its own"))

// findStarted looks for the deployment of a write whose reply never came: one of that revision
// which began after a mark. Reads lag, so it looks more than once; for much longer if patient,
// which is when a second write would be a second deployment.
func (s *service) findStarted(ctx context.Context, r step.Reader, before rollout.Mark, revision string, patient bool,
) (live *types.Service, subject rollout.Subject, found bool, err error) {
	patience := awsapi.Lag
	if patient {
		patience = 15 * time.Second
	}
	var doubt error
	found, err = awsapi.LookFor(ctx, patience, func() (found bool, err error) {
		if live, err = s.read(ctx, r); err != nil {
			return false, err
		}
		if subject, found = rollout.Started(live, before, revision); !found {
			subject, found, err = s.findEnded(ctx, r, live, before, revision)
		}
		// Records and tasks lag too, so a later look may settle whose rollback it was.
		if errors.Is(err, errWhoseRollback) {
			doubt, err = err, nil
		}
		return found, err
	})
	if !found && err == nil {
		err = doubt
	}
	return live, subject, found, err
}

// findEnded looks for such a deployment among those that are no longer listed: in its record or,
// without one, in the tasks that it left behind.
func (s *service) findEnded(ctx context.Context, r step.Reader, live *types.Service, before rollout.Mark, revision string,
) (subject rollout.Subject, found bool, err error) {
	if !rollout.Active(live) {
		return subject, false, nil
	}
	// The search matters most, and is worth any wait, when something is known to have happened.
	effort, happened := awsapi.Check, rollout.FailedSince(live, before)
	if happened {
		effort = awsapi.Insist
	}
	records, err := s.session.Records(ctx, r, effort, s.cluster(), s.spec.Name, historyDepth)
	records = rollout.Recorded(records, before)
	var revisions []*taskdef.Revision
	if err == nil {
		revisions, err = s.revisionsOf(ctx, r, effort, records)
	}
	for i, recorded := range revisions {
		if recorded != nil && recorded.ARN == revision {
			return rollout.OfRecord(records[i], before, revision), true, nil
		}
	}
	switch {
	case errors.Is(err, cloud.ErrNoAccess) || ctx.Err() != nil:
		return subject, false, err
	case err == nil && len(records) > 0, !happened:
		return subject, false, nil
	}
	tasks, _ := s.tasks(ctx, r, awsapi.Insist)
	for _, task := range tasks {
		id, began := aws.ToString(task.StartedBy), aws.ToTime(task.CreatedAt)
		if aws.ToString(task.TaskDefinitionArn) == revision && before.Precedes(id, began) {
			return rollout.Subject{ID: id, Revision: revision, Began: began, Before: before}, true, nil
		}
	}
	return subject, false, errWhoseRollback
}
