package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

const targetAdvice = "Check the target group's path and port, the security group, and healthCheckGracePeriodSeconds if it starts slowly."

var targetAdviceByReason = map[elbtypes.TargetHealthReasonEnum]string{
	elbtypes.TargetHealthReasonEnumResponseCodeMismatch: "The application answers, but not with one of the target group's success codes: check the health check's path, and that it needs no redirect or login.",
	elbtypes.TargetHealthReasonEnumTimeout:              "The health check gets no answer in time: check that the task's security group admits the load balancer on that port, and how long the path takes.",
	elbtypes.TargetHealthReasonEnumFailedHealthChecks:   "Check that the application listens on that port, on all addresses and with the health check's protocol, and healthCheckGracePeriodSeconds if it starts slowly.",
	elbtypes.TargetHealthReasonEnumNotInUse:             "Check that a listener rule forwards to the target group, and that the load balancer has the zones of the service's subnets.",
	elbtypes.TargetHealthReasonEnumInternalError:        "The fault is the load balancer's own: try again.",
}

// A TargetFault is why a load balancer sends a target no traffic. The zero value is none.
type TargetFault struct{ Evidence, Advice string }

// Target returns the place of a target, as PlacesOf gives it, and its fault. leaving means that the
// target is on its way out, and no longer tells how it was.
func Target(target elbtypes.TargetHealthDescription) (place string, fault TargetFault, leaving bool) {
	if target.Target == nil || target.TargetHealth == nil {
		return "", TargetFault{}, true
	}
	if place = aws.ToString(target.Target.Id); strings.HasPrefix(place, "i-") {
		place = hostPort(target.Target.Port)
	}
	health := target.TargetHealth
	switch {
	case health.State == elbtypes.TargetHealthStateEnumUnhealthy, health.Reason == elbtypes.TargetHealthReasonEnumNotInUse:
		fault.Evidence = fmt.Sprintf("%s (%s)", strings.TrimSuffix(aws.ToString(health.Description), "."), health.Reason)
		fault.Advice = cmp.Or(targetAdviceByReason[health.Reason], targetAdvice)
	case health.State != elbtypes.TargetHealthStateEnumHealthy && health.State != elbtypes.TargetHealthStateEnumInitial:
		leaving = true
	}
	return place, fault, leaving
}

// PlacesOf returns where a load balancer can reach a task: its own address, or its ports on an
// instance. A task does not name its instance as a target does, so the port stands for both.
func PlacesOf(task *types.Task) (places []string) {
	for _, attachment := range task.Attachments {
		for _, detail := range attachment.Details {
			if name := aws.ToString(detail.Name); name == "privateIPv4Address" || name == "ipv6Address" {
				places = append(places, aws.ToString(detail.Value))
			}
		}
	}
	for _, c := range task.Containers {
		for _, binding := range c.NetworkBindings {
			places = append(places, hostPort(binding.HostPort))
		}
	}
	return places
}

func hostPort(port *int32) string { return fmt.Sprint(":", aws.ToInt32(port)) }

// WithTarget returns the failure with the load balancer's own reason, if it was its check that failed.
func (f Failure) WithTarget(fault TargetFault) Failure {
	if f.What == targetCheckFailed && fault != (TargetFault{}) {
		f.Evidence, f.Advice = fault.Evidence, fault.Advice
	}
	return f
}
