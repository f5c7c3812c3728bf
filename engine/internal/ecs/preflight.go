package ecs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

var errDaemonCount = errors.New("a DAEMON service runs one task on each instance and takes no count: leave the count out")

// preflight finds what can be found before the first write. result is the service's settings as
// they will be.
func (c *change) preflight(ctx context.Context, r step.Reader, result settings.Settings) error {
	after, err := result.Create()
	if err != nil {
		return err
	}
	faults := c.checkSettings(after)
	deploying := c.job.Verb == event.VerbDeploy
	if c.rolls() {
		faults = append(faults, c.want.CheckTargets(after.LoadBalancers), checkNetwork(c.want, after.NetworkConfiguration))
		c.warnOfBreaker(after)
	}
	if deploying && !c.rolls() {
		for _, image := range c.want.MovingImages() {
			c.warnings = append(c.warnings, fmt.Sprintf("%s is unchanged, but its tag may point at newer code: --force pulls it again", image))
		}
	}
	if c.differs() {
		var history sync.WaitGroup
		var before []string
		if deploying {
			c.warnings = append(c.warnings, c.company.sharedFamily(c.spec, c.want.Family(), c.want.ContainerNames())...)
			history.Go(func() { before = c.rolledBackBefore(ctx, r) })
		}
		warnings, err := c.checkDefinition(ctx, r, c.want, c.runningDefinition(), onFargate(after.LaunchType, after.CapacityProviderStrategy))
		history.Wait()
		c.warnings, faults = slices.Concat(c.warnings, warnings, before), append(faults, err)
	}
	return errors.Join(faults...)
}

func (c *change) checkSettings(after *ecs.CreateServiceInput) (faults []error) {
	if controller := foreignController(&types.Service{DeploymentController: after.DeploymentController}); controller != "" && c.creating() {
		faults = append(faults, fmt.Errorf("the service definition asks for %s, which slipway does not drive: use the ECS controller", controller))
	}
	var config types.DeploymentConfiguration
	if after.DeploymentConfiguration != nil {
		config = *after.DeploymentConfiguration
	}
	if after.SchedulingStrategy == types.SchedulingStrategyDaemon {
		if c.settings[settings.Count] != nil {
			faults = append(faults, errDaemonCount)
		}
		if percent := aws.ToInt32(config.MaximumPercent); percent > 100 {
			faults = append(faults, fmt.Errorf("a DAEMON service cannot have maximum_percent %d, because an instance runs only one of its tasks: set it to 100", percent))
		}
		return faults
	}
	if after.AvailabilityZoneRebalancing == types.AvailabilityZoneRebalancingEnabled && aws.ToInt32(config.MaximumPercent) == 100 &&
		slices.ContainsFunc(c.changes, func(change event.Change) bool { return strings.HasSuffix(change.Path, ".maximumPercent") }) {
		c.warnings = append(c.warnings, "ECS may refuse maximum_percent 100 while the service rebalances zones: set availabilityZoneRebalancing to DISABLED")
	}
	if c.creating() || !c.rolls() || config.MinimumHealthyPercent == nil || config.MaximumPercent == nil ||
		config.Strategy != "" && config.Strategy != types.DeploymentStrategyRolling {
		return faults
	}
	// ECS rounds the minimum up and the maximum down.
	desired, low, high := aws.ToInt32(after.DesiredCount), *config.MinimumHealthyPercent, *config.MaximumPercent
	if desired == 0 || (desired*low+99)/100 < desired || desired*high/100 > desired {
		return faults
	}
	problem := fmt.Sprintf("with a desired count of %d, minimum healthy %d%% and maximum %d%% leave no room: no task can be started or stopped; raise maximum_percent or lower minimum_healthy_percent",
		desired, low, high)
	if c.planned.RunningCount < desired {
		c.warnings = append(c.warnings, problem)
		return faults
	}
	return append(faults, errors.New(problem))
}

func (c *change) warnOfBreaker(after *ecs.CreateServiceInput) {
	if d := after.DeploymentConfiguration; d == nil || d.DeploymentCircuitBreaker == nil || !d.DeploymentCircuitBreaker.Enable {
		c.warnings = append(c.warnings, "the circuit breaker is off, so ECS would retry a failing revision for ever: set circuit_breaker: true")
	}
}

func checkNetwork(want *taskdef.Definition, network *types.NetworkConfiguration) error {
	switch awsvpc := want.Request.NetworkMode == types.NetworkModeAwsvpc; {
	case awsvpc && (network == nil || network.AwsvpcConfiguration == nil):
		return fmt.Errorf("family %s has networkMode awsvpc, but there is no network for it: give subnets in a networkConfiguration", want.Family())
	case !awsvpc && network != nil && network.AwsvpcConfiguration != nil:
		return fmt.Errorf("there is a networkConfiguration, which ECS accepts only with networkMode awsvpc: set that in family %s", want.Family())
	}
	return nil
}

func onFargate(launch types.LaunchType, providers []types.CapacityProviderStrategyItem) bool {
	return launch == types.LaunchTypeFargate || slices.ContainsFunc(providers, func(p types.CapacityProviderStrategyItem) bool {
		return strings.HasPrefix(aws.ToString(p.CapacityProvider), "FARGATE")
	})
}

// checkDefinition checks a definition that is about to be used, and those of its images that
// running, which may be nil, does not have.
func (b *base) checkDefinition(ctx context.Context, r step.Reader, want, running *taskdef.Definition, fargate bool) ([]string, error) {
	warnings, err := want.Check(fargate)
	containers := want.Request.ContainerDefinitions
	faults := make([]error, len(containers))
	var checks sync.WaitGroup
	for i, container := range containers {
		name, image := aws.ToString(container.Name), aws.ToString(container.Image)
		if running != nil && running.Container(name) != nil && aws.ToString(running.Container(name).Image) == image {
			continue
		}
		checks.Go(func() {
			if fault := b.session.ImageFault(ctx, r, image); fault != "" {
				faults[i] = fmt.Errorf("image %s %s", image, fault)
			}
		})
	}
	checks.Wait()
	return warnings, errors.Join(err, errors.Join(faults...))
}

// rolledBackBefore warns if one of the service's last attempts had the same content and was rolled back.
func (c *change) rolledBackBefore(ctx context.Context, r step.Reader) []string {
	const attempts = 5
	if c.creating() {
		return nil
	}
	records, _ := c.session.Records(ctx, r, awsapi.Check, c.cluster(), c.spec.Name, attempts)
	records = slices.DeleteFunc(records, func(record *types.ServiceDeployment) bool {
		return record.Status != types.ServiceDeploymentStatusRollbackSuccessful || rollout.RecordOf(record) == ""
	})
	revisions, _ := c.revisionsOf(ctx, r, awsapi.Check, records)
	for i, revision := range revisions {
		if revision != nil && revision.Content() == c.want.Content() {
			return []string{fmt.Sprintf("%s, which is identical, was rolled back before: %s",
				taskdef.Name(revision.ARN), strings.TrimSuffix(c.secrets.hide(aws.ToString(records[i].StatusReason)), "."))}
		}
	}
	return nil
}
