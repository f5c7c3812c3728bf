package engine

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/stamp"
	"github.com/slipway/slipway/internal/stepkind"
)

// IfBusy is what a step does that would start a deployment while another rollout is under way.
type IfBusy string

// The choices. The default is BusyReplace.
const (
	BusyReplace IfBusy = "replace" // deploy over it, after a warning in the plan
	BusyWait    IfBusy = "wait"    // let it end first
	BusyRefuse  IfBusy = "refuse"  // refuse the run, or skip the step if it began after the plan
)

var busyPolicies = map[IfBusy]step.IfBusy{"": step.BusyReplace, BusyReplace: step.BusyReplace, BusyWait: step.BusyWait, BusyRefuse: step.BusyRefuse}

// checkLocking checks the options for locks and for other rollouts.
func (q *Request) checkLocking() error {
	if _, known := busyPolicies[q.IfBusy]; !known {
		return fmt.Errorf("a run can replace, wait for or refuse another rollout, not %q", q.IfBusy)
	}
	switch {
	case q.Verb != event.VerbLock:
	case stamp.Value(q.Message) == "":
		return errors.New(`a lock needs a reason, in letters or digits: add -m "WHY"`)
	case q.LockFor != 0 && q.LockFor < time.Second:
		return errors.New("a lock lasts a second or more: give --for a length such as 2h, or leave it out for a lock with no end")
	}
	return nil
}

// actsOnClusters reports whether the run's steps include whole clusters, which no file lists.
func (q *Request) actsOnClusters() bool {
	named := len(q.Steps) == 0 || slices.ContainsFunc(q.Steps, namesCluster)
	return stepkind.OfVerb(q.Verb).Locks && named
}

func namesCluster(name string) bool { return strings.HasPrefix(name, spec.ClusterPrefix) }

// withClusters returns a manifest that has a step for each cluster of m's services. The services'
// own steps stay only if the request may name them.
func (q *Request) withClusters(m *spec.Manifest) *spec.Manifest {
	var places []spec.AWS
	if m.Discover != nil {
		places = append(places, *m.Discover)
	}
	for _, s := range m.Steps {
		if s.Kind == spec.KindService && !slices.Contains(places, s.AWS) {
			places = append(places, s.AWS)
		}
	}
	grown := *m
	if grown.Steps = slices.Clone(m.Steps); !slices.ContainsFunc(q.Steps, func(name string) bool { return !namesCluster(name) }) {
		grown.Discover, grown.Steps = nil, nil
	}
	seen := map[string]int{}
	for _, where := range places {
		name := path.Base(where.Cluster)
		key := name
		// Clusters in two regions or accounts can share a name, and no name has a dot.
		if seen[name]++; seen[name] > 1 {
			key = fmt.Sprintf("%s.%d", name, seen[name])
		}
		grown.Steps = append(grown.Steps, &spec.Step{Kind: spec.KindCluster, Key: key, Name: name, AWS: where})
	}
	return &grown
}
