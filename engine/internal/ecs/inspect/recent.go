package inspect

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/logs"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
)

// Definitions are those of the revisions that matter, by ARN. One that cannot be read is nil.
type Definitions map[string]*taskdef.Definition

// Failures are the stopped tasks that failed.
type Failures struct {
	scope *scope.Scope
	tally diagnose.Tally
	// failed is in the order in which they stopped.
	failed []failedTask
}

type failedTask struct {
	diagnose.Failure
	task *types.Task
	// container is nil if its definition is not known.
	container *types.ContainerDefinition
}

// FailuresAmong judges stopped tasks, whichever deployment started them. It leaves out those of other
// revisions. The step must have learnt the definitions' secrets.
func FailuresAmong(s *scope.Scope, tasks []*types.Task, definitions Definitions) *Failures {
	f := &Failures{scope: s}
	for _, task := range tasks {
		definition, matters := definitions[aws.ToString(task.TaskDefinitionArn)]
		if !matters {
			continue
		}
		readable := definition != nil
		if !readable {
			definition = &taskdef.Definition{Request: &ecs.RegisterTaskDefinitionInput{}}
		}
		failure, failed := diagnose.Task(task, definition)
		if !failed {
			continue
		}
		if !readable { // the values to hide are not known, nor which containers ECS has added
			failure.Evidence, failure.Advice = "", ""
		}
		f.tally.Add(failure)
		f.failed = append(f.failed, failedTask{failure, task, definition.Container(failure.Container)})
	}
	return f
}

// Finding explains the most frequent failure, without a log.
func (f *Failures) Finding() Finding {
	failure, count := f.tally.Leading()
	failure.Evidence = f.scope.Secrets.Hide(failure.Evidence)
	return Finding{Failure: failure, Count: count, Total: f.tally.Total}
}

// Explain is Finding with the last lines of a container that failed in that way.
func (f *Failures) Explain(ctx context.Context, r step.Reader) Finding {
	s, finding := f.scope, f.Finding()
	var witness failedTask
	var complete bool
	// The latest task whose lines have all arrived or, failing that, the one that has had longest.
	for _, candidate := range slices.Backward(f.failed) {
		if candidate.What == finding.Failure.What && candidate.Ran && !complete {
			stoppedAt := candidate.task.StoppedAt
			witness, complete = candidate, stoppedAt != nil && s.Session.Now().Sub(*stoppedAt) >= logDelay
		}
	}
	stream, elsewhere := logs.StreamOf(witness.task, witness.container)
	if stream != nil {
		tail, _ := s.Stopped.Tail(ctx, r, stream, logs.CauseLines, complete) // its loss is a note
		for _, line := range tail {
			finding.Logs = append(finding.Logs, s.Secrets.Hide(line.Text))
		}
	}
	finding.Failure = finding.Failure.WithLog(finding.Logs)
	finding.Failure.Advice = diagnose.Sentences(finding.Failure.Advice, s.Secrets.Hide(elsewhere))
	return finding
}
