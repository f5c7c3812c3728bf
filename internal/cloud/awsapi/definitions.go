package awsapi

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
)

// ErrNoRevision matches the error for a task definition that does not exist.
var ErrNoRevision = errors.New("no such task definition")

// Definition reads a task definition and its tags, by ARN, by family:N or, for its newest, by family.
func (s *Session) Definition(ctx context.Context, r cloud.Reader, name string) (*types.TaskDefinition, []types.Tag, error) {
	out, err := s.describeTaskDefinition.Read(ctx, r, &ecs.DescribeTaskDefinitionInput{
		TaskDefinition: &name, Include: []types.TaskDefinitionField{types.TaskDefinitionFieldTags},
	})
	// ECS has no code of its own for a definition that it does not know.
	refused := Code(err) == "ClientException" && !awsaccess.Denied(err) && !errors.As(err, new(*cloud.Retry))
	switch {
	case refused, err == nil && out.TaskDefinition == nil:
		missing := fmt.Errorf("there is no task definition %s in region %s of account %s", path.Base(name), s.Region, s.Account)
		return nil, nil, &marked{missing, ErrNoRevision}
	case err != nil:
		return nil, nil, err
	}
	return out.TaskDefinition, out.Tags, nil
}

// DefinitionARNs lists a family's active revisions, newest first, until it has at least limit.
func (s *Session) DefinitionARNs(ctx context.Context, r cloud.Reader, family string, limit int) ([]string, error) {
	var arns []string
	in := &ecs.ListTaskDefinitionsInput{
		FamilyPrefix: &family, Sort: types.SortOrderDesc, MaxResults: aws.Int32(int32(min(limit, pageSize))),
	}
	for {
		page, err := s.listTaskDefinitions.try(ctx, r, Insist, in)
		if err != nil {
			return nil, err
		}
		arns, in.NextToken = append(arns, page.TaskDefinitionArns...), page.NextToken
		if aws.ToString(in.NextToken) == "" || len(arns) >= limit {
			return arns, nil
		}
	}
}
