package scope

import (
	"context"

	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// Write makes a call that needs no guard and is safe to send twice.
func Write[In, Out any](ctx context.Context, env step.Env, action *awsapi.Action[In, Out], intent step.Memo, in *In) error {
	return env.Write(ctx, step.Write{Op: action.Op(), Prepare: step.Intent(intent), Send: func(ctx context.Context) error {
		_, err := action.Send(ctx, in)
		return err
	}})
}
