package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A history finds the revision that a rollback goes to, in what ECS remembers of a service.
type history struct {
	scope   *scope.Scope
	reader  step.Reader
	live    *types.Service
	running *taskdef.Revision
}

// target returns the revision named, or the last good one if name is empty.
func (h history) target(ctx context.Context, name string) (*taskdef.Revision, error) {
	served := name == ""
	if _, err := strconv.Atoi(name); err == nil {
		name = h.running.Family() + ":" + name
	}
	if served {
		var err error
		if name, err = h.lastGood(ctx); err != nil {
			return nil, err
		}
	}
	if _, number := taskdef.Split(name); number <= 0 {
		return nil, fmt.Errorf("--to %s names no revision: give a family and a number, as in %s", name, taskdef.Name(h.running.ARN))
	}
	target, err := h.scope.Revisions.LookUp(ctx, h.reader, name)
	if errors.Is(err, awsapi.ErrNoRevision) {
		return nil, fmt.Errorf("%w%s", err, h.candidates(ctx))
	}
	if err != nil {
		return nil, err
	}
	h.scope.Secrets.Learn(target.Definition)
	return target, h.checkContainers(ctx, target, served)
}

// checkContainers refuses a revision that looks like another service's: families can be shared. One
// that this service has run before may have more or fewer sidecars.
func (h history) checkContainers(ctx context.Context, target *taskdef.Revision, served bool) error {
	ours, theirs := h.running.ContainerNames(), target.ContainerNames()
	if slices.Equal(ours, theirs) {
		return nil
	}
	if !served {
		successes, _ := h.successes(ctx)
		served = slices.ContainsFunc(successes, func(revision *taskdef.Revision) bool { return revision.ARN == target.ARN })
	}
	if served && slices.ContainsFunc(theirs, func(name string) bool { return slices.Contains(ours, name) }) {
		return nil
	}
	return fmt.Errorf("%s has the containers %s, but service %s runs %s, so it may belong to another service: roll back to another revision, or deploy this one from a file",
		taskdef.Name(target.ARN), strings.Join(theirs, ", "), h.scope.Spec.Name, strings.Join(ours, ", "))
}

// lastGood returns the ARN of the last revision that deployed successfully before the current one.
func (h history) lastGood(ctx context.Context) (string, error) {
	current, settled := rollout.Current(h.live), rollout.Settled(h.live)
	if current.RollbackTarget && !settled && rollout.Broken(h.live) == "" {
		return h.running.ARN, nil // ECS is on its way back already
	}
	// An unfinished deployment is listed beside the one that it is replacing.
	if listed := rollout.LastGood(h.live, current.ID); !settled && listed != "" && listed != h.running.ARN {
		return listed, nil
	}
	successes, err := h.successes(ctx)
	if err != nil && !errors.Is(err, awsapi.ErrUnavailable) {
		return "", err
	}
	if settled {
		successes = append(successes, h.running) // its record may lag
	}
	// By content, since going back to a deregistered revision makes a copy of it.
	contents := make([]taskdef.Digest, len(successes))
	for i, revision := range successes {
		contents[i] = revision.Content()
	}
	if at := rollout.PreviousSuccess(contents, h.running.Content()); at >= 0 {
		return successes[at].ARN, nil
	}
	why := "ECS's history of it holds no earlier successful deployment"
	if err != nil {
		why = fmt.Sprintf("its history cannot be read (%v)", err)
	}
	return "", fmt.Errorf("service %s in %s has nothing to roll back to from %s: %s%s",
		h.scope.Spec.Name, h.scope.Place(), taskdef.Name(h.running.ARN), why, h.candidates(ctx))
}

// successes returns the revisions that the service has deployed successfully, oldest first.
func (h history) successes(ctx context.Context) ([]*taskdef.Revision, error) {
	records, err := h.scope.Records(ctx, h.reader, awsapi.Insist, scope.HistoryDepth)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	slices.Reverse(records)
	// History is kept for 90 days. What the oldest record replaced is one step further back.
	oldest, err := h.scope.Session.Record(ctx, h.reader, awsapi.Check, records[0].ServiceDeploymentArn)
	if err == nil && len(oldest.SourceServiceRevisions) == 1 {
		records = slices.Insert(records, 0, &types.ServiceDeployment{
			Status: types.ServiceDeploymentStatusSuccessful, TargetServiceRevision: &oldest.SourceServiceRevisions[0],
		})
	}
	records = slices.DeleteFunc(records, func(record *types.ServiceDeployment) bool {
		return record.Status != types.ServiceDeploymentStatusSuccessful
	})
	revisions, err := h.scope.RecordedRevisions(ctx, h.reader, awsapi.Insist, records)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(revisions, func(revision *taskdef.Revision) bool { return revision == nil }), nil
}

// candidates ends a refusal with what could be named instead: the family's earlier revisions that
// have the service's containers, and have not failed on it. The console shows it too, so it gives
// the whole command.
func (h history) candidates(ctx context.Context) string {
	const searched, listed = 30, 5
	arns, _ := h.scope.Revisions.Newest(ctx, h.reader, h.running.Family(), searched)
	_, current := taskdef.Split(h.running.ARN)
	failed := h.failures(ctx)
	revisions, _ := h.scope.Revisions.GetAll(ctx, h.reader, slices.DeleteFunc(arns, func(arn string) bool {
		_, number := taskdef.Split(arn)
		return number >= current || failed[arn]
	}))
	var names []string
	for _, revision := range revisions {
		if revision != nil && len(names) < listed && slices.Equal(revision.ContainerNames(), h.running.ContainerNames()) {
			names = append(names, taskdef.Name(revision.ARN))
		}
	}
	advice := fmt.Sprintf("; `slipway rollback %s --to FAMILY:N` goes to a revision that you name", h.scope.Spec.Key)
	if len(names) == 0 {
		return advice
	}
	return advice + " (candidates: " + strings.Join(names, ", ") + ")"
}

// failures returns the ARNs of the revisions whose deployment to the service did not succeed, as
// far as its history can be read.
func (h history) failures(ctx context.Context) map[string]bool {
	records, _ := h.scope.Records(ctx, h.reader, awsapi.Check, scope.HistoryDepth)
	revisions, _ := h.scope.RecordedRevisions(ctx, h.reader, awsapi.Check, records)
	failed := map[string]bool{}
	for i, revision := range slices.Backward(revisions) {
		if revision != nil {
			failed[revision.ARN] = records[i].Status != types.ServiceDeploymentStatusSuccessful
		}
	}
	return failed
}
