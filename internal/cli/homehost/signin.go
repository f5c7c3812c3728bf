package homehost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/text"
)

// errNeedsCode is the answer to a request for an MFA code while the console has the terminal.
var errNeedsCode = errors.New("it needs an MFA code: press : and choose this place again")

// SignIn implements host.Host. A code that is accepted holds for every run, until its session expires.
func (h *Host) SignIn(ctx context.Context, at host.Place) host.Program {
	takesCodes := func(profile string) bool { return awsaccess.NeedsMFA(ctx, h.real.reach, spec.AWS{Profile: profile}) }
	if at.Demo || h.opts.OnlyDemo || !slices.ContainsFunc(awsaccess.Profiles(), takesCodes) {
		return nil
	}
	wanted := false
	_ = h.signIn(ctx, at, func(string) (string, error) { // any other fault is the watch's to explain
		wanted = true
		return "", errNeedsCode
	})
	if !wanted {
		return nil
	}
	return h.newProgram(func(t terminal) error {
		err := h.signIn(h.life, at, func(profile string) (string, error) {
			code, err := t.ask(h.life, fmt.Sprintf("MFA code for profile %s: ", text.Clean(profile)))
			if err != nil {
				return "", fmt.Errorf("no MFA code was given: %w", err)
			}
			return strings.TrimSpace(code), nil
		})
		if err != nil {
			t.tell(err.Error())
			t.pause(h.life)
		}
		return err
	})
}

// signIn signs in to each profile of a place that takes a code, for which it calls ask.
func (h *Host) signIn(ctx context.Context, at host.Place, ask func(profile string) (string, error)) error {
	reach := h.real.reach
	reach.MFA = ask
	c := newClouds(reach, h.real.source, "")
	places, err := c.profilesOf(ctx, at)
	if err != nil {
		return err
	}
	pool := c.newPool()
	defer pool.Close()
	for _, where := range places {
		if err := pool.Prompt(ctx, where); err != nil {
			return err
		}
	}
	return nil
}

// profilesOf returns where a place acts, once for each of its profiles.
func (c *clouds) profilesOf(ctx context.Context, at host.Place) (places []spec.AWS, err error) {
	if at.Cluster != "" || c.manifestFile() == "" {
		return []spec.AWS{c.account(ctx, at)}, nil
	}
	m, err := load(ctx, c.manifestSource(at))
	if err != nil {
		return nil, err
	}
	for _, s := range m.Steps {
		known := slices.ContainsFunc(places, func(p spec.AWS) bool { return p.Profile == s.AWS.Profile })
		if s.Kind.OnAWS() && !known {
			places = append(places, s.AWS)
		}
	}
	return places, nil
}
