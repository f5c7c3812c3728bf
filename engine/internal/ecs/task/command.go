package task

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/logs"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/spec"
)

// shortestTokenLife is how long ECS is sure to answer a client token with the task that it started:
// it forgets the token an hour after that task's end.
const shortestTokenLife = time.Hour

// OfCommand returns the task that runs a job's command on a service. It keeps the service's id.
func OfCommand(service *spec.Step, job step.Job) *spec.Step {
	s := *service
	s.Task = &spec.Task{Container: job.Container, Command: job.Command}
	return &s
}

// NeedsInput implements step.InputUser.
func (*Step) NeedsInput(memo step.Memo) bool { return memo[memoTask] == "" }

// planCommand plans the operator's command on the service as it is, whatever its files say.
func (t *Step) planCommand(ctx context.Context, r step.Reader, s *scope.Scope) (step.Plan, error) {
	if withheld := s.Job.Withheld; withheld != nil && t.NeedsInput(r.Earlier()) {
		return step.Plan{}, fmt.Errorf("the command has a secret in it, so the journal does not hold it: give it again, as in `%s`", withheld.Again)
	}
	live, err := s.ReadService(ctx, r)
	if err == nil {
		err = s.RequireService(ctx, r, live)
	}
	if err != nil {
		return step.Plan{}, err
	}
	// A task that may have started keeps its revision, whatever the service has gone on to.
	sent := r.Earlier()[memoRunsOn]
	serving, err := s.Revision(ctx, r, new(cmp.Or(sent, knownGood(live))))
	if err != nil {
		return step.Plan{}, err
	}
	p := plan{want: serving.Definition, running: serving, adHoc: true}
	if serving.Active || sent != "" {
		p.revision = serving.ARN
	}
	if p.container, err = p.want.ChosenContainer(s.Spec.Task.Container, s.Spec); err != nil {
		return step.Plan{}, err
	}
	lent, err := settings.Of(live)
	if err == nil {
		p.request, err = request(s, p, lent)
	}
	if err != nil {
		return step.Plan{}, err
	}
	shown, name := t.pending(step.Plan{Target: s.Target()}, s, p), taskdef.Name(serving.ARN)
	if current := aws.ToString(live.TaskDefinition); sent == "" && current != serving.ARN {
		shown.Warnings = append(shown.Warnings, fmt.Sprintf("the rollout of %s has not completed, so the command runs on %s, which is known to be good", taskdef.Name(current), name))
	}
	if p.revision == "" {
		shown.Summary = fmt.Sprintf("run container %s once, on a copy of %s", p.container, name)
		shown.Warnings = append(shown.Warnings, name+" is deregistered, and ECS starts no task on it, so a copy is used: one that has to be registered becomes the family's newest revision")
	}
	if _, elsewhere := logs.StreamOf(&types.Task{}, p.want.Container(p.container)); elsewhere != "" {
		shown.Warnings = append(shown.Warnings, "only the exit code will be shown. "+s.Secrets.Hide(elsewhere))
	}
	return shown, nil
}

// knownGood returns the ARN of the revision that a service serves: during a rollout, the last that completed.
func knownGood(live *types.Service) string {
	current := aws.ToString(live.TaskDefinition)
	if rollout.Settled(live) {
		return current
	}
	mostTasks, _ := rollout.Serving(live)
	return cmp.Or(rollout.LastGood(live, ""), mostTasks, current)
}

// runCommand starts a task under a token that no other run has, so whichever task ECS answers with
// is this run's own. It never goes on to a second token.
func (l *launcher) runCommand(ctx context.Context) (launched, error) {
	a := attempt{token: rand.Text(), sentAt: l.scope.Session.Now()}
	if earlier := l.env.Earlier(); earlier[memoToken] != "" {
		sentAt, _ := time.Parse(time.RFC3339Nano, earlier[memoTokenAt]) // the zero time is too old, which is safe
		a = attempt{token: earlier[memoToken], sentAt: sentAt, repeated: true}
	}
	a.startedBy = "slipway-run-" + digest(a.token)[:20]
	if l.scope.Session.Now().Sub(a.sentAt) >= shortestTokenLife {
		return l.findStartedBy(ctx, a.startedBy)
	}
	task, err := l.runTask(ctx, a)
	return launched{arn: task.arn}, err
}

// findStartedBy takes the place of a token that is too old to be sent again.
func (l *launcher) findStartedBy(ctx context.Context, startedBy string) (launched, error) {
	tasks, err := l.scope.Tasks(ctx, l.env, awsapi.Insist, ecs.ListTasksInput{Family: l.plan.want.Request.Family})
	if err != nil {
		return launched{}, scope.AfterWrite(ctx, err)
	}
	for _, task := range tasks {
		if aws.ToString(task.StartedBy) == startedBy {
			return launched{arn: aws.ToString(task.TaskArn)}, nil
		}
	}
	return launched{}, awsapi.NoAccess(errors.New("the task was asked for over an hour ago, and ECS no longer says if it ran: check its log, since a new `slipway run` would run it again"))
}
