package task

import (
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
)

// volumes returns one of a service's configurations for each volume that a definition leaves to the
// launch. ECS refuses a task that has more or fewer.
func volumes(want *taskdef.Definition, lent []types.TaskVolumeConfiguration) ([]types.TaskVolumeConfiguration, error) {
	var needed []types.TaskVolumeConfiguration
	var faults []error
	for _, volume := range want.Request.Volumes {
		if !aws.ToBool(volume.ConfiguredAtLaunch) {
			continue
		}
		name := aws.ToString(volume.Name)
		i := slices.IndexFunc(lent, func(c types.TaskVolumeConfiguration) bool { return aws.ToString(c.Name) == name })
		if i < 0 {
			faults = append(faults, fmt.Errorf("volume %s of family %s is configuredAtLaunch, and nothing configures it: borrow a service that has it in volumeConfigurations, or remove the volume", name, want.Family()))
			continue
		}
		needed = append(needed, lent[i])
		dropServiceTags(lent[i].ManagedEBSVolume)
	}
	return needed, errors.Join(faults...)
}

// dropServiceTags stops a volume from asking for the tags of a service, which a one-off task has none of.
func dropServiceTags(volume *types.TaskManagedEBSVolumeConfiguration) {
	if volume == nil {
		return
	}
	for i, tags := range volume.TagSpecifications {
		if tags.PropagateTags == types.PropagateTagsService {
			volume.TagSpecifications[i].PropagateTags = types.PropagateTagsNone
		}
	}
}
