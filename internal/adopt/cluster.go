package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/cloud/access/awsretry"
	"github.com/slipway/slipway/internal/ecsdoc"
	"github.com/slipway/slipway/internal/spec"
)

const (
	describeBatch = 10 // the most that DescribeServices takes
	parallelReads = 4
)

func (d *draft) addCluster(ctx context.Context, opts access.Options, where spec.AWS) error {
	cfg, err := awsaccess.Load(ctx, opts, where)
	if err != nil {
		return err
	}
	services, err := readServices(ctx, cfg, where.Cluster)
	if _, ok := errors.AsType[*types.ClusterNotFoundException](err); ok {
		return fmt.Errorf("there is none in region %s; check its name, --region and --profile", cfg.Region)
	}
	if err != nil || len(services) == 0 {
		return awsaccess.Explain(err, where)
	}
	owner, _ := arn.Parse(aws.ToString(services[0].ServiceArn))
	if where.Account != "" && where.Account != owner.AccountID {
		return fmt.Errorf("the credentials are for account %s, not %s; choose others with --profile", owner.AccountID, where.Account)
	}
	services = slices.DeleteFunc(services, func(s types.Service) bool {
		why := obstacle(&s)
		if why != "" {
			d.skip("service "+aws.ToString(s.ServiceName), why)
		}
		return why != ""
	})
	definitions, err := readDefinitions(ctx, cfg, services)
	if err != nil {
		return awsaccess.Explain(err, where)
	}

	top := d.root.add(&entry{key: "aws", comment: "Credentials for any other account are refused."})
	top.set("account", owner.AccountID)
	top.set("region", cfg.Region)
	top.set("cluster", where.Cluster)
	top.set("profile", where.Profile)
	top.set("role_arn", where.RoleARN)
	section := d.section("services", "Counts are left out, so a deploy never undoes scaling. Order services with `needs: [other]`.\n"+
		"Where another tool owns a service's settings, remove its service_definition.")
	for i := range services {
		if err := d.addService(section, &services[i], definitions[i]); err != nil {
			return err
		}
	}
	return nil
}

// obstacle says why slipway cannot deploy a service, if it cannot.
func obstacle(s *types.Service) string {
	switch {
	case aws.ToString(s.Status) != "ACTIVE":
		return "it is " + aws.ToString(s.Status)
	case s.DeploymentController != nil && s.DeploymentController.Type != types.DeploymentControllerTypeEcs:
		return fmt.Sprintf("its deployment controller is %s, and slipway deploys with the ECS controller only", s.DeploymentController.Type)
	case s.ResourceManagementType == types.ResourceManagementTypeEcs:
		return "it is an Express Mode service, which has an API of its own"
	}
	return ""
}

func (d *draft) addService(section *entry, s *types.Service, definition *ecs.DescribeTaskDefinitionOutput) error {
	name := aws.ToString(s.ServiceName)
	step := section.step("service", name, name)
	settings := ecsdoc.CreateRequest(s)
	settings.DesiredCount = nil
	for _, part := range []struct {
		key, suffix string
		request     smithy.Serializable
	}{
		{"task_definition", ".task.json", ecsdoc.RegisterRequest(definition.TaskDefinition, definition.Tags)},
		{"service_definition", ".service.json", settings},
	} {
		f, err := definitionFile("services/"+step.key+part.suffix, part.request)
		if err != nil {
			return fmt.Errorf("service %s: %w", name, err)
		}
		step.files = append(step.files, f)
		step.set(part.key, f.path)
	}
	settled := len(s.Deployments) == 1 && s.Deployments[0].RolloutState != types.DeploymentRolloutStateFailed &&
		s.Deployments[0].RolloutState != types.DeploymentRolloutStateInProgress && (s.RunningCount > 0 || s.DesiredCount == 0)
	if !settled {
		d.warn("service %s is rolling out or unhealthy; its files hold the revision that it was last told to run, and the first plan may not be empty", name)
	}
	return nil
}

func definitionFile(path string, request smithy.Serializable) (file, error) {
	doc, err := ecsdoc.EncodeObject(request)
	if err != nil {
		return file{}, err
	}
	prune(doc)
	var content strings.Builder
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(doc)
	return file{path: path, content: escape(content.String()), secrets: suspects(doc)}, err
}

// prune drops the empty lists that ECS adds.
func prune(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			prune(item)
		}
	case ecsdoc.Object:
		for key, member := range value {
			if list, ok := member.([]any); ok && len(list) == 0 {
				delete(value, key)
			}
			prune(member)
		}
	}
}

// readServices returns the cluster's services in the order of their names.
func readServices(ctx context.Context, cfg aws.Config, cluster string) ([]types.Service, error) {
	var arns []string
	for token, more := (*string)(nil), true; more; more = aws.ToString(token) != "" {
		page, err := awsretry.Read(ctx, func(ctx context.Context) (*ecs.ListServicesOutput, error) {
			return ecs.NewFromConfig(cfg).ListServices(ctx, &ecs.ListServicesInput{Cluster: &cluster, MaxResults: aws.Int32(100), NextToken: token})
		})
		if err != nil {
			return nil, err
		}
		arns, token = append(arns, page.ServiceArns...), page.NextToken
	}
	slices.Sort(arns)
	var services []types.Service
	for batch := range slices.Chunk(slices.Compact(arns), describeBatch) {
		out, err := awsretry.Read(ctx, func(ctx context.Context) (*ecs.DescribeServicesOutput, error) {
			return ecs.NewFromConfig(cfg).DescribeServices(ctx, &ecs.DescribeServicesInput{
				Cluster: &cluster, Services: batch, Include: []types.ServiceField{types.ServiceFieldTags},
			})
		})
		if err != nil {
			return nil, err
		}
		services = append(services, out.Services...)
		for _, gone := range out.Failures {
			id := aws.ToString(gone.Arn)
			services = append(services, types.Service{ServiceArn: &id, ServiceName: aws.String(id[strings.LastIndex(id, "/")+1:]), Status: gone.Reason})
		}
	}
	slices.SortFunc(services, func(a, b types.Service) int {
		return strings.Compare(aws.ToString(a.ServiceName), aws.ToString(b.ServiceName))
	})
	return services, nil
}

// readDefinitions returns the task definition that each service runs.
func readDefinitions(ctx context.Context, cfg aws.Config, services []types.Service) ([]*ecs.DescribeTaskDefinitionOutput, error) {
	definitions := make([]*ecs.DescribeTaskDefinitionOutput, len(services))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, s := range services {
		group.Go(func() (err error) {
			definitions[i], err = awsretry.Read(ctx, func(ctx context.Context) (*ecs.DescribeTaskDefinitionOutput, error) {
				return ecs.NewFromConfig(cfg).DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{
					TaskDefinition: s.TaskDefinition, Include: []types.TaskDefinitionField{types.TaskDefinitionFieldTags},
				})
			})
			if err == nil && definitions[i].TaskDefinition == nil {
				err = fmt.Errorf("ECS described no task definition for service %s", aws.ToString(s.ServiceName))
			}
			return err
		})
	}
	return definitions, group.Wait()
}
