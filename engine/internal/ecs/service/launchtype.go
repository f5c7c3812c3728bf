package service

import (
	"context"
	"fmt"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/verdict"
)

// A launchTypeCheck is an operation that must leave the service on a launch type. A service without
// capacity providers returns to the one that it was created with, which no read shows beforehand.
type launchTypeCheck struct {
	operation
	want string
}

// checkingLaunchType adds that check, if the files ask for a return to a launch type.
func (t *try) checkingLaunchType(started operation) operation {
	wanted, _ := settings.ForUpdate(t.scope.Spec, nil) // the plan has reported any error
	if t.scope.Job.Verb != event.VerbDeploy || wanted.Returns() == "" {
		return started
	}
	return launchTypeCheck{started, wanted.Returns()}
}

func (c launchTypeCheck) await(ctx context.Context, by interrupts) outcome {
	result := c.operation.await(ctx, by)
	completed := result.kind == verdict.Completed && result.err == nil && result.interrupt == ""
	if live := result.lastRead(); completed && live != nil && live.LaunchType != "" && string(live.LaunchType) != c.want {
		result.kind = verdict.Failed
		result.cause = fmt.Sprintf("ECS returned the service to the launch type %s, not %s: name a capacity provider in place of launchType", live.LaunchType, c.want)
	}
	return result
}
