package ecs

import (
	"context"
	"errors"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/spec"
)

// KnownImages returns the images of a step's revision if any step has read or registered it. It does no I/O.
func (c *Cloud) KnownImages(s *spec.Step, revision string) (images event.RevisionImages, known bool) {
	if store := c.shared.Revisions(s.AWS); store != nil {
		images, known = store.KnownImages(revision)
	}
	if _, namesake := images.Images[s.Name]; namesake {
		images.Main = s.Name
	}
	return images, known
}

// ReadImages makes a revision known to KnownImages. It does not sign in.
func (c *Cloud) ReadImages(ctx context.Context, r cloud.Reader, s *spec.Step, revision string) error {
	store := c.shared.Revisions(s.AWS)
	if store == nil {
		return errors.New("the step has not signed in")
	}
	// A watch that stays open reads most revisions for its rows, those in view first.
	if err := c.watcher.AwaitFirstLook(ctx, s.ID()); err != nil {
		return err
	}
	if _, known := store.KnownImages(revision); known {
		return nil
	}
	return store.ReadImages(ctx, r, revision)
}
