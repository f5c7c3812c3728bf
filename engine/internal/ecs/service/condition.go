package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/diagnose"
	"github.com/slipway/slipway/engine/internal/ecs/health"
	"github.com/slipway/slipway/engine/internal/ecs/inspect"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/panics"
)

// addCondition says in a status what an active service runs, and how that is doing. If its tasks keep
// failing, it emits the evidence.
func addCondition(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service, status *event.Status) {
	facts := health.Facts{Service: live}
	var stopped []*types.Task
	var reads panics.Group
	reads.Go(func() { stopped, facts.Unreadable = s.RecentlyStopped(ctx, r) })
	definitions := definitionsInPlay(ctx, r, s, live)
	serving := health.Serving(live, inspect.Shares(ctx, r, s, live, definitions))
	reads.Wait()

	status.Serving = taskdef.Name(serving)
	if shown := definitions[cmp.Or(serving, aws.ToString(live.TaskDefinition))]; shown != nil {
		status.Images, status.Main = new(shown.Images()), shown.ShownContainer(s.Spec)
	}
	failures := inspect.FailuresAmong(s, stopped, definitions)
	finding := failures.Finding()
	facts.Failed, facts.Failure, facts.Now = finding.Total, recentFailure(finding), s.Session.Now()
	if status.Health, status.Cause = health.Of(facts); status.Health == event.HealthFailing {
		finding = failures.Explain(ctx, r)
		cause := &event.Cause{Summary: recentFailure(finding), Logs: finding.Logs, Advice: finding.Failure.Advice}
		status.Cause = withLastLine(cause.Summary, cause.Logs)
		r.Emit(cause)
	}
}

// definitionsInPlay reads the revisions that run or roll out, after which the step knows the values to hide.
func definitionsInPlay(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) inspect.Definitions {
	arns := health.Revisions(live)
	revisions, err := s.Revisions.GetAll(ctx, r, arns)
	if err != nil && ctx.Err() == nil {
		s.Note(fmt.Sprintf("Images are not shown where a task definition cannot be read: %v", err))
	}
	definitions := make(inspect.Definitions, len(arns))
	for i, revision := range revisions {
		definitions[arns[i]] = nil
		if revision != nil && revision.Definition != nil {
			definitions[arns[i]] = revision.Definition
			s.Secrets.Learn(revision.Definition)
		}
	}
	return definitions
}

// recentFailure is empty if no task has failed.
func recentFailure(f inspect.Finding) string {
	var tasks string
	switch {
	case f.Total == 0:
		return ""
	case f.Total == 1:
		tasks = "1 task"
	case f.Count == f.Total:
		tasks = fmt.Sprintf("%d tasks", f.Total)
	default:
		tasks = fmt.Sprintf("%d of the %d tasks that failed", f.Count, f.Total)
	}
	summary := fmt.Sprintf("%s in %s in the last %.0f minutes", f.Failure.What, tasks, health.Window.Minutes())
	return diagnose.Sentences(strings.TrimSuffix(summary+": "+f.Failure.Evidence, ": "))
}

// withLastLine leaves a long line out: to cut it could leave half of a secret, which no mask knows.
func withLastLine(summary string, lines []string) string {
	const longest = 300
	if len(lines) == 0 {
		return summary
	}
	last := strings.TrimSpace(lines[len(lines)-1])
	if last == "" || len(last) > longest {
		return summary
	}
	return summary + " Its log ends: " + last
}
