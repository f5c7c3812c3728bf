package destination

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// clockPrecision is how slow our idea of ECS's time can be.
const clockPrecision = 2 * time.Second

// At returns what served at a time by ECS's clock: the last deployment that had completed by then.
// One that was under way, or had failed, does not count.
func (f *Finder) At(ctx context.Context, at time.Time) (Destination, error) {
	if now := f.scope.Session.Now(); at.After(now.Add(clockPrecision)) {
		return Destination{}, fmt.Errorf("--before %s is in the future, since ECS's time is %s: give an earlier time, or a duration ago such as 30m", spell(at), spell(now))
	}
	primary := rollout.Primary(f.live)
	if rollout.Settled(f.live) && primary.UpdatedAt != nil && !primary.UpdatedAt.After(at) {
		return Destination{Revision: f.running}, nil
	}
	served, err := f.servedAt(ctx, at)
	if err != nil {
		return Destination{}, err
	}
	recent, err := f.history(ctx)
	if err != nil {
		return Destination{}, f.unreadable(ctx, err)
	}
	if rollout.Settled(f.live) && recent.current.runs(served) {
		return Destination{Revision: f.running}, nil
	}
	if returning := rollout.Current(f.live); returning.RollbackTarget && returning.ID == served.id {
		return Destination{Revision: f.running}, nil
	}
	return f.toServed(ctx, served, recent)
}

func (f *Finder) servedAt(ctx context.Context, at time.Time) (deployed, error) {
	records, found, err := f.recordsBackTo(ctx, at)
	if err != nil {
		return deployed{}, f.unreadable(ctx, err)
	}
	if len(records) == 0 {
		// Whatever has been deployed to it is too old for ECS's history.
		current := rollout.Current(f.live)
		if !rollout.Settled(f.live) || current.Began.After(at) {
			return deployed{}, f.tooEarly(ctx, at, current.Began)
		}
		return deployed{Revision: f.running, id: current.ID}, nil
	}
	record := found
	if record == nil {
		if record = f.replacedBy(ctx, records[len(records)-1]); record == nil {
			return deployed{}, f.tooEarly(ctx, at, firstSuccess(records))
		}
	}
	described, err := f.describe(ctx, []*types.ServiceDeployment{record})
	if err != nil {
		return deployed{}, f.unreadable(ctx, err)
	}
	switch served := described[0]; {
	case found == nil && served.began.IsZero():
		return deployed{}, f.tooEarly(ctx, at, firstSuccess(records))
	case found == nil && served.began.After(at):
		return deployed{}, f.tooEarly(ctx, at, served.began)
	case served.Revision == nil:
		return deployed{}, fmt.Errorf("the revision that service %s ran at %s has been deleted%s", f.scope.Spec.Name, spell(at), f.Advice(ctx))
	default:
		return served, nil
	}
}

// recordsBackTo lists ever more records, newest first, until one had succeeded by a time. If none
// had, found is nil and records are all that ECS has.
func (f *Finder) recordsBackTo(ctx context.Context, at time.Time) (records []*types.ServiceDeployment, found *types.ServiceDeployment, err error) {
	const growth = 5
	for limit := int32(scope.HistoryDepth); ; limit *= growth {
		if records, err = f.scope.Records(ctx, f.reader, awsapi.Insist, limit); err != nil {
			return nil, nil, err
		}
		for _, record := range records {
			if succeeded(record) && !finished(record).After(at) {
				return records, record, nil
			}
		}
		if len(records) < int(limit) {
			return records, nil, nil
		}
	}
}

func finished(record *types.ServiceDeployment) time.Time {
	return aws.ToTime(cmp.Or(record.FinishedAt, record.CreatedAt))
}

// firstSuccess returns the zero time if there was none. records are newest first.
func firstSuccess(records []*types.ServiceDeployment) time.Time {
	for _, record := range slices.Backward(records) {
		if succeeded(record) {
			return finished(record)
		}
	}
	return time.Time{}
}

// tooEarly refuses a time before the history begins. earliest may be zero.
func (f *Finder) tooEarly(ctx context.Context, at, earliest time.Time) error {
	problem := fmt.Sprintf("ECS's history does not tell what service %s ran at %s", f.scope.Spec.Name, spell(at))
	if earliest.After(at) {
		problem += ": give --before " + spell(earliest.Add(time.Second)) + " or later"
	}
	return fmt.Errorf("%s%s", problem, f.Advice(ctx))
}

func (f *Finder) unreadable(ctx context.Context, err error) error {
	return fmt.Errorf("--before needs the history of service %s, which cannot be read (%w)%s", f.scope.Spec.Name, err, f.Advice(ctx))
}

func spell(t time.Time) string { return t.UTC().Format(time.RFC3339) }
