package ecs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
)

const (
	// spareRevisions is how far a search for an identical revision goes beyond one revision for
	// each of the run's steps in the family. Real families have hundreds.
	spareRevisions = 5
	// listingLife is how long the steps of a family share one listing of it.
	listingLife = 5 * time.Second
)

// A family is what a run knows about one task definition family in one account and region.
type family struct {
	name, lane string
	// listing admits one step at a time to newest and the fields beside it.
	listing  pace.Lane
	newest   []string
	depth    int
	listedAt time.Time

	mu    sync.Mutex
	steps map[string]bool
	// made holds what this run has registered, which a listing may not show yet.
	made map[taskdef.Digest][]*taskdef.Revision
}

// family returns the family that a definition belongs to, and counts the step as one of its own.
func (b *base) family(want *taskdef.Definition) *family {
	lane := fmt.Sprintf("family %s %s %s", b.session.Account, b.session.Region, want.Family())
	c := b.cloud
	c.mu.Lock()
	f := c.families[lane]
	if f == nil {
		f = &family{name: want.Family(), lane: lane, steps: map[string]bool{}, made: map[taskdef.Digest][]*taskdef.Revision{}}
		c.families[lane] = f
	}
	c.mu.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.steps[b.spec.ID()] = true
	return f
}

func (f *family) remember(revision *taskdef.Revision) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.made[revision.Content()] = append(f.made[revision.Content()], revision)
}

// madeFor returns the ARN of a revision that this run has registered and that meets want.
func (f *family) madeFor(want *taskdef.Definition) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, revision := range f.made[want.Content()] {
		if want.MetBy(revision.Definition) {
			return revision.ARN
		}
	}
	return ""
}

// recent lists the family's newest revisions, unless a listing made since then can be shared.
func (b *base) recent(ctx context.Context, r step.Reader, f *family, since time.Time) (arns []string, err error) {
	f.mu.Lock()
	planned := len(f.steps)
	f.mu.Unlock()
	depth := max(planned, b.company.named(b.spec, f.name)) + spareRevisions
	if err := f.listing.Enter(ctx, 0, nil); err != nil {
		return nil, err
	}
	defer f.listing.Leave()
	if f.listedAt.Before(since) || f.depth < depth {
		if arns, err = b.store.Newest(ctx, r, f.name, depth); err != nil {
			return nil, err
		}
		f.newest, f.depth, f.listedAt = arns, depth, time.Now()
	}
	return f.newest, nil
}

// identical returns the ARN of a recent revision that meets want, or nothing. Revisions up to
// running, if that is one of the family, do not count.
func (b *base) identical(ctx context.Context, r step.Reader, want *taskdef.Definition, running string, listedSince time.Time) (string, error) {
	f := b.family(want)
	arns, err := b.recent(ctx, r, f, listedSince)
	if err != nil {
		return "", err
	}
	runningFamily, floor := taskdef.Split(running)
	if end := slices.IndexFunc(arns, func(arn string) bool {
		_, number := taskdef.Split(arn)
		return runningFamily == f.name && number <= floor
	}); end >= 0 {
		arns = arns[:end]
	}
	if own := r.Earlier()[memoRegistered]; own != "" && !slices.Contains(arns, own) {
		if revision, err := b.store.LookUp(ctx, r, own); err == nil && revision.Active && want.MetBy(revision.Definition) {
			return own, nil
		}
	}
	revisions, err := b.store.GetAll(ctx, r, arns)
	for _, revision := range revisions {
		if revision != nil && want.MetBy(revision.Definition) {
			return revision.ARN, nil
		}
	}
	return "", err
}

// register returns the ARN of a revision that meets want, making one only if there is none. made
// says that this run did, in this step or another.
func (b *base) register(ctx context.Context, env step.Env, want *taskdef.Definition, running string) (arn string, made bool, err error) {
	f, asked := b.family(want), time.Now()
	err = env.Lane(ctx, f.lane, "family "+f.name, func(ctx context.Context) error {
		if arn = f.madeFor(want); arn != "" {
			made = true
			return nil
		}
		env.Emit(&event.Phase{Phase: event.PhaseRegistering, Detail: "a revision of " + f.name})
		if arn, err = b.identical(ctx, env, want, running, asked.Add(-listingLife)); arn != "" || err != nil {
			return err
		}
		arn, made, err = b.registerAnew(ctx, env, want, running)
		if made {
			revision := &taskdef.Revision{Definition: want, ARN: arn, Active: true}
			f.remember(revision)
			b.store.Add(ctx, revision)
			env.Remember(step.Memo{memoRegistered: arn})
			env.Emit(&event.RevisionCreated{Revision: taskdef.Name(arn)})
		}
		return err
	})
	return arn, made, err
}

func (b *base) registerAnew(ctx context.Context, env step.Env, want *taskdef.Definition, running string) (arn string, made bool, err error) {
	// After an attempt whose outcome is unknown, look allows for a listing that lags.
	look := func(ctx context.Context, lost bool) (bool, error) {
		var patience time.Duration
		if lost {
			patience = awsapi.Lag
		}
		return awsapi.LookFor(ctx, patience, func() (found bool, err error) {
			arn, err = b.identical(ctx, env, want, running, time.Now())
			made = arn != "" && lost
			return arn != "", err
		})
	}
	if env.Earlier()[memoFamily] == want.Family() {
		if done, err := look(ctx, true); done || err != nil {
			return arn, made, err
		}
	}
	action, throttled := &b.session.RegisterTaskDefinition, false
	err = env.Write(ctx, step.Write{
		Op: action.Op(), Intent: step.Memo{memoFamily: want.Family()},
		Send: func(ctx context.Context) error {
			out, err := action.Send(ctx, want.Request)
			retry, _ := errors.AsType[*cloud.Retry](err)
			throttled = retry != nil && retry.Reason == event.ReasonThrottled
			switch {
			case retry != nil && retry.Reason == event.ReasonFamilyBusy:
				retry.Detail = "somebody else is registering in family " + want.Family()
			case err == nil && out.TaskDefinition == nil:
				return &cloud.Retry{Reason: event.ReasonTransient, Detail: "an empty reply to RegisterTaskDefinition"}
			case err == nil:
				arn, made = aws.ToString(out.TaskDefinition.TaskDefinitionArn), true
			}
			return b.secrets.hideIn(err)
		},
		Look: func(ctx context.Context, lost bool) (bool, error) {
			if throttled && !lost {
				return false, nil
			}
			return look(ctx, lost)
		},
	})
	return arn, made, err
}
