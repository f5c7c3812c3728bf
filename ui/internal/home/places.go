package home

import (
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

func (h *Home) goToKey() keys.Binding {
	return keys.Binding{
		Key: keys.GoTo, Hint: "go to", Blocked: theme.When(h.host == nil, "This console shows one place only."),
		Run: keys.Local(func() { h.env.Console.Open(h.newPlacePrompt()) }),
	}
}

// A placePicker lists where the operator can go.
type placePicker struct {
	home  *Home
	from  host.Place
	offer screen.Offer
	asked bool
	// places are by the values of the choices.
	places map[string]host.Place
}

func (h *Home) newPlacePrompt() *screen.Prompt {
	p := &placePicker{home: h, from: h.visit.place, places: map[string]host.Place{}}
	p.offer = screen.Offer{Note: "Looking…", Typed: screen.Last}
	return screen.NewPrompt(h.env.Console, screen.Question{
		Title: "Go to", Example: "a name, or cluster NAME, region NAME or profile NAME", Verb: "go", Offer: p.load, Submit: p.submit,
	})
}

func (p *placePicker) load(inView bool, _ string) (screen.Offer, tea.Cmd) {
	if p.asked || !inView {
		return p.offer, nil
	}
	p.asked = true
	ctx := p.home.env.Console.Context()
	return p.offer, screen.Later(func() ([]host.Destination, error) { return p.home.host.Destinations(ctx, p.from) }, p.take)
}

func (p *placePicker) take(destinations []host.Destination, err error) tea.Cmd {
	p.offer = screen.Offer{Version: 1, Typed: screen.Last}
	if err != nil {
		p.offer.Note = text.Clean(err.Error())
	}
	_, elsewhere := p.home.log.runsOf(p.home.visit)
	for _, r := range elsewhere {
		if state := r.state(); state != "" {
			p.add(screen.Choice{Value: "run " + r.Board.Run, Detail: phrase.Facts(string(r.Board.Verb)+" "+r.about, state, r.Board.Name)}, r.place)
		}
	}
	for _, d := range destinations {
		p.add(screen.Choice{Value: d.Kind + " " + d.Name, Badge: theme.When(d.Place == p.from, "here")}, d.Place)
	}
	return nil
}

func (p *placePicker) add(choice screen.Choice, place host.Place) {
	p.places[choice.Value], p.offer.Choices = place, append(p.offer.Choices, choice)
}

func (p *placePicker) submit(prompt *screen.Prompt, value, _ string) (tea.Cmd, error) {
	place, listed := p.places[value]
	if !listed {
		var err error
		if place, err = p.typedPlace(value); err != nil {
			return nil, err
		}
	}
	p.home.env.Console.Close(prompt)
	p.home.goTo(place)
	return nil, nil
}

// typedPlace is for a place that could not be listed. Only a profile leads out of the demo.
func (p *placePicker) typedPlace(typed string) (host.Place, error) {
	from, words := p.from, strings.Fields(typed)
	if len(words) == 2 {
		switch name := words[1]; strings.ToLower(words[0]) {
		case "cluster":
			from.Cluster = name
			return from, nil
		case "region":
			from.Region = name
			return from, nil
		case "profile":
			if from.Demo {
				from = p.home.host.First()
			}
			from.Profile = name
			return from, nil
		}
	}
	return from, errors.New("no place is listed by that name; for one that is not, type cluster NAME, region NAME or profile NAME")
}
