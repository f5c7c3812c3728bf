package ecs

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A recordScout finds and reads the service deployment that is the record of one deployment.
type recordScout struct {
	follower *follower
	id       string
	arn      *string
	// urgent says that the record is likely to tell more than a read of the service does.
	urgent atomic.Bool
}

func (s *recordScout) run(ctx context.Context, send func(report)) {
	const calmPolls = 5
	for polls := 0; s.follower.session.NextPoll(ctx, pollPeriod) == nil; polls++ {
		if s.arn != nil && !s.urgent.Load() && polls%calmPolls != 0 {
			continue
		}
		if found := s.look(ctx, awsapi.Routine); found != nil {
			send(found)
		}
	}
}

// look returns nil if it found nothing.
func (s *recordScout) look(ctx context.Context, effort awsapi.Effort) report {
	const recent = 10
	f := s.follower
	var records []*types.ServiceDeployment
	list := func() *types.ServiceDeployment {
		records, _ = f.session.Records(ctx, f.env, effort, f.cluster(), f.spec.Name, recent)
		return recordOf(records, s.id)
	}
	var record *types.ServiceDeployment
	if s.arn == nil {
		if record = list(); record == nil {
			return nil
		}
		s.arn = record.ServiceDeploymentArn
	}
	if full, err := f.session.Record(ctx, f.env, effort, s.arn); err == nil {
		record = full
	} else if record == nil {
		record = list()
	}
	return func() error {
		f.tracker.SeeRecord(record, time.Now())
		f.goodBefore = f.goodBefore || slices.ContainsFunc(records, func(other *types.ServiceDeployment) bool {
			return other.Status == types.ServiceDeploymentStatusSuccessful && rollout.RecordOf(other) != s.id
		})
		return nil
	}
}

func recordOf(records []*types.ServiceDeployment, deployment string) *types.ServiceDeployment {
	for _, record := range records {
		if rollout.RecordOf(record) == deployment && record.ServiceDeploymentArn != nil {
			return record
		}
	}
	return nil
}
