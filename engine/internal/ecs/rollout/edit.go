package rollout

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// ToEdit returns the ARN of the revision that a service runs, for a change that keeps the rest of it. A
// rollout that goes well counts, since the revision before it would take a release back. One whose
// tasks fail does not, since its revision would fail again.
func ToEdit(live *types.Service) string {
	current, primary := aws.ToString(live.TaskDefinition), Primary(live)
	if primary == nil || Settled(live) {
		return current
	}
	if primary.FailedTasks > 0 || Broken(live) != "" {
		return cmp.Or(LastGood(live, ""), current)
	}
	return current
}
