package awssim_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestAccountsAndCredentials(t *testing.T) {
	simulate(t, instant, func(r rig) {
		const role = "arn:aws:iam::000011112222:role/deploy"
		whoami := func(key string) (*sts.GetCallerIdentityOutput, error) {
			return sts.NewFromConfig(config(r.cloud, key, "eu-west-1")).GetCallerIdentity(r.Context(), nil)
		}
		r.equal("default", *ok(whoami("test")).Account, awssim.DefaultAccount)
		r.equal("from the key", *ok(whoami("AKIA999988887777")).Account, "999988887777")

		r.cloud.RequireMFA(role, "123456")
		assume := func(code string) (*sts.AssumeRoleOutput, error) {
			in := &sts.AssumeRoleInput{RoleArn: new(role), RoleSessionName: new("ci"), SerialNumber: new("device-serial"), TokenCode: &code}
			return sts.NewFromConfig(config(r.cloud, "test", "eu-west-1")).AssumeRole(r.Context(), in)
		}
		r.refused(errorOf(assume("654321")), "AccessDenied", "MultiFactorAuthentication failed")
		key := *ok(assume("123456")).Credentials.AccessKeyId
		r.equal("assumed", *ok(whoami(key)).Arn, "arn:aws:sts::000011112222:assumed-role/deploy/ci")

		r.cloud.In("000011112222", "eu-west-1").AddCluster("eu")
		there := ecs.NewFromConfig(config(r.cloud, key, "eu-west-1"))
		r.equal("there", ok(there.ListClusters(r.Context(), nil)).ClusterArns, []string{"arn:aws:ecs:eu-west-1:000011112222:cluster/eu"})
		r.equal("here", len(ok(r.ecs.ListClusters(r.Context(), nil)).ClusterArns), 0)

		after(3600)
		r.refused(errorOf(there.ListClusters(r.Context(), nil)), "ExpiredTokenException", "expired")
		r.cloud.ExpireKey("test", 0)
		r.refused(errorOf(whoami("test")), "ExpiredToken", "expired")
		r.cloud.RejectKey("test")
		r.refused(errorOf(whoami("test")), "InvalidClientTokenId", "invalid")
		r.cloud.RenewKey("test")
		r.equal("renewed", errorOf(whoami("test")), nil)
	})
}

func TestPreflightCalls(t *testing.T) {
	scenario(t, "images", awssim.Service{}, func(r rig) {
		const image = "123456789012.dkr.ecr.us-east-1.amazonaws.com/shop/web:v2"
		describe := func(repository, tag string) (*ecr.DescribeImagesOutput, error) {
			in := &ecr.DescribeImagesInput{RepositoryName: &repository, ImageIds: []ecrtypes.ImageIdentifier{{ImageTag: &tag}}}
			return ecr.NewFromConfig(config(r.cloud, "test", awssim.DefaultRegion)).DescribeImages(r.Context(), in)
		}
		r.refused(errorOf(describe("shop/web", "missing")), "ImageNotFoundException", "")
		r.refused(errorOf(describe("shop/missing", "v2")), "RepositoryNotFoundException", "")
		r.cloud.DeployImage("prod", "web", image)
		in := &ecs.DescribeServiceRevisionsInput{ServiceRevisionArns: []string{*r.history()[0].TargetServiceRevisionArn}}
		pinned := *ok(r.ecs.DescribeServiceRevisions(r.Context(), in)).ServiceRevisions[0].ContainerImages[0].ImageDigest
		r.equal("digest", *ok(describe("shop/web", "v2")).ImageDetails[0].ImageDigest, pinned)
		r.cloud.PushImage(image)
		r.equal("same after a push", *ok(describe("shop/web", "v2")).ImageDetails[0].ImageDigest == pinned, false)
		after(10)
		r.equal("tasks keep the pinned one", *r.tasks("RUNNING")[0].Containers[0].ImageDigest, pinned)
		r.cloud.ArchiveImage(image)
		r.equal("status", string(ok(describe("shop/web", "v2")).ImageDetails[0].ImageStatus), "ARCHIVED")
	})
	scenario(t, "autoscaling", awssim.Service{Autoscaling: awssim.Capacity{Min: 2, Max: 12}}, func(r rig) {
		r.cloud.AddService(awssim.Service{Name: "fixed"})
		in := &applicationautoscaling.DescribeScalableTargetsInput{ServiceNamespace: "ecs", ResourceIds: []string{"service/prod/fixed", "service/prod/web"}}
		targets := ok(applicationautoscaling.NewFromConfig(config(r.cloud, "test", awssim.DefaultRegion)).DescribeScalableTargets(r.Context(), in)).ScalableTargets
		r.equal("targets", []any{len(targets), *targets[0].ResourceId, *targets[0].MaxCapacity}, []any{1, "service/prod/web", int32(12)})
	})
}

func TestLookUps(t *testing.T) {
	simulate(t, instant, func(r rig) {
		cfg, ctx := config(r.cloud, "test", awssim.DefaultRegion), r.Context()

		r.cloud.PutParameter("/shop/key", "SecureString", "hush")
		parameter := func(name string, decrypt bool) (*ssm.GetParameterOutput, error) {
			return ssm.NewFromConfig(cfg).GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: &decrypt})
		}
		r.equal("decrypted", *ok(parameter("/shop/key", true)).Parameter.Value, "hush")
		r.contains(*ok(parameter("/shop/key", false)).Parameter.Value, "AQICAH")
		r.refused(errorOf(parameter("/nope", true)), "ParameterNotFound", "")

		arn := r.cloud.PutSecret("db")
		r.equal("secret", *ok(secretsmanager.NewFromConfig(cfg).DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: new("db")})).ARN, arn)

		stacks := cloudformation.NewFromConfig(cfg)
		r.cloud.PutStack("net", map[string]string{"Subnet": "a<b"})
		r.equal("output", *ok(stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: new("net")})).Stacks[0].Outputs[0].OutputValue, "a<b")
		r.refused(errorOf(stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: new("nope")})), "ValidationError", "does not exist")
		for i := range 101 {
			r.cloud.PutExport(fmt.Sprintf("e%03d", i), "v")
		}
		next := ok(stacks.ListExports(ctx, nil)).NextToken
		r.equal("second page", *ok(stacks.ListExports(ctx, &cloudformation.ListExportsInput{NextToken: next})).Exports[0].Name, "e100")

		r.cloud.PutObject("state", "prod/a b.tfstate", []byte("{}"))
		objects := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = true })
		object := ok(objects.GetObject(ctx, &s3.GetObjectInput{Bucket: new("state"), Key: new("prod/a b.tfstate")}))
		r.equal("object", string(ok(io.ReadAll(object.Body))), "{}")
		r.refused(errorOf(objects.GetObject(ctx, &s3.GetObjectInput{Bucket: new("state"), Key: new("nope")})), "NoSuchKey", "")
	})
}
