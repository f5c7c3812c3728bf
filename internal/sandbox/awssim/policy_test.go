package awssim_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func (r rig) enforce(statements ...string) {
	ok(0, r.cloud.Enforce([]byte(`{"Version": "2012-10-17", "Statement": [`+strings.Join(statements, ",")+`]}`)))
}

func TestPolicy(t *testing.T) {
	const allowECS = `{"Effect": "Allow", "Action": "ECS:*", "Resource": "*"}`
	pass := func(role, to string) string {
		return `{"Effect": "Allow", "Action": "iam:PassRole", "Resource": "arn:aws:iam::*:role/` + role + `",
			"Condition": {"StringEquals": {"iam:PassedToService": "` + to + `"}}}`
	}
	scenario(t, "what is not allowed is denied in each protocol", awssim.Service{Name: "web"}, func(r rig) {
		r.enforce()
		ctx, cfg := r.Context(), config(r.cloud, "test", awssim.DefaultRegion)
		r.refused(errorOf(r.register("web")), "AccessDeniedException", "not authorized to perform: ecs:RegisterTaskDefinition")
		r.refused(errorOf(cloudformation.NewFromConfig(cfg).ListExports(ctx, &cloudformation.ListExportsInput{})), "AccessDenied", "cloudformation:ListExports")
		objects := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = true })
		r.refused(errorOf(objects.GetObject(ctx, &s3.GetObjectInput{Bucket: new("b"), Key: new("k")})), "AccessDenied", "arn:aws:s3:::b/k")
		ok(sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{}))
		r.equal("applied writes", r.cloud.Counts().Applied, 0)
	})
	scenario(t, "a deny wins on its resources", awssim.Service{Name: "web"}, func(r rig) {
		r.enforce(`{"Effect": "Deny", "Action": ["ecs:Register*"], "Resource": ["arn:aws:ecs:*:task-definition/we?:*"]}`, allowECS)
		r.refused(errorOf(r.register("web")), "AccessDeniedException", "explicit deny")
		ok(r.register("webs"))
	})
	scenario(t, "roles are passed", awssim.Service{Name: "web"}, func(r rig) {
		client, in := ecs.NewFromConfig(config(r.cloud, "test", awssim.DefaultRegion)), minimal("job")
		in.TaskRoleArn = new("job")
		for _, wrong := range []string{pass("other", "ecs-tasks.amazonaws.com"), pass("*", "ecs.amazonaws.com")} {
			r.enforce(allowECS, wrong)
			r.refused(errorOf(client.RegisterTaskDefinition(r.Context(), in)), "AccessDeniedException", "iam:PassRole on resource: arn:aws:iam::123456789012:role/job")
			r.refused(errorOf(client.RunTask(r.Context(), &ecs.RunTaskInput{Cluster: new("prod"), TaskDefinition: new("web")})), "AccessDeniedException", "iam:PassRole")
			r.refused(errorOf(r.update(ecs.UpdateServiceInput{TaskDefinition: new("web")})), "AccessDeniedException", "iam:PassRole")
		}
		r.enforce(allowECS, pass("job", "ecs-tasks.amazonaws.com"))
		ok(client.RegisterTaskDefinition(r.Context(), in))
	})
	scenario(t, "tags on creation need TagResource", awssim.Service{Name: "web"}, func(r rig) {
		r.enforce(`{"Effect": "Allow", "Action": "ecs:RegisterTaskDefinition", "Resource": "*"}`)
		in := minimal("job")
		in.Tags = []types.Tag{{Key: new("team"), Value: new("shop")}}
		client := ecs.NewFromConfig(config(r.cloud, "test", awssim.DefaultRegion))
		r.refused(errorOf(client.RegisterTaskDefinition(r.Context(), in)), "AccessDeniedException", "ecs:TagResource")
		ok(r.register("job"))
	})
}

func TestPolicyThatCannotBeJudgedIsRefused(t *testing.T) {
	for document, want := range map[string]string{
		`{"Statement": []} x`: "not JSON",
		`{}`:                  "no Statement",
		`{"Statement": {"Effect": "allow", "Action": "*", "Resource": "*"}}`:                                  "Allow or Deny",
		`{"Statement": {"Effect": "Allow", "Action": "*"}}`:                                                   "Resource",
		`{"Statement": {"Effect": "Deny", "NotAction": "*", "Resource": "*"}}`:                                "NotAction",
		`{"Statement": {"Effect": "Deny", "Action": "*", "Resource": "*", "Condition": {"Bool": {"a": ""}}}}`: "Bool",
	} {
		if err := awssim.New(awssim.Options{}).Enforce([]byte(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", document, err, want)
		}
	}
}
