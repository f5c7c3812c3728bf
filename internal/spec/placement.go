package spec

import (
	"slices"
	"strings"
)

// A Container is as much of a container as decides what a Definition sets in it.
type Container struct{ Name, Image string }

// What a Placement holds in place of a container's index.
const (
	// NoContainer means that nothing points to any of the containers.
	NoContainer = -1
	// SeveralContainers means that more than one is on the image's repository.
	SeveralContainers = -2
)

// A Placement says, by index, which containers a Definition's overrides are for.
type Placement struct {
	// Images has an entry for each of the Definition's.
	Images []int
	// Environment is where the Definition's goes, should it have one.
	Environment int
}

// Place chooses the containers, for a step with that name in the cloud.
//
// An image goes to the container that it names, else the only one on its repository, else the only
// one or the one named like the step, unless others are on the repository and that one is not.
// Each image counts for the next one's choice.
//
// The environment goes to the one container of the manifest's images, else the only one or the one
// named like the step, else the one container of all images: an --image for a sidecar must not
// draw the environment to it.
func (d Definition) Place(containers []Container, name string) Placement {
	containers = slices.Clone(containers)
	obvious := named(containers, name)
	if len(containers) == 1 {
		obvious = 0
	}
	var (
		p          Placement
		byManifest []int
	)
	for _, image := range d.Images {
		i := image.choose(containers, obvious)
		if p.Images = append(p.Images, i); i >= 0 {
			containers[i].Image = image.Image
		}
		if !image.FromFlag {
			byManifest = append(byManifest, i)
		}
	}
	for _, p.Environment = range []int{sole(byManifest), obvious, sole(p.Images)} {
		if p.Environment >= 0 {
			break
		}
	}
	return p
}

func (image Image) choose(containers []Container, obvious int) int {
	if image.Container != "" {
		return named(containers, image.Container)
	}
	var same []int
	wanted, _, _ := SplitImage(image.Image)
	for i, c := range containers {
		if repository, _, _ := SplitImage(c.Image); repository == wanted {
			same = append(same, i)
		}
	}
	switch {
	case len(same) == 1:
		return same[0]
	case len(same) == 0 || slices.Contains(same, obvious):
		return obvious
	}
	return SeveralContainers
}

func named(containers []Container, name string) int {
	return slices.IndexFunc(containers, func(c Container) bool { return c.Name == name })
}

// sole returns the index that all of these are, or NoContainer.
func sole(indexes []int) int {
	if len(indexes) == 0 || slices.Min(indexes) != slices.Max(indexes) {
		return NoContainer
	}
	return indexes[0]
}

// SplitImage takes an image reference apart. What it does not give is empty.
func SplitImage(reference string) (repository, tag, digest string) {
	repository, digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexByte(repository, '/') {
		repository, tag = repository[:colon], repository[colon+1:]
	}
	return repository, tag, digest
}
