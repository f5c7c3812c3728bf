package homehost

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/spec"
)

// request returns what the command line would make of a change, and its --image flags.
func request(c host.Change) (req engine.Request, images []string, err error) {
	req = engine.Request{Verb: c.Verb, Steps: c.Steps}
	if len(c.Steps) == 0 {
		return req, nil, errors.New("no step is chosen")
	}
	switch c.Verb {
	case event.VerbDeploy:
		images, err = imageFlags(c)
	case event.VerbRollback:
		req.To = c.To
	case event.VerbScale:
		req.Min, req.Max, req.Counts = c.Min, c.Max, map[string]int32{}
		if c.Count != nil {
			for _, id := range c.Steps {
				req.Counts[id] = *c.Count
			}
		} else if c.Min == nil && c.Max == nil {
			err = errors.New("give a count, autoscaling bounds, or both")
		}
	case event.VerbEnv:
		req.Container, req.Env = c.Container, engine.EnvChange{Set: c.Set, Unset: c.Unset}
	case event.VerbLock:
		req.Message, req.LockFor = c.Reason, c.For
	case event.VerbStop:
		req.Task = c.Task
	case event.VerbRestart, event.VerbAbort, event.VerbUnlock:
	default:
		err = fmt.Errorf("the home screen cannot start a %s", c.Verb)
	}
	return req, images, err
}

func imageFlags(c host.Change) ([]string, error) {
	typed := strings.TrimSpace(c.Image)
	image := typed
	if !strings.ContainsAny(image, "/:@") {
		image = ":" + image
	}
	if !spec.IsImageOrTag(image) {
		return nil, fmt.Errorf("%q is neither a tag nor an image: type a tag such as v42, or an image such as registry.example/app:v42", typed)
	}
	flags := make([]string, len(c.Steps))
	for i, id := range c.Steps {
		if path.Dir(id) != string(spec.KindService) {
			return nil, fmt.Errorf("%s is no service, so it takes no image", id)
		}
		flags[i] = path.Join(id, c.Container) + "=" + image
	}
	return flags, nil
}
