package home

import (
	"cmp"
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/runview"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// An imagePicker offers the tags of a service's repository.
type imagePicker struct {
	console screen.Console
	step    runview.Step
	several bool
	loader  screen.Loader
	offer   screen.Offer
}

// askForImage lists the first service's tags, also where the one tag is for several.
func (l launcher) askForImage() tea.Cmd {
	picker := &imagePicker{console: l.env.Console, step: l.entries[0].watched, several: len(l.entries) > 1}
	q := screen.Question{Title: "Deploy " + l.names(), Example: "a tag, or a whole image", Offer: picker.load, Variants: l.containers, Varies: "container"}
	return l.ask(q, func(image, container string) (host.Change, error) {
		if picker.several && strings.ContainsAny(image, "/:@") {
			return host.Change{}, errors.New("type a tag: each of the marked services keeps its own repository")
		}
		return host.Change{Verb: event.VerbDeploy, Image: image, Container: container}, nil
	})
}

func (p *imagePicker) load(inView bool, container string) (screen.Offer, tea.Cmd) {
	if !inView {
		p.loader.Forget()
		return p.offer, nil
	}
	request := screen.Request{Of: p.step.Feed, Query: event.ImagesQuery{Step: p.step.Row.ID, Container: container}}
	cmd := p.loader.Load(p.console.Context(), request, 0, 0)
	if p.loader.Version != p.offer.Version {
		p.offer = p.toOffer()
	}
	return p.offer, cmd
}

func (p *imagePicker) toOffer() screen.Offer {
	offer := screen.Offer{Version: p.loader.Version, Typed: screen.First, Note: cmp.Or(p.loader.Problem, "Looking for tags…")}
	if p.loader.Answer == nil || p.loader.Answer.Repository == nil {
		return offer
	}
	repository, now := p.loader.Answer.Repository, p.step.Now()
	offer.Note = theme.Join(": ", repository.Name, repository.Limited, repository.Partial)
	when := "deployed "
	if repository.Limited == "" {
		when = "pushed "
	}
	if repository.Limited == "" && repository.Partial == "" {
		offer.Typed = screen.Last
	}
	for _, image := range repository.Images {
		choice := screen.Choice{Value: image.Tag, Badge: theme.When(image.Running, "running")}
		if !image.At.IsZero() {
			choice.Detail = when + phrase.Age(now.Sub(image.At)) + " ago"
		}
		offer.Choices = append(offer.Choices, choice)
	}
	return offer
}
