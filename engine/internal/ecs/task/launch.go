package task

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// The keys of a task's memo. Journals hold them, so they never change their meaning.
const (
	memoToken   = "token"    // the client token of a RunTask that may have been sent
	memoTokenAt = "token_at" // when it was first sent, by ECS's clock
	memoTask    = "task"     // the ARN of the task that is followed
	memoAdopted = "adopted"  // set if another run started that
	memoStopped = "stopped"  // set once StopTask may have been sent
	memoRunsOn  = "runs_on"  // the ARN of the revision that the token was sent with
)

// A launched task is the one that a step follows.
type launched struct {
	arn string
	// adopted means that another run started it.
	adopted bool
}

// A launcher starts the task, unless another run, on any machine, has started the same one. ECS knows
// it by two names that derive from what is run: startedBy, which a listing shows, and the client
// token, which covers the moment before a listing does.
type launcher struct {
	scope *scope.Scope
	env   step.Env
	plan  plan
	// revision is the ARN to run.
	revision string
}

func launch(ctx context.Context, env step.Env, s *scope.Scope, p plan) (launched, error) {
	earlier := env.Earlier()
	if arn := earlier[memoTask]; arn != "" {
		return launched{arn, earlier[memoAdopted] != ""}, nil
	}
	l := &launcher{scope: s, env: env, plan: p, revision: p.revision}
	if l.revision == "" {
		running := cmp.Or(p.running, &taskdef.Revision{})
		registration, err := s.Register(ctx, env, p.want, running.ARN)
		if err != nil {
			return launched{}, err
		}
		l.revision = registration.ARN
	}
	env.Emit(&event.Phase{Phase: event.PhaseDeploying, Detail: "starting a task of " + taskdef.Name(l.revision)})
	if p.adHoc {
		return l.runCommand(ctx)
	}
	if token := earlier[memoToken]; token != "" {
		// A journal that does not say when leaves the zero time, and so the task counts as this run's.
		sentAt, _ := time.Parse(time.RFC3339Nano, earlier[memoTokenAt])
		return l.runFrom(ctx, attempt{token: token, sentAt: sentAt, repeated: true})
	}
	adoptable, ended, err := l.findSame(ctx)
	if err != nil || adoptable != "" {
		return launched{adoptable, true}, err
	}
	return l.runFrom(ctx, l.attemptAfter(ended))
}

// findSame returns the ARN of a listed task that stands in for this one or, failing that, of the
// last one of its kind that ended and does not.
func (l *launcher) findSame(ctx context.Context) (adoptable, ended string, err error) {
	tasks, err := l.scope.Tasks(ctx, l.env, awsapi.Insist, ecs.ListTasksInput{Family: l.plan.want.Request.Family})
	if err != nil && !errors.Is(err, awsapi.ErrUnavailable) {
		return "", "", err
	}
	for _, task := range tasks {
		if aws.ToString(task.StartedBy) != l.startedBy(aws.ToString(task.TaskDefinitionArn)) {
			continue
		}
		// Two jobs can register the same definition twice, so it is the content that counts.
		revision, err := l.scope.Revision(ctx, l.env, task.TaskDefinitionArn)
		switch {
		case err != nil:
			return "", "", err
		case revision.Content() != l.plan.want.Content():
		case l.standsIn(&task):
			return aws.ToString(task.TaskArn), "", nil
		default:
			ended = aws.ToString(task.TaskArn)
			if err := l.awaitStop(ctx, task); err != nil {
				return "", "", err
			}
		}
	}
	return "", ended, nil
}

// awaitStop keeps a new task from running beside one of its kind that is still stopping. known is
// what DescribeTasks says of that one: nothing once ECS has forgotten it.
func (l *launcher) awaitStop(ctx context.Context, known ...types.Task) error {
	stopping := func() bool { return len(known) > 0 && !hasStopped(&known[0]) }
	if stopping() {
		l.env.Emit(&event.Phase{Phase: event.PhaseDeploying, Detail: "waiting for an earlier run's task to stop"})
	}
	for stopping() {
		err := l.scope.Session.NextPoll(ctx, scope.PollPeriod)
		if err != nil {
			return err
		}
		known, err = l.scope.Session.Tasks(ctx, l.env, awsapi.Required, l.scope.Cluster(), []string{aws.ToString(known[0].TaskArn)})
		if err != nil {
			return err
		}
	}
	return nil
}

// standsIn reports whether another run's task makes this one needless.
func (l *launcher) standsIn(task *types.Task) bool {
	if aws.ToString(task.DesiredStatus) != "STOPPED" {
		return true
	}
	if l.scope.Spec.Task.EveryRun {
		return false
	}
	// A task whose container has exited by itself is stopping, and may be about to succeed.
	aboutToEnd := !diagnose.Ready(task) && task.StopCode == types.TaskStopCodeEssentialContainerExited
	return aboutToEnd || exitedCleanly(task, l.plan.container)
}

func (l *launcher) startedBy(revision string) string { return "slipway-" + l.identity(revision)[:24] }

func (l *launcher) identity(definition string) string {
	task := l.scope.Spec.Task
	return digest(l.scope.Spec.ID(), definition, l.plan.container, fields.JSON(task.Command), fields.JSON(task.Environment))
}

// An attempt is RunTask with one client token.
type attempt struct {
	token string
	// startedBy, if set, replaces the one that derives from what is run.
	startedBy string
	// sentAt is by ECS's clock.
	sentAt time.Time
	// repeated says that the token may have reached ECS from this run before.
	repeated bool
}

// attemptAfter returns the attempt that every job makes once a task has ended: the first if ended
// is empty. Their tokens agree, so ECS starts one task for all of them.
func (l *launcher) attemptAfter(ended string) attempt {
	content := l.plan.want.Content()
	return attempt{token: digest(l.identity(hex.EncodeToString(content[:])), ended), sentAt: l.scope.Session.Now()}
}

// runFrom sends RunTask until it has a task to follow. A token outlives ECS's listing of its task,
// so it may be answered with one that ended long ago, after which the next token is tried.
func (l *launcher) runFrom(ctx context.Context, next attempt) (launched, error) {
	const longestChain = 20
	for random, links := false, 1; ; links++ {
		task, err := l.runTask(ctx, next)
		_, refused := errors.AsType[noTaskError](err)
		mustBreakChain := refused || links == longestChain
		if err == nil && task.adopted {
			var known []types.Task
			known, err = l.scope.Session.Tasks(ctx, l.env, awsapi.Required, l.scope.Cluster(), []string{task.arn})
			if err == nil && l.hasEnded(task, known) {
				if err := l.awaitStop(ctx, known...); err != nil {
					return launched{}, err
				}
				next = l.attemptAfter(task.arn)
				if mustBreakChain {
					next.token = rand.Text()
				}
				continue
			}
		}
		if !refused || random {
			return task.launched, err
		}
		// ECS answers a token as it did the first time, even if that was for want of capacity.
		next, random = attempt{token: rand.Text(), sentAt: l.scope.Session.Now()}, true
	}
}

// hasEnded reports whether the task that a token was answered with is of no use. known is what
// DescribeTasks says of it: nothing if it is very old, or very new.
func (l *launcher) hasEnded(task reply, known []types.Task) bool {
	if len(known) > 0 {
		return !l.standsIn(&known[0])
	}
	return !task.recent
}

// A reply is the task that RunTask answered with.
type reply struct {
	launched
	// recent means that it may be too new for DescribeTasks to know.
	recent bool
}

// A noTaskError is a reply to RunTask that gives only the reasons why no task could start.
type noTaskError struct{ reasons string }

func (e noTaskError) Error() string { return "ECS started no task: " + e.reasons }

func (l *launcher) runTask(ctx context.Context, a attempt) (reply, error) {
	in := *l.plan.request
	in.TaskDefinition, in.StartedBy, in.ClientToken = &l.revision, aws.String(cmp.Or(a.startedBy, l.startedBy(l.revision))), &a.token
	action := &l.scope.Session.RunTask
	var out *ecs.RunTaskOutput
	send := func(ctx context.Context) (err error) {
		out, err = action.Send(ctx, &in)
		a.repeated = a.repeated || awsapi.Transient(err)
		return err
	}
	err := l.env.Write(ctx, step.Write{
		Op: action.Op(), Send: send,
		Prepare: step.Intent(step.Memo{memoToken: a.token, memoTokenAt: a.sentAt.UTC().Format(time.RFC3339Nano), memoRunsOn: l.revision}),
		// After an abort nothing would be sent again, and a task that did start would run unseen.
		// Repeating the token is the surest way to find it, and what that starts is stopped at once.
		Landed: func(ctx context.Context) (bool, error) {
			if !step.Aborted(l.env) {
				return false, nil
			}
			err := l.env.Read(ctx, action.Op(), send)
			return err == nil, scope.AfterWrite(ctx, err)
		},
	})
	if conflict, ok := errors.AsType[*types.ConflictException](err); ok && len(conflict.ResourceIds) > 0 {
		return l.conflicting(ctx, conflict.ResourceIds[0])
	}
	switch {
	case err != nil:
		return reply{}, l.scope.Secrets.HideIn(err)
	case len(out.Tasks) == 0:
		return reply{}, noTaskError{l.scope.Secrets.Hide(refusals(out.Failures))}
	}
	task := &out.Tasks[0]
	// Now can be a second slow, and a task's time comes from another server than the reply's.
	const slack = 2 * time.Second
	created := cmp.Or(aws.ToTime(task.CreatedAt), a.sentAt)
	endedAlready := aws.ToString(task.DesiredStatus) == "STOPPED" && !a.repeated
	return reply{
		launched: launched{aws.ToString(task.TaskArn), created.Before(a.sentAt.Add(-slack)) || endedAlready},
		recent:   l.scope.Session.Now().Sub(created) < taskLag,
	}, nil
}

// conflicting returns the task of another job that sent the same token with another revision or network.
func (l *launcher) conflicting(ctx context.Context, arn string) (reply, error) {
	// The conflict does not say how old the task is, so one that is too new to be known is waited for.
	_, err := awsapi.LookFor(ctx, 2*awsapi.Lag, func() (bool, error) {
		known, err := l.scope.Session.Tasks(ctx, l.env, awsapi.Required, l.scope.Cluster(), []string{arn})
		return len(known) > 0, err
	})
	return reply{launched: launched{arn, true}}, err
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
