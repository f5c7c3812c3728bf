package ecs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// historyDepth is how many of a service's latest deployments are looked at.
const historyDepth = 40

// aimBack makes the change a rollback: to the revision that the job names, or the last good one.
func (c *change) aimBack(ctx context.Context, r step.Reader) error {
	name, served := c.job.To, false
	if _, err := strconv.Atoi(name); err == nil {
		name = c.running.Family() + ":" + name
	}
	if name == "" {
		var err error
		if name, err = c.lastGood(ctx, r); err != nil {
			return err
		}
		served = true
	}
	if _, number := taskdef.Split(name); number <= 0 {
		return fmt.Errorf("--to %s names no revision: give a family and a number, as in %s", name, taskdef.Name(c.running.ARN))
	}
	target, err := c.store.LookUp(ctx, r, name)
	if errors.Is(err, awsapi.ErrNoRevision) {
		return fmt.Errorf("%w%s", err, c.candidates(ctx, r))
	}
	if err != nil {
		return err
	}
	if err := c.checkKinship(ctx, r, target, served); err != nil {
		return err
	}
	c.secrets.learn(target.Definition)
	if c.want = target.Definition; target.Active {
		c.revision = target.ARN
	} else if target.ARN != c.running.ARN {
		c.notes = append(c.notes, taskdef.Name(target.ARN)+" is deregistered, so a copy of it is registered")
	}
	return nil
}

// checkKinship refuses a revision that looks like another service's: families can be shared. One
// that this service has run before may have more or fewer sidecars.
func (c *change) checkKinship(ctx context.Context, r step.Reader, target *taskdef.Revision, served bool) error {
	ours, theirs := c.running.ContainerNames(), target.ContainerNames()
	if slices.Equal(ours, theirs) {
		return nil
	}
	if !served {
		successes, _ := c.successes(ctx, r)
		served = slices.ContainsFunc(successes, func(revision *taskdef.Revision) bool { return revision.ARN == target.ARN })
	}
	if served && slices.ContainsFunc(theirs, func(name string) bool { return slices.Contains(ours, name) }) {
		return nil
	}
	return fmt.Errorf("%s has the containers %s, but service %s runs %s, so it may belong to another service: roll back to another revision, or deploy this one from a file",
		taskdef.Name(target.ARN), strings.Join(theirs, ", "), c.spec.Name, strings.Join(ours, ", "))
}

// lastGood returns the ARN of the last revision that deployed successfully before the current one.
func (c *change) lastGood(ctx context.Context, r step.Reader) (string, error) {
	settled := rollout.Settled(c.planned)
	if !settled && rollout.Joining(c.planned).Restoration && rollout.Broken(c.planned) == "" {
		return c.running.ARN, nil // ECS is on its way back already
	}
	// An unfinished deployment is listed beside the one that it is replacing.
	if listed := rollout.LastGood(c.planned, rollout.MarkOf(c.planned).Primary); !settled && listed != "" && listed != c.running.ARN {
		return listed, nil
	}
	successes, err := c.successes(ctx, r)
	if err != nil && !errors.Is(err, awsapi.ErrUnavailable) {
		return "", err
	}
	if settled {
		successes = append(successes, c.running) // its record may lag
	}
	// By content, since going back to a deregistered revision makes a copy of it.
	contents := make([]taskdef.Digest, len(successes))
	for i, revision := range successes {
		contents[i] = revision.Content()
	}
	if at := rollout.WayBack(contents, c.running.Content()); at >= 0 {
		return successes[at].ARN, nil
	}
	why := "ECS's history of it holds no earlier successful deployment"
	if err != nil {
		why = fmt.Sprintf("its history cannot be read (%v)", err)
	}
	return "", fmt.Errorf("service %s in %s has nothing to roll back to from %s: %s%s",
		c.spec.Name, c.session.Place(c.cluster()), taskdef.Name(c.running.ARN), why, c.candidates(ctx, r))
}

// successes returns the revisions that the service has deployed successfully, oldest first.
func (s *service) successes(ctx context.Context, r step.Reader) ([]*taskdef.Revision, error) {
	records, err := s.session.Records(ctx, r, awsapi.Insist, s.cluster(), s.spec.Name, historyDepth)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	slices.Reverse(records)
	// History is kept for 90 days. What the oldest record replaced is one step further back.
	if oldest, err := s.session.Record(ctx, r, awsapi.Check, records[0].ServiceDeploymentArn); err == nil && len(oldest.SourceServiceRevisions) == 1 {
		records = slices.Insert(records, 0, &types.ServiceDeployment{
			Status: types.ServiceDeploymentStatusSuccessful, TargetServiceRevision: &oldest.SourceServiceRevisions[0],
		})
	}
	records = slices.DeleteFunc(records, func(record *types.ServiceDeployment) bool {
		return record.Status != types.ServiceDeploymentStatusSuccessful
	})
	revisions, err := s.revisionsOf(ctx, r, awsapi.Insist, records)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(revisions, func(revision *taskdef.Revision) bool { return revision == nil }), nil
}

// revisionsOf returns the task definition that each record deployed, or nil where it is gone.
func (s *service) revisionsOf(ctx context.Context, r step.Reader, effort awsapi.Effort, records []*types.ServiceDeployment) ([]*taskdef.Revision, error) {
	arns := make([]string, len(records))
	for i, record := range records {
		arns[i] = aws.ToString(record.TargetServiceRevision.Arn)
	}
	definitions, err := s.session.DefinitionsOf(ctx, r, effort, arns)
	if err != nil {
		return nil, err
	}
	for i, arn := range arns {
		arns[i] = definitions[arn]
	}
	return s.store.GetOld(ctx, r, arns)
}

// candidates ends a refusal with what could be named instead: the family's earlier revisions that
// have the service's containers, and have not failed on it. The console shows it too, so it gives
// the whole command.
func (c *change) candidates(ctx context.Context, r step.Reader) string {
	const looked, listed = 30, 5
	arns, _ := c.store.Newest(ctx, r, c.running.Family(), looked)
	_, current := taskdef.Split(c.running.ARN)
	failed := c.failures(ctx, r)
	revisions, _ := c.store.GetAll(ctx, r, slices.DeleteFunc(arns, func(arn string) bool {
		_, number := taskdef.Split(arn)
		return number >= current || failed[arn]
	}))
	var names []string
	for _, revision := range revisions {
		if revision != nil && len(names) < listed && slices.Equal(revision.ContainerNames(), c.running.ContainerNames()) {
			names = append(names, taskdef.Name(revision.ARN))
		}
	}
	advice := fmt.Sprintf("; `slipway rollback %s --to FAMILY:N` goes to a revision that you name", c.spec.Key)
	if len(names) == 0 {
		return advice
	}
	return advice + " (candidates: " + strings.Join(names, ", ") + ")"
}

// failures returns the ARNs of the revisions whose deployment to the service did not succeed, as
// far as its history can be read.
func (s *service) failures(ctx context.Context, r step.Reader) map[string]bool {
	records, _ := s.session.Records(ctx, r, awsapi.Check, s.cluster(), s.spec.Name, historyDepth)
	revisions, _ := s.revisionsOf(ctx, r, awsapi.Check, records)
	failed := map[string]bool{}
	for i, revision := range slices.Backward(revisions) {
		if revision != nil {
			failed[revision.ARN] = records[i].Status != types.ServiceDeploymentStatusSuccessful
		}
	}
	return failed
}
