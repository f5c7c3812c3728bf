package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud/awsprose"
)

// A Tally groups the failures of one deployment. Its size does not grow with their number.
type Tally struct {
	groups []group
	// Total counts all failures, and Latest is when the last happened.
	Total  int
	Latest time.Time
}

type group struct {
	Failure
	count int
}

// Add counts a failure, and reports whether its kind is now the most frequent. In a tie the earlier
// kind stays first, so that the display does not alternate between two.
func (t *Tally) Add(f Failure) bool {
	if t.Total++; f.At.After(t.Latest) {
		t.Latest = f.At
	}
	count := 1
	if i := slices.IndexFunc(t.groups, func(g group) bool { return g.What == f.What }); i >= 0 {
		count += t.groups[i].count
		t.groups = slices.Delete(t.groups, i, i+1)
	}
	place := slices.IndexFunc(t.groups, func(g group) bool { return g.count < count })
	if place < 0 {
		place = len(t.groups)
	}
	t.groups = slices.Insert(t.groups, place, group{f, count})
	return place == 0
}

// Leading returns the most frequent failure, and how many tasks met it.
func (t *Tally) Leading() (Failure, int) {
	if len(t.groups) == 0 {
		return Failure{}, 0
	}
	return t.groups[0].Failure, t.groups[0].count
}

// Summary describes a failure that count of total tasks had. evidence is the Failure's Evidence, with
// secrets masked.
func Summary(what, evidence string, count, total int) string {
	summary := fmt.Sprintf("%s in %d of %d tasks", what, count, total)
	if total == 1 {
		summary = what + " in 1 of 1 task"
	}
	if evidence != "" {
		summary += ": " + strings.TrimSuffix(evidence, ".")
	}
	return summary + "."
}

// A Stall is a service event that tells why a rollout is not moving, though no task has failed.
type Stall struct{ What, Advice string }

var stalls = []struct {
	phrase awsprose.Phrase
	Stall
}{
	{awsprose.CannotPlace, Stall{"ECS cannot place a task", "Check the cluster's free CPU, memory and ports, placement constraints, and the account's quotas."}},
	{awsprose.CannotLaunch, Stall{"ECS cannot launch a task", "Check that the task role and the execution role exist, and trust ecs-tasks.amazonaws.com."}},
	{awsprose.NoRoomToRoll, Stall{"The deployment percentages leave no room to start or stop a task", "Raise maximum_percent or lower minimum_healthy_percent."}},
	{awsprose.TargetUnhealthy, Stall{"The load balancer's health check is failing", "Check the target group's path and port, the security group, and healthCheckGracePeriodSeconds."}},
	{awsprose.ScaleInProtected, Stall{"Old tasks are protected from scale-in", "Wait for their protection to end, or remove it."}},
	{awsprose.CannotKeepTasks, Stall{"ECS cannot keep tasks running", "Look at the service's stopped tasks."}},
}

// Message classifies a service event. It returns the stall that the event reports, if any. moving is
// set if the event shows that the rollout is making progress again.
func Message(message string) (stall *Stall, moving bool) {
	for i := range stalls {
		if stalls[i].phrase.In(message) {
			return &stalls[i].Stall, false
		}
	}
	return nil, awsprose.MakingProgress.In(message)
}

// Mentioned returns a sentence about the change that most likely caused a failure: a variable named
// in the evidence or the logs, or else a field that can cause such a failure. The sentence never
// includes a masked value.
func Mentioned(changes []event.Change, f Failure, logs []string) string {
	words := strings.FieldsFunc(f.Evidence+" "+strings.Join(logs, " "), func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	for _, c := range changes {
		if name, _ := variable(c.Path); name != "" && slices.Contains(words, name) {
			return sentence(c)
		}
	}
	related := slices.DeleteFunc(slices.Clone(changes), func(c event.Change) bool {
		return c.Masked || !slices.ContainsFunc(f.Fields, func(field string) bool { return strings.Contains(c.Path, field) })
	})
	if len(related) == 0 {
		return ""
	}
	named := slices.IndexFunc(related, func(c event.Change) bool { return c.To != nil && strings.Contains(f.Evidence, *c.To) })
	return sentence(related[max(named, 0)])
}

// variable returns the name of the variable that a path is about, and the list that holds it.
func variable(path string) (name, list string) {
	for _, list := range []string{"environment", "secrets"} {
		if _, rest, ok := strings.Cut(path, "]."+list+"["); ok {
			return strings.TrimSuffix(rest, "]"), list
		}
	}
	return "", ""
}

func sentence(c event.Change) string {
	name, list := variable(c.Path)
	switch {
	case name != "" && c.To == nil:
		return fmt.Sprintf("This revision removes %s from the %s.", name, list)
	case name != "" && c.From == nil:
		return fmt.Sprintf("This revision adds %s to the %s.", name, list)
	case name != "":
		return fmt.Sprintf("This revision changes %s in the %s.", name, list)
	case c.To == nil:
		return fmt.Sprintf("This deployment removes %s, which was %s.", c.Path, *c.From)
	case c.From == nil:
		return fmt.Sprintf("This deployment sets %s to %s.", c.Path, *c.To)
	}
	return fmt.Sprintf("This deployment changes %s from %s to %s.", c.Path, *c.From, *c.To)
}

// Sentences joins the parts that are not empty, each with a full stop.
func Sentences(parts ...string) string {
	var whole []string
	for _, part := range parts {
		if part != "" {
			whole = append(whole, strings.TrimSuffix(part, ".")+".")
		}
	}
	return strings.Join(whole, " ")
}
