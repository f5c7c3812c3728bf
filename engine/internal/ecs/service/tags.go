package service

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/wayback"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// differingTags returns the values that a service has for those of some tags that differ.
func differingTags(ctx context.Context, r step.Reader, s *scope.Scope, arn *string, want wayback.Tags) (wayback.Tags, error) {
	listed, err := s.Session.Tags(ctx, r, arn)
	if err != nil {
		return nil, err
	}
	live, differing := settings.Tags(listed), wayback.Tags{}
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

func tagChanges(from, to wayback.Tags) []event.Change {
	flatten := func(tags wayback.Tags) fields.Fields {
		flat := fields.Fields{}
		for key, value := range tags {
			if value != nil {
				flat["service.tags["+key+"]"] = *value
			}
		}
		return flat
	}
	return fields.Diff(flatten(from), flatten(to))
}

// A tagger gives some of a service's tags their values, and removes those that have none.
type tagger struct {
	try  *try
	arn  *string
	tags wayback.Tags
	// mayHaveChanged says that a call has been carried out, or that its outcome is unknown.
	mayHaveChanged bool
}

// write calls prepare, which may be nil, before each call, as step.Write does.
func (g *tagger) write(ctx context.Context, prepare func(context.Context) (step.Memo, error)) error {
	set, remove := &ecs.TagResourceInput{ResourceArn: g.arn}, &ecs.UntagResourceInput{ResourceArn: g.arn}
	for _, key := range slices.Sorted(maps.Keys(g.tags)) {
		if value := g.tags[key]; value != nil {
			set.Tags = append(set.Tags, types.Tag{Key: &key, Value: value})
		} else {
			remove.TagKeys = append(remove.TagKeys, key)
		}
	}
	session := g.try.scope.Session
	if len(set.Tags) > 0 {
		if err := writeTagCall(ctx, g, &session.TagResource, set, prepare); err != nil {
			return err
		}
	}
	if len(remove.TagKeys) > 0 {
		return writeTagCall(ctx, g, &session.UntagResource, remove, prepare)
	}
	return nil
}

func writeTagCall[In, Out any](ctx context.Context, g *tagger, action *awsapi.Action[In, Out], in *In, prepare func(context.Context) (step.Memo, error)) error {
	return g.try.env.Write(ctx, step.Write{Op: action.Op(), Prepare: prepare, Send: func(ctx context.Context) error {
		_, err := action.Send(ctx, in)
		g.mayHaveChanged = g.mayHaveChanged || err == nil || awsapi.Transient(err) || ctx.Err() != nil
		return err
	}})
}

// confirm reads the tags back. These calls answer with nothing, so a lost one can look like success,
// and they are sent once more if the tags do not show.
func (g *tagger) confirm(ctx context.Context) error {
	if len(g.tags) == 0 {
		return nil
	}
	shows := func(ctx context.Context) (bool, error) {
		differing, err := differingTags(ctx, g.try.env, g.try.scope, g.arn, g.tags)
		return err == nil && len(differing) == 0, err
	}
	shown, err := awsapi.LookFor(ctx, landingLimit, func() (bool, error) { return shows(ctx) })
	if !shown && err == nil {
		if err = g.write(ctx, nil); err == nil {
			shown, err = awsapi.LookFor(ctx, staleLimit, func() (bool, error) { return shows(ctx) })
		}
	}
	if !shown && err == nil {
		err = errors.New("ECS accepted the tags, but does not report them: something may have set them back")
	}
	return g.try.env.LastRead(scope.AfterWrite(ctx, err), func(ctx context.Context) bool {
		shown, _ := shows(ctx)
		return shown
	})
}
