package taskdef

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/maincontainer"
	"github.com/slipway/slipway/internal/spec"
)

// Candidates returns the containers of which one is the main one.
func (d *Definition) Candidates() maincontainer.Candidates {
	return maincontainer.Among(d.Request.Family, d.Request.ContainerDefinitions)
}

// ShownContainer returns the container whose image stands for the definition in a step's reports.
func (d *Definition) ShownContainer(s *spec.Step) string {
	name, _ := d.Candidates().Pick(s.Name, s.Key)
	return name
}

// ChosenContainer is TaskContainer for a command on a service, where a flag names the container.
func (d *Definition) ChosenContainer(named string, service *spec.Step) (string, error) {
	container, err := d.TaskContainer(named, service.Name, service.Key)
	switch {
	case err == nil:
		return container, nil
	case named != "":
		return "", fmt.Errorf("%w: give one of those to --container", err)
	default:
		return "", fmt.Errorf("family %s has the containers %s: name one with --container", d.Family(), strings.Join(d.ContainerNames(), ", "))
	}
}

// TaskContainer returns the container that a one-off task runs its command in: the one named, else
// the main one if that is no guess.
func (d *Definition) TaskContainer(named string, stepNames ...string) (string, error) {
	names := strings.Join(d.ContainerNames(), ", ")
	if named != "" {
		if d.Container(named) == nil {
			return "", fmt.Errorf("there is no container %s in family %s, only %s", named, d.Family(), names)
		}
		return named, nil
	}
	if name, sure := d.Candidates().Pick(stepNames...); sure {
		return name, nil
	}
	return "", fmt.Errorf("the task could be meant for any of the containers %s: name one under container", names)
}
