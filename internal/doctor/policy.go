package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/permission"
)

// A Policy is what the steps need of IAM, in all of their accounts together.
type Policy struct {
	// Document is the policy as JSON.
	Document string
	// Notes say where it is wider or narrower than it should be. They are safe to print.
	Notes []string
	// Incomplete is set if a look-up could not be made, so that the steps are unknown.
	Incomplete bool
}

// NeededPolicy returns the IAM policy for the steps. It reads ECS to learn their roles, and does
// without where it cannot. Its error is a fault in the input, or ctx's.
func NeededPolicy(ctx context.Context, opts Options) (Policy, error) {
	e, err := examine(ctx, opts)
	if err != nil {
		return Policy{}, err
	}
	defer e.close()
	p, all := Policy{Incomplete: e.unloaded != nil}, permission.Needs{}
	note := func(text string) {
		if text = e.safe(text); !slices.Contains(p.Notes, text) {
			p.Notes = append(p.Notes, text)
		}
	}
	identities := map[[2]string]bool{}
	for _, t := range e.targets {
		identities[[2]string{t.where.Profile, t.where.RoleARN}] = true
		needs, anyRole := t.needs()
		for feature, resources := range needs {
			for i, resource := range resources {
				if resources[i] = strings.ReplaceAll(e.mask.Hide(resource), event.Mask, "*"); resources[i] != resource {
					note("a resource's name holds a secret value, so * stands in its place; narrow it by hand")
				}
			}
			all.Add(feature, resources...)
		}
		if err := t.whyUnread(); err != nil {
			note("what runs now could not be read, so the roles that it has may be missing: " + err.Error())
		}
		if anyRole {
			note("the task roles are not all known, so iam:PassRole is for " + t.roleARN("*") + "; narrow it by hand, or run this on a manifest with credentials that can read its services")
		}
	}
	if len(identities) > 1 {
		note("the steps act as several identities, and this policy covers them all; name the steps of one to get only its share")
	}
	if len(e.targets) == 0 {
		note("no step acts on AWS, so no IAM policy is needed")
	}
	if p.Incomplete {
		note("the files could not be loaded, so this policy is incomplete; grant its look-ups and run this again: " + oneLine(e.unloaded))
	}
	p.Document = all.Policy()
	return p, ctx.Err()
}

// whyUnread returns what kept the survey from reading the steps' services and definitions, if anything.
func (t *target) whyUnread() error {
	return cmp.Or(t.signInErr, t.outcomes["ecs:ListServices"], t.outcomes["ecs:DescribeServices"], t.outcomes["ecs:DescribeTaskDefinition"])
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }
