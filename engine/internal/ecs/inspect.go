package ecs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

const (
	// causeLines is how much of a failed container's log goes with a cause.
	causeLines = 15
	// logLooks is how often that log is read: lines arrive seconds after the task has stopped.
	logLooks = 10
)

// An inspector finds out why the tasks of one deployment stop. ECS's own counter misses some
// failures, so it looks whether or not that has moved.
type inspector struct {
	service    *service
	r          step.Reader
	deployment string
	// since, if set, hides the failures before it.
	since   time.Time
	hurried chan struct{}

	judged map[string]bool
	tally  diagnose.Tally
	// log is that of a task that met the leading failure.
	log lastWords
}

// lastWords are the end of a failed container's log.
type lastWords struct {
	stream    *awsapi.Stream
	looksLeft int
	lines     []string
	// inherited says that the lines are an earlier task's. They stay until all of this one's are in.
	inherited bool
	// elsewhere says why there is no stream.
	elsewhere string
}

// A finding is all that an inspector knows. Its texts are masked.
type finding struct {
	failure      diagnose.Failure
	count, total int
	logs         []string
}

func (s *service) newInspector(r step.Reader, deployment string, since time.Time) *inspector {
	return &inspector{service: s, r: r, deployment: deployment, since: since, hurried: make(chan struct{}, 1)}
}

// hurry says that there is reason to look, however many other deployments want to. It is safe to
// call from any goroutine.
func (i *inspector) hurry() {
	select {
	case i.hurried <- struct{}{}:
	default:
	}
}

// forgive starts the count again, without the failures found so far.
func (i *inspector) forgive() { i.tally, i.log = diagnose.Tally{}, lastWords{} }

func (i *inspector) run(ctx context.Context, tell func(finding)) {
	for i.service.session.NextPoll(ctx, pollPeriod) == nil {
		i.service.session.AwaitTaskShare(ctx, i.hurried)
		i.look(ctx, tell)
	}
}

// look tells of anything new, and reports whether it could see.
func (i *inspector) look(ctx context.Context, tell func(finding)) bool {
	before := i.tally.Total
	err := i.judgeStopped(ctx)
	if i.tally.Total > before {
		tell(i.finding())
	}
	if i.log.looksLeft > 0 && i.readLogs(ctx) {
		tell(i.finding())
	}
	return err == nil
}

func (i *inspector) judgeStopped(ctx context.Context) error {
	s := i.service
	// ListTasks takes startedBy only on its own, so the filter is ours.
	arns, err := s.session.TaskARNs(ctx, i.r, awsapi.Glance, ecs.ListTasksInput{
		Cluster: aws.String(s.cluster()), ServiceName: &s.spec.Name, DesiredStatus: types.DesiredStatusStopped,
	})
	if err != nil {
		return err
	}
	i.forgetOld(arns)
	tasks, err := s.session.Tasks(ctx, i.r, awsapi.Glance, s.cluster(), slices.DeleteFunc(arns, func(arn string) bool { return i.judged[arn] }))
	for _, task := range tasks {
		if aws.ToString(task.StartedBy) == i.deployment {
			if !diagnose.Ready(&task) {
				continue
			}
			if err := i.judge(ctx, &task); err != nil {
				return err
			}
		}
		i.judged[aws.ToString(task.TaskArn)] = true
	}
	return err
}

// forgetOld drops the tasks that ECS has, once they are many. listed is sorted.
func (i *inspector) forgetOld(listed []string) {
	const slack = 1000
	if i.judged == nil {
		i.judged = map[string]bool{}
	}
	if len(i.judged) > len(listed)+slack {
		maps.DeleteFunc(i.judged, func(arn string, _ bool) bool {
			_, found := slices.BinarySearch(listed, arn)
			return !found
		})
	}
}

func (i *inspector) judge(ctx context.Context, task *types.Task) error {
	revision, err := i.service.revisionOf(ctx, i.r, task)
	if err != nil {
		return err
	}
	failure, failed := diagnose.Task(task, revision.Definition)
	if !failed || failure.At.Before(i.since) {
		return nil
	}
	leading, _ := i.tally.Leading()
	if !i.tally.Add(failure) {
		return nil
	}
	if leading.What != failure.What {
		i.log = lastWords{}
	}
	// While tasks die faster than their logs arrive, the older stream is the one that will have lines.
	if failure.Ran && i.log.looksLeft == 0 {
		i.log.inherited = len(i.log.lines) > 0
		if i.log.stream, i.log.elsewhere = streamOf(task, revision.Container(failure.Container)); i.log.stream != nil {
			i.log.looksLeft = logLooks
		}
	}
	return nil
}

func (i *inspector) readLogs(ctx context.Context) (changed bool) {
	if i.log.looksLeft--; i.log.inherited && i.log.looksLeft > 0 {
		return false
	}
	tail, _ := i.service.session.Tail(ctx, i.r, awsapi.Glance, i.log.stream, causeLines)
	lines := i.service.texts(tail)
	if len(lines) == 0 || slices.Equal(lines, i.log.lines) {
		return false
	}
	i.log.lines = lines
	return true
}

func (i *inspector) finding() finding {
	failure, count := i.tally.Leading()
	failure.Evidence = i.service.secrets.hide(failure.Evidence)
	failure.Advice = sentences(failure.Advice, i.log.elsewhere)
	if failure.Advice == "" && len(i.log.lines) == 0 && i.log.stream != nil {
		failure.Advice = fmt.Sprintf("Read its log in the CloudWatch group %s.", i.log.stream.Group)
	}
	return finding{failure: failure, count: count, total: i.tally.Total, logs: i.log.lines}
}
