package ecs

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/step"
)

// A tagChange takes some of a service's tags from one set of values to another. A key that only
// from has is removed, which only an undo does.
type tagChange struct{ from, to map[string]string }

func (c *change) aimTags(ctx context.Context, r step.Reader, wanted settings.Settings) error {
	request, err := wanted.Create()
	if err != nil || len(request.Tags) == 0 {
		return err
	}
	listed, err := c.session.Tags(ctx, r, c.planned.ServiceArn)
	if err != nil {
		return err
	}
	live := settings.Tags(listed)
	c.tags = tagChange{map[string]string{}, map[string]string{}}
	for key, value := range settings.Tags(request.Tags) {
		if was, had := live[key]; !had {
			c.tags.to[key] = value
		} else if was != value {
			c.tags.from[key], c.tags.to[key] = was, value
		}
	}
	return nil
}

func (t tagChange) empty() bool { return len(t.from)+len(t.to) == 0 }

func (t tagChange) inverse() tagChange { return tagChange{t.to, t.from} }

func (t tagChange) changes() []event.Change {
	flatten := func(tags map[string]string) fields.Fields {
		flat := fields.Fields{}
		for key, value := range tags {
			flat["service.tags["+key+"]"] = value
		}
		return flat
	}
	return fields.Diff(flatten(t.from), flatten(t.to))
}

func (c *change) writeTags(ctx context.Context, env step.Env) error {
	if c.tags.empty() {
		return nil // as for a service that is yet to be created, and has no ARN
	}
	set := &ecs.TagResourceInput{ResourceArn: c.planned.ServiceArn}
	for _, key := range slices.Sorted(maps.Keys(c.tags.to)) {
		set.Tags = append(set.Tags, types.Tag{Key: &key, Value: aws.String(c.tags.to[key])})
	}
	if len(set.Tags) > 0 {
		if _, err := writeAction(ctx, env, &c.session.TagResource, nil, set); err != nil {
			return err
		}
	}
	removed := slices.DeleteFunc(slices.Sorted(maps.Keys(c.tags.from)), func(key string) bool {
		_, stays := c.tags.to[key]
		return stays
	})
	if len(removed) == 0 {
		return nil
	}
	_, err := writeAction(ctx, env, &c.session.UntagResource, nil, &ecs.UntagResourceInput{ResourceArn: c.planned.ServiceArn, TagKeys: removed})
	return err
}
