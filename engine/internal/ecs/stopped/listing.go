package stopped

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/panics"
)

const (
	// goodFor is how long the outcome of a listing answers for everybody who asks.
	goodFor = 2 * time.Second
	// tooLongFor is how long a listing that was too long is not tried again.
	tooLongFor = 10 * time.Minute
)

var errTooLong = errors.New("the listing is too long")

// A listing is the stopped tasks of a service or, without a name, of a whole cluster.
type listing struct {
	store *Store
	of    Service
	// turn is held while the rest is used, calls included.
	turn chan struct{}

	// tasks holds, by ARN, each listed task that needs no second look. One that is too old is nil.
	tasks     map[string]*types.Task
	err       error
	goodUntil time.Time
}

// read returns the recent tasks that match, in the order in which they began to stop.
func (l *listing) read(ctx context.Context, r cloud.Reader, pages int, match func(*types.Task) bool) ([]*types.Task, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if !time.Now().Before(l.goodUntil) {
		err := l.refresh(ctx, r, pages)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx) // which says nothing to the next caller
		}
		l.err, l.goodUntil = err, time.Now().Add(goodFor)
		if errors.Is(err, errTooLong) {
			l.goodUntil = time.Now().Add(tooLongFor)
			clear(l.tasks)
		}
	}
	var found []*types.Task
	since := l.store.session.Now().Add(-l.store.window)
	for arn, task := range l.tasks {
		switch {
		case task == nil:
		case beganToStop(task).Before(since):
			l.tasks[arn] = nil
		case match(task):
			found = append(found, task)
		}
	}
	slices.SortFunc(found, func(a, b *types.Task) int {
		return cmp.Or(beganToStop(a).Compare(beganToStop(b)), cmp.Compare(aws.ToString(a.TaskArn), aws.ToString(b.TaskArn)))
	})
	return found, l.err
}

// refresh keeps what it has described when another call fails.
func (l *listing) refresh(ctx context.Context, r cloud.Reader, pages int) error {
	const perCall = 100
	session := l.store.session
	filter := ecs.ListTasksInput{Cluster: &l.of.Cluster, DesiredStatus: types.DesiredStatusStopped}
	if l.of.Name != "" {
		filter.ServiceName = &l.of.Name
	}
	arns, whole, err := session.SomeTaskARNs(ctx, r, awsapi.Report, filter, pages)
	if err != nil || !whole {
		return cmp.Or(err, errTooLong)
	}
	// A recent task stays even if it is not listed: that listing lags.
	maps.DeleteFunc(l.tasks, func(arn string, task *types.Task) bool {
		_, listed := slices.BinarySearch(arns, arn)
		return task == nil && !listed
	})
	chunks := slices.Collect(slices.Chunk(slices.DeleteFunc(arns, func(arn string) bool {
		_, known := l.tasks[arn]
		return known
	}), perCall))
	described, faults := make([][]types.Task, len(chunks)), make([]error, len(chunks))
	var reads panics.Group
	for i, chunk := range chunks {
		reads.Go(func() { described[i], faults[i] = session.Tasks(ctx, r, awsapi.Report, l.of.Cluster, chunk) })
	}
	reads.Wait()
	for _, task := range slices.Concat(described...) {
		if diagnose.Ready(&task) {
			l.tasks[aws.ToString(task.TaskArn)] = &task
		}
	}
	return cmp.Or(faults...)
}

func beganToStop(task *types.Task) time.Time {
	return aws.ToTime(cmp.Or(task.StoppingAt, task.ExecutionStoppedAt, task.StoppedAt, task.CreatedAt))
}
