// Package maincontainer says which container of a task definition the others serve. It is the one whose
// image stands for the revision, and the one that a command acts on unless it names another.
package maincontainer

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// Candidates holds all of a definition that the choice depends on.
type Candidates struct {
	family         string
	all, essential []string
}

// Among copies the names, since a string from the AWS SDK pins 4 KiB of its reply.
func Among(family *string, containers []types.ContainerDefinition) Candidates {
	c := Candidates{family: strings.Clone(aws.ToString(family))}
	for _, container := range containers {
		name := strings.Clone(aws.ToString(container.Name))
		c.all = append(c.all, name)
		if container.Essential == nil || *container.Essential {
			c.essential = append(c.essential, name)
		}
	}
	return c
}

// Pick returns the container that has one of a step's names, else the only one or the only essential
// one, else the one named like the family. Failing those it guesses the first essential one, which is
// good enough to show but not to act on.
func (c Candidates) Pick(stepNames ...string) (name string, sure bool) {
	likely := slices.Clone(stepNames)
	for _, names := range [][]string{c.all, c.essential} {
		if len(names) == 1 {
			likely = append(likely, names[0])
		}
	}
	for _, name := range append(likely, c.family) {
		if slices.Contains(c.all, name) {
			return name, true
		}
	}
	if len(c.essential) == 0 {
		return "", false
	}
	return c.essential[0], false
}
