package awsapi

import (
	"context"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/slipway/slipway/internal/cloud"
)

type targetHealthAction = Action[elb.DescribeTargetHealthInput, elb.DescribeTargetHealthOutput]

func (s *Session) bindTargetHealth() *targetHealthAction {
	action := bind(s, "DescribeTargetHealth", targetReads,
		&feature{without: "slipway cannot say why a load balancer finds a task unhealthy"}, elb.NewFromConfig(s.cfg).DescribeTargetHealth)
	action.share = s.newShare(targetReads)
	return &action
}

// TargetHealth returns the targets that a target group has now.
func (s *Session) TargetHealth(ctx context.Context, r cloud.Reader, e Effort, group string) ([]elbtypes.TargetHealthDescription, error) {
	out, err := s.describeTargetHealth().try(ctx, r, e, &elb.DescribeTargetHealthInput{TargetGroupArn: &group})
	if err != nil {
		return nil, err
	}
	return out.TargetHealthDescriptions, nil
}

type targetGroupsAction = Action[elb.DescribeTargetGroupsInput, elb.DescribeTargetGroupsOutput]

func (s *Session) bindTargetGroups() *targetGroupsAction {
	return new(bind(s, "DescribeTargetGroups", targetReads, &feature{}, elb.NewFromConfig(s.cfg).DescribeTargetGroups))
}
