package taskdef

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// Pinned returns the definition with the images of some containers as repository:tag@digest. digests
// is by container. An image that has a digest keeps it.
func (d *Definition) Pinned(digests map[string]string) (*Definition, error) {
	if len(digests) == 0 {
		return d, nil
	}
	request := *d.Request
	request.ContainerDefinitions = slices.Clone(request.ContainerDefinitions)
	for i, container := range request.ContainerDefinitions {
		image, digest := ParseImage(aws.ToString(container.Image)), digests[aws.ToString(container.Name)]
		if digest != "" && image.Digest == "" {
			request.ContainerDefinitions[i].Image = aws.String(image.Repository + ":" + image.Tag + "@" + digest)
		}
	}
	return New(&request, d.account)
}
