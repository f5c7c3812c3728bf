package logs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/scope"
	"github.com/slipway/slipway/engine/internal/interleave"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/pace"
)

const (
	// period is the pause between the rounds of a follow. A line is held back until it is that old,
	// so that those of other tasks which arrive a little later can go before it.
	period           = 2 * time.Second
	roundsPerListing = 3
	// stoppedAtFirst is how many stopped tasks are shown when the job does not say where to start.
	stoppedAtFirst = 5
)

// Plan returns the action of the logs verb, for a service.
func Plan(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) (step.Action, error) {
	if err := s.RequireService(ctx, r, live); err != nil {
		return nil, err
	}
	if err := checkContainer(ctx, r, s, live); err != nil {
		return nil, err
	}
	turns := s.Job.Lines.Join()
	return func(_ context.Context, env step.Env) (step.Result, error) {
		defer turns.Leave()
		p := printer{reader: reader{scope: s, env: env}, turns: turns}
		return p.run(env.Abortable())
	}, nil
}

// checkContainer refuses a container that no revision of the service has.
func checkContainer(ctx context.Context, r step.Reader, s *scope.Scope, live *types.Service) error {
	if s.Job.Container == "" {
		return nil
	}
	var arns []*string
	for _, d := range live.Deployments {
		arns = append(arns, d.TaskDefinition)
	}
	for _, set := range live.TaskSets {
		arns = append(arns, set.TaskDefinition)
	}
	var names []string
	for _, arn := range arns {
		revision, err := s.Revision(ctx, r, arn)
		if err != nil {
			return err
		}
		names = append(names, revision.ContainerNames()...)
	}
	if slices.Sort(names); len(names) == 0 || slices.Contains(names, s.Job.Container) {
		return nil
	}
	return fmt.Errorf("service %s has no container %q: give --container one of %s", s.Spec.Name, s.Job.Container, strings.Join(slices.Compact(names), ", "))
}

// A printer prints the logs of a service's tasks, merged by time with those of the run's other services.
type printer struct {
	reader
	turns *interleave.Member
	// held are the lines that wait for the next round.
	held    []event.LogLine
	printed int
	// told are the reasons for missing lines that have been noted.
	told []string
}

func (p *printer) run(ctx context.Context) (step.Result, error) {
	if since := p.scope.Job.Since; since > 0 {
		p.since = p.scope.Session.Now().Add(-since)
	}
	for round := 0; ; round++ {
		var err error
		if until := p.beginRound(); round == 0 {
			err = p.first(ctx, until)
		} else {
			err = p.further(ctx, until, round%roundsPerListing == 0)
		}
		if err == nil {
			err = p.tellMissing(round == 0)
		}
		if err != nil {
			return step.Result{}, err
		}
		if !p.scope.Job.Follow {
			return step.Result{Verdict: event.Succeeded, Detail: fmt.Sprintf("%d lines", p.printed)}, nil
		}
		p.turns.EndRound()
		if err := pace.Sleep(ctx, period); err != nil {
			return step.Result{}, err
		}
	}
}

// beginRound returns the time of the latest line that the round may print.
func (p *printer) beginRound() time.Time {
	const never = 100 * 365 * 24 * time.Hour
	began := p.scope.Session.Now().Add(-p.turns.BeginRound())
	if !p.scope.Job.Follow {
		return began.Add(never)
	}
	return began.Add(-period)
}

// first prints what is there already.
func (p *printer) first(ctx context.Context, until time.Time) error {
	tail, mostStopped := p.scope.Job.Tail, math.MaxInt
	if tail == 0 && p.since.IsZero() {
		mostStopped = stoppedAtFirst
	}
	err := p.discover(ctx, mostStopped)
	var lines []event.LogLine
	switch {
	case err != nil:
	case tail > 0:
		lines, err = p.last(ctx, tail)
		p.turns.Count(len(lines))
	case p.since.IsZero():
		p.adviseTail()
		lines, err = p.lastOfEach(ctx)
	default:
		return p.further(ctx, until, false)
	}
	if err != nil {
		return err
	}
	lines, p.held = splitAfter(lines, until)
	return p.print(ctx, lines)
}

func (p *printer) adviseTail() {
	const slowFrom = 50
	if count := len(p.open()); count >= slowFrom {
		p.env.Emit(&event.Note{Text: fmt.Sprintf("Reading the last %d lines of each of %d logs takes a while: --tail N and --since are quicker.", tailLines, count)})
	}
}

// further prints what is new.
func (p *printer) further(ctx context.Context, until time.Time, list bool) (err error) {
	if list {
		if err := p.discover(ctx, math.MaxInt); err != nil {
			return err
		}
	}
	p.held, err = p.onward(ctx, p.held, until, func(lines []event.LogLine) error { return p.print(ctx, lines) })
	return err
}

func (p *printer) print(ctx context.Context, lines []event.LogLine) error {
	for _, line := range lines {
		wanted, err := p.turns.Turn(ctx, line.At)
		if err != nil {
			return err
		}
		if wanted {
			p.env.Emit(&event.Log{LogLine: line})
			p.printed++
		}
	}
	return nil
}

// tellMissing notes the new reasons for missing lines. If at first no log can be read, they are an error.
func (p *printer) tellMissing(first bool) error {
	missing := p.missing()
	if first && len(p.open()) == 0 && len(missing) > 0 {
		return errors.New(strings.Join(missing, ". "))
	}
	for _, reason := range missing {
		if !slices.Contains(p.told, reason) {
			p.told = append(p.told, reason)
			p.env.Emit(&event.Note{Text: reason + "."})
		}
	}
	return nil
}
