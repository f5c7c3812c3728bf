package simulation

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func (w *world) saw(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = append(w.seen, what)
}

// judge holds an event against the sandbox's record, at the moment when it is sent.
func (p *process) judge(e event.Event) {
	p.mu.Lock()
	var s step
	if known := p.byID[e.Head().Step]; known != nil {
		s = *known
	}
	p.mu.Unlock()
	switch e := e.(type) {
	case *event.Planned:
		p.planned[e.Step] = *e
	case *event.StepStarted:
		if p.planned[e.Step].Try == e.Try && !p.resumed {
			p.judgeStart(&s)
		}
		delete(p.verdicts, e.Step)
	case *event.StepFinished:
		p.verdicts[e.Step] = e.Verdict
		p.saw(s.kind + " " + string(e.Verdict))
		if e.Verdict.OK() != (e.Cause == "") {
			p.t.Errorf("%s is %s with the cause %q", e.Step, e.Verdict, e.Cause)
		}
		if !p.repeats(e) && !p.isTrue(&s, e) {
			p.t.Errorf("untrue: %s try %d is %s, serving %q (%s)", e.Step, e.Try, e.Verdict, e.Serving, e.Cause)
		}
	case *event.RunFinished:
		p.judgeExit(e)
	}
}

// repeats reports whether a resumed run is repeating a verdict, which was judged when first given.
func (p *process) repeats(e *event.StepFinished) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := *e
	key.Time = time.Time{}
	line, _ := event.Marshal(&key)
	repeated := p.resumed && p.given[string(line)]
	p.given[string(line)] = true
	return repeated
}

func (p *process) judgeStart(s *step) {
	for _, other := range p.steps {
		if (slices.Contains(s.needs, other.id()) || other.wave < s.wave) && !p.verdicts[other.id()].OK() {
			p.t.Errorf("%s started while %s was %q", s.id(), other.id(), p.verdicts[other.id()])
		}
	}
}

func (p *process) judgeExit(e *event.RunFinished) {
	switch want := event.ExitCode(slices.Collect(maps.Values(p.verdicts))...); {
	case e.ExitCode == event.ExitRefused:
		p.saw("refused run")
		if !p.blinded && !strings.Contains(strings.Join(e.Problems, ""), "gave up after") {
			p.t.Errorf("refused: %q", e.Problems)
		}
	case len(p.verdicts) != len(p.steps) || e.ExitCode != want:
		p.t.Errorf("exit code %d for %v", e.ExitCode, p.verdicts)
	}
}

func (p *process) isTrue(s *step, e *event.StepFinished) bool {
	switch {
	case e.Verdict == event.Aborted && !s.abortAsked:
		return false
	case s.kind == "service":
		return p.trueOfService(s, e)
	case e.Verdict == event.Unknown:
		return p.blinded || strings.Contains(e.Cause, "an earlier try") || strings.Contains(e.Cause, "timed out")
	case s.kind == "task":
		ran := p.oneOffs(s)
		passed := slices.ContainsFunc(ran, func(t awssim.OneOff) bool { return t.ExitCode != nil && *t.ExitCode == 0 })
		switch e.Verdict {
		case event.Succeeded:
			return passed
		case event.Unchanged: // The service has been on the new revision.
			return passed || len(p.ours(p.byID["service/"+strings.TrimPrefix(s.name, "migrate-")])) > 0
		case event.Failed:
			return !passed && (len(ran) > 0 || p.refused || p.blinded)
		}
		return true
	case e.Verdict == event.Failed:
		// A plan can see a write in flight that then comes to nothing. What it did not show is not written.
		unshown := p.planned[e.Step].Action == event.ActionNone && !p.isAsAsked(s)
		return p.refused || p.blinded || unshown
	case !e.Verdict.OK():
		return e.Verdict == event.Skipped || e.Verdict == event.Aborted
	}
	return p.isAsAsked(s)
}

// isAsAsked reports whether the cloud holds what the manifest says of a definition or an Azure step.
func (w *world) isAsAsked(s *step) bool {
	switch s.kind {
	case "definition":
		return slices.ContainsFunc(w.AWS.Revisions(s.family), func(r awssim.Revision) bool { return r.Containers[0].Image == s.image })
	case "nsg":
		rules := w.Azure.Rules(s.resource)
		for name, priority := range s.rules {
			if !slices.ContainsFunc(rules, func(r armsim.Rule) bool { return r.Name == name && r.Priority == priority }) {
				return false
			}
		}
		return true
	}
	return strings.EqualFold(w.Azure.Get(s.resource).Text("properties.networkSecurityGroup.id"), s.group)
}

func (w *world) imageOf(revision string) string {
	if revision == "" {
		return ""
	}
	return w.AWS.Revision(revision).Containers[0].Image
}

// ours returns the rollouts of the manifest's image that slipway started. Going back to an older
// revision is none, even if that has the same image.
func (w *world) ours(s *step) (ours []awssim.Deployment) {
	var newest time.Time
	for _, d := range w.AWS.Service("prod", s.name).StartedBy(awssim.ByClient) {
		if registered := w.AWS.Revision(d.Revision).Registered; w.imageOf(d.Revision) == s.image && !registered.Before(newest) {
			ours, newest = append(ours, d), registered
		}
	}
	return ours
}

func (w *world) oneOffs(s *step) []awssim.OneOff {
	return slices.DeleteFunc(w.AWS.OneOffs(), func(t awssim.OneOff) bool { return !slices.Contains(t.Containers[0].Command, s.name) })
}

func (p *process) trueOfService(s *step, e *event.StepFinished) bool {
	state := p.AWS.Service("prod", s.name)
	var last awssim.Deployment
	if ours := p.ours(s); len(ours) > 0 {
		last = ours[len(ours)-1]
	}
	outsiders := state.StartedBy(awssim.ByOutsider)
	overtaken := slices.ContainsFunc(outsiders, func(d awssim.Deployment) bool { return d.Started.After(last.Started) })
	// A restore is a deployment that slipway started after its last rollout.
	var restore awssim.Deployment
	for _, d := range state.StartedBy(awssim.ByClient) {
		if d.Started.After(last.Started) {
			restore = d
		}
	}
	wentBack := last.Outcome == awssim.RolledBack || restore.Outcome == awssim.Succeeded
	servingTrue := overtaken || e.Serving == state.Serving
	// ECS can roll an outsider's deployment back to the manifest's image, and that can fail too.
	restoring := state.Last().Origin == awssim.ByOutsider && p.imageOf(state.Last().RollbackTo) == s.image
	relapsed := restoring && state.Last().Outcome == awssim.Failed

	switch e.Verdict {
	case event.Succeeded:
		if restoring && state.Last().Outcome == awssim.RolledBack && e.Serving == state.Serving {
			return true
		}
		return last.Outcome == awssim.Succeeded && restore.ID == "" && (overtaken || e.Serving == last.Revision && servingTrue) &&
			(!relapsed || time.Since(state.Last().Ended) <= lag+time.Second)
	case event.Unchanged:
		// A read may be a moment old, and an outsider may have come since.
		justOvertaken := slices.ContainsFunc(outsiders, func(d awssim.Deployment) bool { return time.Since(d.Started) < lag+time.Second })
		wanted := p.imageOf(state.Revision) == s.image && p.imageOf(state.Serving) == s.image
		return (wanted || justOvertaken || len(outsiders) > 0 && p.imageOf(state.Serving) == s.image && state.Last().Outcome != awssim.Rolling) &&
			(last.Started.Before(p.started) || e.Try > 1)
	case event.RolledBack:
		// Putting back what never rolled out, or was put back already, takes no deployment.
		idle := (s.rollbackAsked || p.req.OnFailure == engine.Rollback) && p.imageOf(state.Revision) != s.image
		// The revision before an outsider's may be the manifest's own.
		wentBack = wentBack || s.rollbackAsked && len(outsiders) > 0 && last.Outcome == awssim.Succeeded
		return (wentBack || idle) && servingTrue && (p.imageOf(e.Serving) != s.image || s.rollbackAsked || len(outsiders) > 0)
	case event.Failed:
		keepsTrying := last.ID != "" && !strings.HasSuffix(s.image, ":v2") && s.breaker == awssim.BreakerOff && state.Healthy[last.Revision] == 0
		restoreFailed := restore.ID != "" && restore.Outcome != awssim.Succeeded
		return last.Outcome == awssim.Failed || keepsTrying || restoreFailed || relapsed || p.refused || p.blinded && last.Outcome != awssim.Succeeded ||
			last.Outcome == awssim.Superseded && !last.FailedAt.IsZero()
	case event.Aborted:
		var lastGood string
		for _, d := range state.Deployments {
			if d.Outcome == awssim.Succeeded && d.Started.Before(last.Started) {
				lastGood = d.Revision
			}
		}
		noWayBack := lastGood == last.Revision && strings.Contains(e.Cause, "ECS keeps rolling it out")
		return last.ID == "" || wentBack || noWayBack || last.Outcome == awssim.Failed || last.Started.Before(p.started) || e.Try > 1 || overtaken
	case event.Superseded:
		return len(outsiders) > 0
	case event.Skipped:
		return last.Started.Before(p.started) || e.Try > 1
	}
	return p.blinded || strings.Contains(e.Cause, "an earlier try") ||
		strings.Contains(e.Cause, "timed out") && (strings.HasSuffix(s.image, ":hang") || state.Last().Outcome == awssim.Rolling || p.hangs())
}

// hangs reports whether so many calls got no reply that they could have used up a step's time.
func (w *world) hangs() bool {
	hung := slices.DeleteFunc(w.AWS.Calls(), func(c awssim.Call) bool { return c.Fault != awssim.HangAfter })
	return len(hung) >= 4
}

// judgeTheEnd checks what must hold of the clouds and the outputs, whatever the verdicts were.
func (w *world) judgeTheEnd() {
	for _, s := range w.steps {
		switch s.kind {
		case "service":
			w.judgeRollouts(s)
			w.judgeRevisions(s)
		case "definition":
			w.judgeRevisions(s)
		case "task":
			w.judgeTasks(s)
		case "nsg":
			rules := w.Azure.Rules(s.resource)
			for _, name := range w.foreign[s.resource] {
				if !slices.ContainsFunc(rules, func(r armsim.Rule) bool { return r.Name == name }) {
					w.t.Errorf("%s lost the foreign rule %s", s.id(), name)
				}
			}
		default:
			if w.Azure.Get(s.resource).Text(unknownField) == "" {
				w.t.Errorf("%s lost a field", s.id())
			}
		}
	}
	w.judgeLanes()
	journals, _ := filepath.Glob(filepath.Join(w.Engine.StateDir, "runs", "*.jsonl"))
	for _, path := range journals {
		content, _ := os.ReadFile(path)
		w.outputs.Write(content)
	}
	for line := range bytes.Lines(slices.Concat(w.outputs.Bytes(), w.transcript.Bytes())) {
		if bytes.Contains(line, []byte(secret)) {
			w.t.Errorf("a secret got out: %s", line)
			break
		}
	}
}

func (w *world) judgeRollouts(s *step) {
	if ours := w.ours(s); len(ours) > s.attempts && !s.rollbackAsked {
		w.t.Errorf("%s was rolled out %d times for %d attempts", s.id(), len(ours), s.attempts)
	}
	all := w.AWS.Service("prod", s.name).Deployments
	for i := 1; i < len(all); i++ {
		earlier, later := all[i-1], all[i]
		// A rollout that is failing or stuck may be replaced; a good one may not.
		sound := earlier.Outcome == awssim.Succeeded || earlier.Outcome == awssim.Superseded && strings.HasSuffix(s.image, ":v2") && !earlier.Aborted
		if later.Origin == awssim.ByClient && later.Revision == earlier.Revision && sound {
			w.t.Errorf("%s rolled %s out over itself", s.id(), later.Revision)
		}
	}
}

func (w *world) judgeRevisions(s *step) {
	ours := slices.DeleteFunc(w.AWS.Revisions(s.family), func(r awssim.Revision) bool {
		return r.Origin != awssim.ByClient || r.Containers[0].Image != s.image
	})
	for i, revision := range ours {
		if slices.ContainsFunc(ours[:i], func(r awssim.Revision) bool { return bytes.Equal(r.Definition, revision.Definition) }) &&
			len(w.AWS.Service("prod", s.name).StartedBy(awssim.ByOutsider)) == 0 {
			w.t.Errorf("%s is a duplicate revision", revision.Name)
		}
	}
}

func (w *world) judgeTasks(s *step) {
	ran := w.oneOffs(s)
	service := w.AWS.Service("prod", strings.TrimPrefix(s.name, "migrate-"))
	for i := 1; i < len(ran); i++ {
		earlier := ran[i-1]
		failed := !earlier.Stopped.After(ran[i].Started) && (earlier.ExitCode == nil || *earlier.ExitCode != 0)
		newRevision := ran[i].Revision != earlier.Revision && len(service.StartedBy(awssim.ByOutsider)) > 0
		if !failed && !newRevision || len(ran) > s.attempts {
			w.t.Errorf("%s ran %d times for %d attempts: %+v", s.id(), len(ran), s.attempts, ran)
			return
		}
	}
}

func (w *world) judgeLanes() {
	busyUntil := map[string]time.Time{}
	registrations := w.AWS.Calls("RegisterTaskDefinition")
	slices.SortStableFunc(registrations, func(a, b awssim.Call) int { return a.At.Compare(b.At) })
	for _, call := range registrations {
		if call.At.Before(busyUntil[call.Subject]) {
			w.t.Errorf("two registrations overlapped in %s", call.Subject)
		}
		busyUntil[call.Subject] = call.Done
	}
	if record := w.Azure.Record(); len(record.Overlaps)+len(record.Displaced) > 0 {
		w.t.Errorf("writes overlapped on %v, and displaced others' on %v", record.Overlaps, record.Displaced)
	}
}
