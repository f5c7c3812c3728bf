package controller

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

const (
	// maxDeployments is how many unfinished deployments ECS lets a service have.
	maxDeployments = 5
	makeRoom       = "an old deployment ends once its tasks have stopped, so wait for that, lift their scale-in protection, or stop them"
)

// Crowded says why ECS would refuse another deployment of a service, if it would, and what to do.
func Crowded(live *types.Service) string {
	var unfinished int
	for _, d := range live.Deployments {
		if status := aws.ToString(d.Status); status == "PRIMARY" || status == "ACTIVE" {
			unfinished++
		}
	}
	if unfinished < maxDeployments {
		return ""
	}
	return fmt.Sprintf("the service has %d deployments that have not ended, and ECS refuses another: %s", unfinished, makeRoom)
}
