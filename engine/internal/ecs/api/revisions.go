package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/access/awsaccess"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// ErrNoRevision matches the error for a task definition that does not exist.
var ErrNoRevision = errors.New("no such task definition")

// Revision reads, once a run, a task definition that ECS itself has named, and so waits for a read
// that lags. Its content never changes, but Active may be out of date.
func (s *Session) Revision(ctx context.Context, r step.Reader, arn string) (revision *taskdef.Revision, err error) {
	_, waitErr := LookFor(ctx, 2*Lag, func() (bool, error) {
		revision, err = s.cachedRevision(ctx, r, arn)
		return !errors.Is(err, ErrNoRevision), nil
	})
	return revision, cmp.Or(waitErr, err)
}

func (s *Session) cachedRevision(ctx context.Context, r step.Reader, arn string) (*taskdef.Revision, error) {
	return s.revisions.get(ctx, arn, func() (*taskdef.Revision, error) { return s.LookUpRevision(ctx, r, arn) })
}

// Registered spares later steps the reading of a revision that this run has made.
func (s *Session) Registered(ctx context.Context, revision *taskdef.Revision) {
	_, _ = s.revisions.get(ctx, revision.ARN, func() (*taskdef.Revision, error) { return revision, nil })
}

// Revisions is Revision for several at once. One that does not exist is nil.
func (s *Session) Revisions(ctx context.Context, r step.Reader, arns []string) ([]*taskdef.Revision, error) {
	return readAll(arns, func(arn string) (*taskdef.Revision, error) { return s.Revision(ctx, r, arn) })
}

// PastRevisions is Revisions for those of old deployments. They may well have been deleted, so none
// is waited for.
func (s *Session) PastRevisions(ctx context.Context, r step.Reader, arns []string) ([]*taskdef.Revision, error) {
	return readAll(arns, func(arn string) (*taskdef.Revision, error) { return s.cachedRevision(ctx, r, arn) })
}

func readAll(arns []string, read func(string) (*taskdef.Revision, error)) ([]*taskdef.Revision, error) {
	revisions := make([]*taskdef.Revision, len(arns))
	var reads errgroup.Group
	reads.SetLimit(definitionReads.burst / 2)
	for i, arn := range arns {
		if arn == "" {
			continue
		}
		reads.Go(func() (err error) {
			if revisions[i], err = read(arn); errors.Is(err, ErrNoRevision) {
				return nil
			}
			return err
		})
	}
	return revisions, reads.Wait()
}

// LookUpRevision reads a task definition afresh, by ARN, by family:N or, for its newest, by family.
func (s *Session) LookUpRevision(ctx context.Context, r step.Reader, name string) (*taskdef.Revision, error) {
	out, err := s.describeTaskDefinition.Read(ctx, r, &ecs.DescribeTaskDefinitionInput{
		TaskDefinition: &name, Include: []types.TaskDefinitionField{types.TaskDefinitionFieldTags},
	})
	if Code(err) == "ClientException" && !awsaccess.Denied(err) && !errors.As(err, new(*step.Retry)) || err == nil && out.TaskDefinition == nil {
		return nil, &marked{fmt.Errorf("there is no task definition %s in region %s of account %s",
			taskdef.Name(name), s.Region, s.Account), ErrNoRevision}
	}
	if err != nil {
		return nil, err
	}
	definition, err := taskdef.New(ecsdoc.RegisterRequest(out.TaskDefinition, out.Tags), s.Account)
	return &taskdef.Revision{
		Definition: definition,
		ARN:        aws.ToString(out.TaskDefinition.TaskDefinitionArn),
		Active:     out.TaskDefinition.Status == "" || out.TaskDefinition.Status == types.TaskDefinitionStatusActive,
	}, err
}

// NewestRevisions lists the ARNs of up to limit active revisions of a family, newest first. A role
// that may not list gets the newest alone.
func (s *Session) NewestRevisions(ctx context.Context, r step.Reader, family string, limit int) ([]string, error) {
	var arns []string
	in := &ecs.ListTaskDefinitionsInput{
		FamilyPrefix: &family, Sort: types.SortOrderDesc, MaxResults: aws.Int32(int32(min(limit, pageSize))),
	}
	for {
		page, err := s.listTaskDefinitions.try(ctx, r, Insist, in)
		if errors.Is(err, ErrUnavailable) {
			return s.newestRevision(ctx, r, family)
		}
		if err != nil {
			return nil, err
		}
		arns = append(arns, page.TaskDefinitionArns...)
		if in.NextToken = page.NextToken; aws.ToString(in.NextToken) == "" || len(arns) >= limit {
			arns = taskdef.NewestFirst(arns, family)
			return arns[:min(len(arns), limit)], nil
		}
	}
}

func (s *Session) newestRevision(ctx context.Context, r step.Reader, family string) ([]string, error) {
	newest, err := s.LookUpRevision(ctx, r, family)
	if errors.Is(err, ErrNoRevision) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []string{newest.ARN}, nil
}
