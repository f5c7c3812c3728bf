package ecs

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A launched task is the one that a step follows.
type launched struct {
	arn string
	// adopted means that an earlier run started it.
	adopted bool
}

// launch starts the task, unless the same one is running or has succeeded, on any machine. ECS
// knows it by two names that derive from what is run: startedBy, which a listing shows, and the
// client token, which covers the moment before it does.
func (t *task) launch(ctx context.Context, env step.Env) (task launched, err error) {
	earlier := env.Earlier()
	if arn := earlier[memoTask]; arn != "" {
		return launched{arn: arn}, nil
	}
	if t.revision == "" {
		var running string
		if t.running != nil {
			running = t.running.ARN
		}
		if t.revision, _, err = t.register(ctx, env, t.want, running); err != nil {
			return task, err
		}
	}
	in := *t.request
	identity := digest(t.spec.ID(), t.revision, t.container, fields.JSON(t.spec.Task.Command), fields.JSON(t.spec.Task.Environment))
	in.TaskDefinition, in.StartedBy = &t.revision, aws.String("slipway-"+identity[:24])
	env.Emit(&event.Phase{Phase: event.PhaseDeploying, Detail: "starting a task of " + taskdef.Name(t.revision)})
	if token := earlier[memoToken]; token != "" {
		task, _, err = t.runTask(ctx, env, in, token)
		return launched{arn: task.arn}, err
	}
	matches, err := t.listTasks(ctx, env, awsapi.Insist, ecs.ListTasksInput{Family: t.want.Request.Family})
	if err != nil && !errors.Is(err, awsapi.ErrUnavailable) {
		return task, err
	}
	var failed string
	for _, match := range matches {
		if aws.ToString(match.StartedBy) != *in.StartedBy {
			continue
		}
		if t.worthAdopting(&match) {
			return launched{aws.ToString(match.TaskArn), true}, nil
		}
		failed = aws.ToString(match.TaskArn)
	}
	return t.runAfter(ctx, env, in, identity, failed)
}

// runAfter runs the task that comes after one that failed, or the first if failed is empty.
func (t *task) runAfter(ctx context.Context, env step.Env, in ecs.RunTaskInput, identity, failed string) (launched, error) {
	const chain = 20
	token := digest(identity, failed)
	for salted, links := false, 0; ; links++ {
		task, refused, err := t.runTask(ctx, env, in, token)
		if (refused || links == chain) && !salted {
			// ECS answers a token as it did the first time, even if that was for want of capacity.
			token, salted = rand.Text(), true
			continue
		}
		if err != nil || !task.adopted {
			return task, err
		}
		// A token outlives ECS's memory of its task, and so a listing.
		known, err := t.session.Tasks(ctx, env, awsapi.Required, t.cluster(), []string{task.arn})
		if err != nil || len(known) > 0 && t.worthAdopting(&known[0]) {
			return task, err
		}
		token = digest(identity, task.arn)
	}
}

func (t *task) worthAdopting(task *types.Task) bool {
	// A task whose container has exited by itself is stopping, and may be about to succeed.
	return aws.ToString(task.DesiredStatus) != "STOPPED" || t.exitedCleanly(task) ||
		!diagnose.Ready(task) && task.StopCode == types.TaskStopCodeEssentialContainerExited
}

// runTask sends RunTask. The task counts as adopted if ECS answered with one that it had started
// before. refused is set, with the error, if ECS answered that it could start none.
func (t *task) runTask(ctx context.Context, env step.Env, in ecs.RunTaskInput, token string) (task launched, refused bool, err error) {
	in.ClientToken = &token
	action := &t.session.RunTask
	var out *ecs.RunTaskOutput
	var first time.Time
	send := func(ctx context.Context) (err error) {
		if first.IsZero() {
			first = time.Now()
		}
		out, err = action.Send(ctx, &in)
		return t.secrets.hideIn(err)
	}
	err = env.Write(ctx, step.Write{
		Op: action.Op(), Intent: step.Memo{memoToken: token}, Send: send,
		// After an abort nothing would be sent again, and a task that did start would run unseen.
		// Repeating the token is the surest look there is, and what it starts is stopped at once.
		Look: func(ctx context.Context, lost bool) (bool, error) {
			if !lost || !step.Aborted(env) {
				return false, nil
			}
			err := env.Read(ctx, action.Op(), send)
			return err == nil, lostSight(ctx, err)
		},
	})
	if conflict, ok := errors.AsType[*types.ConflictException](err); ok && len(conflict.ResourceIds) > 0 {
		return launched{conflict.ResourceIds[0], true}, false, nil
	}
	if err != nil {
		return task, false, err
	}
	if len(out.Tasks) == 0 {
		return task, true, fmt.Errorf("ECS started no task: %s", t.secrets.hide(refusals(out.Failures)))
	}
	// The reply's date has whole seconds, and spares us trusting this machine's clock.
	const slack = 2 * time.Second
	now, dated := awsmiddleware.GetServerTime(out.ResultMetadata)
	if !dated {
		now = time.Now()
	}
	created := out.Tasks[0].CreatedAt
	return launched{aws.ToString(out.Tasks[0].TaskArn), created != nil && created.Before(now.Add(-time.Since(first)-slack))}, false, nil
}

func refusals(failures []types.Failure) string {
	var reasons []string
	for _, failure := range failures {
		reason := strings.TrimSpace(aws.ToString(failure.Reason) + " " + aws.ToString(failure.Detail))
		if !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return strings.Join(append(reasons, "check the cluster's capacity and the task's placement"), "; ")
}

// digest returns 64 characters, the most that a client token may have.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(fields.JSON(parts)))
	return hex.EncodeToString(sum[:])
}
