// Package tagging sets and removes the tags of an ECS resource, and reads them back.
package tagging

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/wayback"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

const (
	// landingLimit is how long a call may take to show before it is sent once more.
	landingLimit = 15 * time.Second
	// staleLimit is how long the second may take.
	staleLimit = time.Minute
)

// Differing returns the values that a resource has for those of some tags that differ.
func Differing(ctx context.Context, r step.Reader, session *awsapi.Session, arn *string, want wayback.Tags) (wayback.Tags, error) {
	listed, err := session.Tags(ctx, r, arn)
	if err != nil {
		return nil, err
	}
	live, differing := awsapi.TagValues(listed), wayback.Tags{}
	for key, wanted := range want {
		switch value, has := live[key]; {
		case !has && wanted != nil:
			differing[key] = nil
		case !has:
		case wanted == nil || *wanted != value:
			differing[key] = &value
		}
	}
	return differing, nil
}

// A Prepare runs before each call, as in step.Write. It may be nil.
type Prepare = func(context.Context) (step.Memo, error)

// A Writer gives some of a resource's tags their values, and removes those that have none.
type Writer struct {
	Env     step.Env
	Session *awsapi.Session
	ARN     *string
	Tags    wayback.Tags
	// MayHaveChanged says that a call has been carried out, or that its outcome is unknown.
	MayHaveChanged bool
}

// Write makes the calls.
func (w *Writer) Write(ctx context.Context, prepare Prepare) error {
	set, remove := &ecs.TagResourceInput{ResourceArn: w.ARN}, &ecs.UntagResourceInput{ResourceArn: w.ARN}
	for _, key := range slices.Sorted(maps.Keys(w.Tags)) {
		if value := w.Tags[key]; value != nil {
			set.Tags = append(set.Tags, types.Tag{Key: &key, Value: value})
		} else {
			remove.TagKeys = append(remove.TagKeys, key)
		}
	}
	if len(set.Tags) > 0 {
		if err := call(ctx, w, &w.Session.TagResource, set, prepare); err != nil {
			return err
		}
	}
	if len(remove.TagKeys) > 0 {
		return call(ctx, w, &w.Session.UntagResource, remove, prepare)
	}
	return nil
}

func call[In, Out any](ctx context.Context, w *Writer, action *awsapi.Action[In, Out], in *In, prepare Prepare) error {
	return w.Env.Write(ctx, step.Write{Op: action.Op(), Prepare: prepare, Send: func(ctx context.Context) error {
		_, err := action.Send(ctx, in)
		w.MayHaveChanged = w.MayHaveChanged || err == nil || awsapi.Transient(err) || ctx.Err() != nil
		return err
	}})
}

// Confirm reads the tags back. These calls answer with nothing, so a lost one can look like success,
// and they are sent once more, after prepare, if the tags do not show.
func (w *Writer) Confirm(ctx context.Context, prepare Prepare) error {
	if len(w.Tags) == 0 {
		return nil
	}
	shows := func(ctx context.Context) (bool, error) {
		differing, err := Differing(ctx, w.Env, w.Session, w.ARN, w.Tags)
		return err == nil && len(differing) == 0, err
	}
	shown, err := awsapi.LookFor(ctx, landingLimit, func() (bool, error) { return shows(ctx) })
	if !shown && err == nil {
		if err = w.Write(ctx, prepare); err == nil {
			shown, err = awsapi.LookFor(ctx, staleLimit, func() (bool, error) { return shows(ctx) })
		}
	}
	if !shown && err == nil {
		err = errors.New("ECS accepted the tags, but does not report them: something may have set them back")
	}
	return w.Env.LastRead(scope.AfterWrite(ctx, err), func(ctx context.Context) bool {
		shown, _ := shows(ctx)
		return shown
	})
}
