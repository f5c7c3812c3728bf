package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/journal"
	"github.com/slipway/slipway/internal/text"
)

// A request's input is the command of a run, or the change of an env. It may be secret, so a journal
// holds a part of it and a digest, by which a resume knows the rest when it is given again.

// checkInput leaves a resume alone, whose input was checked when the run began.
func (q *Request) checkInput() error {
	switch {
	case q.Resume != "":
		return nil
	case q.Verb == event.VerbEnv:
		return q.Env.check()
	case q.Verb != event.VerbRun:
		return nil
	case len(q.Command) == 0 || strings.TrimSpace(q.Command[0]) == "":
		return errors.New("the command is empty: write it after --, as in `slipway run STEP -- bin/migrate --status`")
	}
	return nil
}

func (r *Run) journaledInput() journal.Input {
	q := r.req
	if q.Verb != event.VerbRun && q.Verb != event.VerbEnv {
		return journal.Input{}
	}
	input := journal.Input{
		Container: q.Container, Set: slices.Sorted(maps.Keys(q.Env.Set)), Unset: q.Env.Unset, Secrets: q.Env.Secrets,
		Digest: r.inputDigest(q.Command, q.Env.Set),
	}
	if !r.commandHoldsSecret() {
		input.Command = q.Command
	}
	return input
}

// commandHoldsSecret reports whether a plan hides any of the command.
func (r *Run) commandHoldsSecret() bool {
	list, _ := json.Marshal(r.req.Command) // strings always encode
	return slices.ContainsFunc([]string{string(list), strings.Join(r.req.Command, " ")}, func(command string) bool {
		shown, _ := text.HideChanges([]event.Change{{To: &command}}, r.secrets())
		return *shown[0].To != command
	})
}

func (r *Run) inputDigest(command []string, values map[string]string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", r.id, command, values)) // fmt sorts the keys.
	return hex.EncodeToString(sum[:16])
}

// adoptInput is the reverse of journaledInput. It refuses input that is not the run's own.
func (r *Run) adoptInput(h journal.Header) error {
	q, kept := &r.req, h.Input
	q.Container, q.Env.Unset, q.Env.Secrets = kept.Container, kept.Unset, kept.Secrets
	given := len(q.Command)+len(q.Env.Set) > 0
	if !given {
		q.Command = kept.Command
	}
	again := strings.Join(slices.Concat([]string{"slipway", "resume", r.id}, placeholders(q.Verb, kept.Set)), " ")
	switch {
	case kept.Digest == "" && given:
		return fmt.Errorf("run %s is a %s, which takes no values and no command: write `slipway resume %[1]s`", r.id, q.Verb)
	case kept.Digest == "" || kept.Digest == r.inputDigest(q.Command, q.Env.Set):
		return nil
	case given:
		return fmt.Errorf("that differs from what run %s was given: give the same as before, as in `%s`, or start a new run", r.id, again)
	}
	r.withheld = &step.Withheld{
		Names: kept.Set, Again: again,
		Matches: func(values map[string]string) bool { return r.inputDigest(nil, values) == kept.Digest },
	}
	return nil
}

// inputAgain returns the words that end the resume command, if a step has yet to use what the journal lacks.
func (r *Run) inputAgain() []string {
	needed := slices.ContainsFunc(r.slots, func(s *slot) bool {
		user, ok := s.step.(step.InputUser)
		open := s.verdict == nil || s.verdict.Verdict == event.Unknown || s.verdict.Verdict == event.Skipped
		return ok && open && user.NeedsInput(s.memo)
	})
	switch {
	case !needed:
		return nil
	case r.withheld != nil:
		return placeholders(r.req.Verb, r.withheld.Names)
	case r.req.Verb == event.VerbRun && !r.commandHoldsSecret():
		return nil
	}
	return placeholders(r.req.Verb, slices.Sorted(maps.Keys(r.req.Env.Set)))
}

func placeholders(verb event.Verb, names []string) (words []string) {
	if verb == event.VerbRun {
		return []string{"--", "COMMAND"}
	}
	for _, name := range names {
		words = append(words, text.ShellWord(name+"=VALUE"))
	}
	return words
}
