package scope

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

const (
	// stampLimit bounds all attempts at a stamp. Only a step that is over sooner waits for them.
	stampLimit    = 2 * time.Second
	stampAttempts = 3
)

// Stamp puts the run's message on a revision that the run has registered, if there are both. The
// step goes on meanwhile, and a failure costs a note.
func (s *Scope) Stamp(env step.Env, arn string) {
	tags := s.Job.Stamp.Tags()
	if len(tags) == 0 || arn == "" {
		return
	}
	in := &ecs.TagResourceInput{ResourceArn: &arn}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		in.Tags = append(in.Tags, types.Tag{Key: &key, Value: new(tags[key])})
	}
	env.Meanwhile(func(ctx context.Context) {
		limited, cancel := context.WithTimeout(ctx, stampLimit)
		defer cancel()
		op := s.Session.TagResource.Op()
		op.Attempts, op.Quiet = stampAttempts, true
		err := env.Write(limited, step.Write{Op: op, Send: func(context.Context) error {
			_, err := s.Session.TagResource.Send(limited, in)
			return err
		}})
		switch {
		case err == nil || ctx.Err() != nil:
		case awsapi.Denied(err):
			s.Note("ecs:TagResource is denied, so the message is not kept on the new revision.")
		default:
			s.Note(fmt.Sprintf("The message may not be kept on %s: %v", taskdef.Name(arn), err))
		}
	})
}
