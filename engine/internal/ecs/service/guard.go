package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/ecs/verdict"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/panics"
	"github.com/slipway/slipway/internal/stamp"
)

const (
	// justRead is the age up to which a read counts as made after the last wait.
	justRead = 10 * time.Millisecond
	// readsApart is how long before the other a read of the service or of the cluster's lock may end.
	readsApart = time.Second
	// staleLimit is how long reads may go on being older than what slipway has already seen.
	staleLimit = time.Minute
	// landingLimit is how long a write whose reply never came may take to show.
	landingLimit = 15 * time.Second
)

// A guard is the read before a write. It keeps slipway from writing over what somebody else has done.
type guard struct {
	scope  *scope.Scope
	reader step.Reader
	// creating says that the service must not exist.
	creating bool
	// yields says that the write gives way to a lock, and to another rollout if the job says so.
	yields bool
	// tracker follows the deployment that must still be the latest. If it is nil, any will do.
	tracker *rollout.Tracker
	// acceptable, if set, is a definition that somebody else may have deployed in our place. adopted
	// is the ARN of that revision, once they have.
	acceptable *taskdef.Definition
	adopted    string
	// edited is as in change. If it is set, it must still be the revision to edit.
	edited string
	// aborts is as in change.
	aborts string

	// live is the latest read that passed.
	live   *types.Service
	readAt time.Time
}

// A blocked error is why a write must not be made.
type blocked struct{ outcome outcome }

func (b blocked) Error() string { return b.outcome.cause }

func superseded(live *types.Service) blocked {
	theirs := "the service"
	if rollout.Active(live) {
		theirs = taskdef.Name(cmp.Or(rollout.Latest(live, nil).Revision, aws.ToString(live.TaskDefinition)))
	}
	cause := fmt.Sprintf("somebody else deployed %s meanwhile, so slipway left the service alone", theirs)
	return blocked{outcome{kind: verdict.Superseded, live: live, cause: cause}}
}

func deleted(live *types.Service) blocked {
	return blocked{outcome{kind: verdict.Failed, live: live, cause: "the service has been deleted since the plan"}}
}

// check reads the service, unless it has just done so, and fails with a blocked if it has moved on.
func (g *guard) check(ctx context.Context) error {
	if time.Since(g.readAt) < justRead {
		return nil
	}
	live, lock, err := g.readWithLock(ctx)
	if err == nil {
		err = g.giveWay(ctx, live, lock, g.admit(ctx, live))
	}
	if err == nil {
		g.live, g.readAt = live, time.Now()
	}
	return err
}

// readWithLock also returns the lock that keeps the write from being made, if there is one. The
// service and the cluster are read at once, and whichever the other has kept waiting is read again.
func (g *guard) readWithLock(ctx context.Context) (*types.Service, *stamp.Lock, error) {
	if !g.yields || g.scope.Job.IgnoreLock {
		live, err := g.read(ctx)
		return live, nil, err
	}
	var (
		cluster     panics.Group
		clusterLock *stamp.Lock
		clusterAt   time.Time
	)
	readCluster := func() { clusterLock, clusterAt = g.scope.ClusterLock(ctx, g.reader, justRead), time.Now() }
	cluster.Go(readCluster)
	live, err := g.read(ctx)
	serviceAt := time.Now()
	cluster.Wait()
	switch apart := serviceAt.Sub(clusterAt); {
	case err != nil:
	case apart > readsApart:
		readCluster()
	case apart < -readsApart:
		live, err = g.read(ctx)
	}
	// A read of the cluster that was cut short has found no lock.
	return live, cmp.Or(g.scope.ServiceLock(live), clusterLock), cmp.Or(err, context.Cause(ctx))
}

// giveWay adds a lock, which may be nil, and --if-busy refuse to what admit has found.
func (g *guard) giveWay(ctx context.Context, live *types.Service, lock *stamp.Lock, admitted error) error {
	refusesBusy := g.yields && g.scope.Job.IfBusy == step.BusyRefuse
	switch {
	case g.adopted != "" && admitted == nil: // nothing is left to roll
		return nil
	case refusesBusy && busy(g.reader, live):
		return g.busyMeanwhile(ctx, live)
	case lock != nil && admitted == nil:
		return lockedMeanwhile(live, lock)
	}
	return admitted
}

// read waits for a read that is not known to be out of date.
func (g *guard) read(ctx context.Context) (live *types.Service, err error) {
	mayNotExist := g.tracker != nil && g.tracker.Deployment.ID == ""
	patience := staleLimit
	if mayNotExist {
		patience = landingLimit
	}
	current, err := awsapi.LookFor(ctx, patience, func() (bool, error) {
		if live, err = g.scope.ReadService(ctx, g.reader); err != nil {
			return false, err
		}
		if g.tracker == nil {
			return g.creating || live != nil, nil
		}
		g.tracker.See(live, time.Now())
		return g.tracker.Position() != rollout.NotSeen && g.tracker.Service() == live, nil
	})
	switch {
	case err != nil || current || live == nil:
		return live, err
	case mayNotExist: // the write never landed, so what is there is the deployment to guard
		g.tracker = trackCurrent(live)
		return live, nil
	}
	return nil, awsapi.NoAccess(fmt.Errorf("for %s, ECS has shown the service only as it used to be, so slipway left it alone", staleLimit))
}

func (g *guard) admit(ctx context.Context, live *types.Service) error {
	switch {
	case g.creating && rollout.Active(live):
		return superseded(live)
	case g.creating:
		return nil
	case !rollout.Active(live):
		return deleted(live)
	case g.tracker != nil && g.tracker.Position() == rollout.Replaced:
		return g.adopt(ctx, live)
	case g.aborts != "" && rollout.Settled(live) && rollout.Current(live).ID == g.aborts:
		cause := tooLateToAbort(g.scope, taskdef.Name(aws.ToString(live.TaskDefinition)))
		return blocked{outcome{kind: verdict.Failed, live: live, cause: cause}}
	case g.edited != "" && g.adopted == "":
		return checkEdited(g.edited, live)
	}
	return nil
}

// adopt takes somebody else's deployment as the one to guard, if it is of the acceptable definition.
func (g *guard) adopt(ctx context.Context, live *types.Service) error {
	if g.acceptable == nil || rollout.Broken(live) != "" {
		return superseded(live)
	}
	theirs, err := g.scope.Revision(ctx, g.reader, live.TaskDefinition)
	if err != nil {
		return err
	}
	if !g.acceptable.MetBy(theirs.Definition) {
		return superseded(live)
	}
	g.adopted, g.tracker = theirs.ARN, trackCurrent(live)
	return nil
}

// trackCurrent returns a tracker of a service's primary deployment, which has seen that read.
func trackCurrent(live *types.Service) *rollout.Tracker {
	tracker := rollout.Follow(rollout.Current(live), "")
	tracker.See(live, time.Now())
	return tracker
}
