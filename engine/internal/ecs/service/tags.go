package service

import (
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/ecs/tagging"
	"github.com/slipway/slipway/engine/internal/ecs/wayback"
)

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

func (t *try) tagger(arn *string, tags wayback.Tags) tagging.Writer {
	return tagging.Writer{Env: t.env, Session: t.scope.Session, ARN: arn, Tags: tags}
}
