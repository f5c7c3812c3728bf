package ecsfile

import (
	"slices"

	"github.com/slipway/slipway/config/internal/keys"
	"github.com/slipway/slipway/config/internal/shape"
	"github.com/slipway/slipway/config/internal/tree"
	"github.com/slipway/slipway/internal/spec"
)

// imageDefinition is an item of imagedefinitions.json.
var imageDefinition = &shape.Shape{Kind: shape.Struct, Members: []shape.Member{
	{Name: "name", Shape: keys.ECSName, NotBlank: true},
	{Name: "imageUri", Shape: keys.Image, NotBlank: true},
}}

func isImageDefinitions(n *tree.Node) bool {
	return slices.ContainsFunc(n.Elements(), func(item *tree.Node) bool { return item.Get("imageUri") != nil && item.Get("image") == nil })
}

func isImageFile(n *tree.Node) bool { return isImageDefinitions(n) || n.Get("imageUri") != nil }

// Images reads CodePipeline's imagedefinitions.json or imageDetail.json, which name images and leave
// the rest of the running revision as it is. ok is false if n is neither.
func (r Reader) Images(n *tree.Node) (images []spec.Image, ok bool) {
	if !isImageFile(n) {
		return nil, false
	}
	items := n.Items
	if n.Is(tree.Map) {
		items = []*tree.Node{n}
	}
	if n.Is(tree.Map) && n.Get("name") == nil { // imageDetail.json, whose other keys describe the image
		items[0] = (&tree.Node{Kind: tree.Map, At: n.At}).With("imageUri", n.Get("imageUri"))
	}
	named := map[string]bool{}
	for _, item := range items {
		before := r.Faults.Count()
		if r.Placeholders(item); r.Faults.Count() > before {
			continue
		}
		entry := shape.Checker{Faults: r.Faults}.Conform(item, imageDefinition, "an image definition")
		name, image := entry.Get("name").Str(), entry.Get("imageUri").Str()
		switch {
		case r.Faults.Count() > before:
		case image == "":
			r.Faults.Add(item.At, "this image definition has no imageUri; add one")
		case name == "" && n.Is(tree.List):
			r.Faults.Add(item.At, "this image definition has no name; add that of its container")
		case named[name]:
			r.Faults.Add(item.At, "the container %s has two images; remove one", entry.Get("name").Quote())
		default:
			named[name] = true
			images = append(images, spec.Image{Container: name, Image: image})
		}
	}
	return images, true
}
