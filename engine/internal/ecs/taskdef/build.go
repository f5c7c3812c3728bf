package taskdef

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/internal/ecsdoc"
	"github.com/slipway/slipway/internal/spec"
)

// Build returns the definition that a step asks for. base is the one that runs now: it may be nil
// only if want has a Request. A request without tags keeps those of its base.
func Build(want spec.Definition, base *Definition, stepName, account string) (*Definition, error) {
	request, err := start(want, base)
	if err != nil {
		return nil, err
	}
	family := cmp.Or(want.Family, aws.ToString(request.Family))
	if family == "" && base != nil {
		family = base.Family()
	}
	request.Family = aws.String(cmp.Or(family, stepName))
	request.Tags = ecsdoc.OwnTags(request.Tags)
	if request.Tags == nil && base != nil && base.Family() == *request.Family {
		request.Tags = base.Request.Tags
	}
	request.ContainerDefinitions = slices.Clone(request.ContainerDefinitions)
	if err := override(request.ContainerDefinitions, want, stepName); err != nil {
		return nil, err
	}
	return New(request, account)
}

func start(want spec.Definition, base *Definition) (*ecs.RegisterTaskDefinitionInput, error) {
	if want.Request != nil {
		return ecsdoc.Decode[ecs.RegisterTaskDefinitionInput](want.Request)
	}
	if base == nil {
		return nil, errors.New("there is no revision to start from: give a whole task definition under task_definition")
	}
	request := *base.Request
	if want.Containers != nil {
		containers, err := ecsdoc.Decode[[]types.ContainerDefinition](want.Containers)
		if err != nil {
			return nil, err
		}
		request.ContainerDefinitions = *containers
	}
	return &request, nil
}

// override sets the manifest's images and environment, without touching what containers share.
func override(containers []types.ContainerDefinition, want spec.Definition, stepName string) error {
	var faults []error
	var byManifest, byFlag []*types.ContainerDefinition
	for _, image := range want.Images {
		container, err := containerFor(containers, image, stepName)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		container.Image = &image.Image
		if image.FromFlag {
			byFlag = append(byFlag, container)
		} else {
			byManifest = append(byManifest, container)
		}
	}
	var target *types.ContainerDefinition
	if len(want.Environment) > 0 && faults == nil {
		// An --image for a sidecar must not draw the environment to it.
		target = cmp.Or(sole(byManifest), obvious(containers, stepName), sole(slices.Concat(byManifest, byFlag)))
		if target == nil {
			faults = append(faults, fmt.Errorf("environment could be meant for any of the containers %s: name one under image, or set it in the task definition",
				strings.Join(containerNames(containers), ", ")))
		}
	}
	for i := range containers {
		variables := containers[i].Environment
		if &containers[i] == target {
			variables = slices.Concat(variables, Variables(want.Environment))
		}
		containers[i].Environment = lastOfEach(variables)
	}
	return errors.Join(faults...)
}

// sole returns the container that all of these are, or nil.
func sole(containers []*types.ContainerDefinition) *types.ContainerDefinition {
	if containers = slices.Compact(slices.Clone(containers)); len(containers) == 1 {
		return containers[0]
	}
	return nil
}

// Variables turns a map into the API's list, sorted by name.
func Variables(environment map[string]string) []types.KeyValuePair {
	var variables []types.KeyValuePair
	for _, name := range slices.Sorted(maps.Keys(environment)) {
		variables = append(variables, types.KeyValuePair{Name: &name, Value: aws.String(environment[name])})
	}
	return variables
}

// lastOfEach settles which value of a repeated name counts, because ECS does not keep the order.
func lastOfEach(variables []types.KeyValuePair) []types.KeyValuePair {
	var unique []types.KeyValuePair
	places := make(map[string]int, len(variables))
	for _, variable := range variables {
		if place, seen := places[aws.ToString(variable.Name)]; seen {
			unique[place] = variable
			continue
		}
		places[aws.ToString(variable.Name)] = len(unique)
		unique = append(unique, variable)
	}
	return unique
}

func containerFor(containers []types.ContainerDefinition, image spec.Image, stepName string) (*types.ContainerDefinition, error) {
	names := strings.Join(containerNames(containers), ", ")
	if image.Container != "" {
		if container := containerNamed(containers, image.Container); container != nil {
			return container, nil
		}
		return nil, fmt.Errorf("image %s is for container %s, but the task definition has only %s", image.Image, image.Container, names)
	}
	var sameRepository []*types.ContainerDefinition
	for i := range containers {
		if ParseImage(aws.ToString(containers[i].Image)).Repository == ParseImage(image.Image).Repository {
			sameRepository = append(sameRepository, &containers[i])
		}
	}
	if len(sameRepository) == 1 {
		return sameRepository[0], nil
	}
	if container := obvious(containers, stepName); container != nil && (sameRepository == nil || slices.Contains(sameRepository, container)) {
		return container, nil
	}
	problem := "is ambiguous: it could be meant for more than one of"
	if sameRepository == nil {
		problem = "matches the repository of none of"
	}
	return nil, fmt.Errorf("image %s %s the containers %s: name the container, as in --image %s/CONTAINER=IMAGE or image: {CONTAINER: IMAGE}",
		image.Image, problem, names, stepName)
}

// obvious returns the only container, else the one named like the step, else nil.
func obvious(containers []types.ContainerDefinition, stepName string) *types.ContainerDefinition {
	if len(containers) == 1 {
		return &containers[0]
	}
	return containerNamed(containers, stepName)
}

// MainContainer returns the container that a one-off task runs its command in: the one named, else
// the only one, the one named like any of likely, or the only essential one.
func (d *Definition) MainContainer(named string, likely ...string) (string, error) {
	containers := d.Request.ContainerDefinitions
	names := strings.Join(d.ContainerNames(), ", ")
	if named != "" {
		if d.Container(named) == nil {
			return "", fmt.Errorf("there is no container %s in family %s, only %s", named, d.Family(), names)
		}
		return named, nil
	}
	for _, name := range likely {
		if container := obvious(containers, name); container != nil {
			return aws.ToString(container.Name), nil
		}
	}
	essential := slices.DeleteFunc(slices.Clone(containers), func(c types.ContainerDefinition) bool { return !Essential(&c) })
	if len(essential) == 1 {
		return aws.ToString(essential[0].Name), nil
	}
	return "", fmt.Errorf("the task could be meant for any of the containers %s: name one under container", names)
}
