package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// title is the first line: what runs, where, in what mode, and for how long.
func (m *model) title() string {
	b, th := m.Board, &m.theme
	right := theme.Join("  ",
		th.Paint(theme.Warn, when(b.Paused, "PAUSED")),
		th.Paint(theme.Busy, when(b.ReadOnly, "READ-ONLY")),
		th.Paint(theme.Busy, when(m.Simulated, "SIMULATED")),
		m.runClock())
	var places []string
	if m.backdrop() != onPlan { // which says them in full
		places = m.places()
	}
	// The verb and the targets matter more than the run's name. A target is shown whole or left out.
	brand, verb := th.Paint(theme.Accent, "slipway"), th.Paint(theme.Strong, string(b.Verb))
	where := phrase.Facts(places...)
	forms := []string{theme.Join("  ", brand, theme.Join(" ", verb, th.Paint(theme.Strong, b.Name)), where), theme.Join("  ", brand, verb, where)}
	for n := len(places); n >= 0; n-- {
		forms = append(forms, theme.Join("  ", verb, phrase.Facts(places[:n]...)))
	}
	return " " + theme.Between(firstFit(m.width-4-theme.Width(right), forms...), right, m.width-2)
}

// places names each part of the run's targets, or counts it where the steps differ.
func (m *model) places() []string {
	one := func(set board.Set, noun string) string {
		if set.Several() {
			return phrase.Count(len(set), noun)
		}
		return strings.Join(set, "")
	}
	p := &m.Board.Places
	subscription := one(p.Subscriptions, "subscription")
	if !p.Subscriptions.Several() {
		subscription = phrase.ShortID(subscription)
	}
	places := []string{
		one(p.Accounts, "account"), one(p.Regions, "region"), one(p.Clusters, "cluster"),
		phrase.Label("Azure", theme.Join("/", subscription, one(p.ResourceGroups, "group"))),
	}
	return slices.DeleteFunc(places, func(place string) bool { return place == "" })
}

func (m *model) runClock() string {
	b := m.Board
	elapsed := phrase.Duration(b.Elapsed(m.now))
	switch {
	case b.Confirming:
		return ""
	case b.Verb == event.VerbWatch:
		return m.theme.Paint(theme.Muted, "since "+phrase.Clock(b.Started))
	case b.Settled != nil && b.Settled.ExitCode == event.ExitOK:
		return m.theme.Paint(theme.Good, "done in "+elapsed)
	case b.Settled != nil:
		return m.theme.Paint(theme.Bad, fmt.Sprintf("exit %d after %s", b.Settled.ExitCode, elapsed))
	}
	m.frame.moves(time.Second)
	return elapsed
}

// progress is the second line: a bar of the steps that have ended, and the counts.
func (m *model) progress() string {
	b, th := m.Board, &m.theme
	total, good, bad := len(b.Rows), b.Count(board.Done), b.Count(board.Bad)
	counts := phrase.Tally(th, b)
	if b.Verb.Writes() && !b.Confirmed {
		good, bad, counts = b.Plan.Steps(), 0, th.Paint(theme.Muted, "planned: nothing has been written")
	}
	width := max(8, min(40, m.width/5-4))
	ended := theme.Share(good+bad, total, width)
	badly := theme.Share(bad, good+bad, ended)
	bar := th.Paint(theme.Good, strings.Repeat("━", ended-badly)) + th.Paint(theme.Bad, strings.Repeat("━", badly)) +
		th.Paint(theme.Rule, strings.Repeat("─", width-ended))
	return theme.Cut(fmt.Sprintf(" %s %d/%d  %s", bar, good+bad, total, counts), m.width-1)
}

// noteLine returns the latest note, if there is one. The help lists them all.
func (m *model) noteLine() []string {
	notes := m.Board.Notes
	if len(notes) == 0 {
		return nil
	}
	last := notes[len(notes)-1]
	line := m.theme.Paint(theme.Warn, "note") + " " + theme.Join(": ", last.Step, last.Text)
	more := when(len(notes) > 1 || theme.Width(line) > m.width-2, "? shows "+phrase.Count(len(notes), "note"))
	return []string{" " + theme.Between(line, m.theme.Paint(theme.Muted, more), m.width-2)}
}

func (m *model) flashLines() []string {
	f := m.flash
	if f.text == "" || !f.until.IsZero() && !m.now.Before(f.until) {
		return nil
	}
	if !f.until.IsZero() {
		m.frame.moves(time.Second)
	}
	lines := theme.Hang(" "+m.theme.Paint(f.tone, "▸ "), m.theme.Paint(f.tone, f.text), m.width-1)
	return lines[:min(len(lines), m.height/2)]
}

// footer offers the keys that can act now, as many as fit.
func (m *model) footer() string {
	const gap = "   "
	last := len(m.keys) - 1
	right := strings.Join(m.hints(m.keys[last]), gap)
	left := m.filterPrompt()
	for _, section := range m.keys[:last] {
		for _, hint := range m.hints(section) {
			if longer := theme.Join(gap, left, hint); theme.Width(longer+gap+right) <= m.width-2 {
				left = longer
			}
		}
	}
	return " " + theme.Between(left, right, m.width-2)
}

func (m *model) hints(s section) []string {
	var hints []string
	for _, a := range s.actions {
		if a.on&m.screen() == 0 || a.hint == nil || m.whyNot(a) != "" {
			continue
		}
		if hint := a.hint(m); hint != "" {
			hints = append(hints, m.theme.Paint(theme.Accent, a.keys.Help().Key)+" "+hint)
		}
	}
	return hints
}

func (m *model) filterPrompt() string {
	if m.screen() != onFilter {
		return ""
	}
	prompt := m.theme.Paint(theme.Accent, "/") + theme.Squeeze(m.list.filter, m.width/2) + "█"
	return prompt + when(m.list.filter == "" && m.width >= 80, m.theme.Paint(theme.Muted, " a name, a state, or ! for problems"))
}

func (m *model) helpScreen(height int) []string {
	e := m.drawState()
	e.events, e.height = len(m.Board.Notes), height
	text := m.manual.show(subject{}, e, height-1, func() []string { return m.helpText(e.width) })
	return append([]string{m.rule(m.theme.Paint(theme.Strong, "Help"), m.manual.place())}, text...)
}

func (m *model) helpText(width int) []string {
	th := &m.theme
	var lines []string
	block := func(title string, body []string) {
		if len(body) > 0 && len(lines) > 0 {
			lines = append(lines, m.gap()...)
		}
		if len(body) > 0 {
			lines = append(append(lines, th.Paint(theme.Strong, title)), body...)
		}
	}
	var notes []string
	for _, note := range m.Board.Notes {
		notes = append(notes, theme.Hang("  ", theme.Join(": ", note.Step, note.Text), width)...)
	}
	block("Notes on this run", notes)
	for _, section := range m.keys {
		var keys []string
		for _, a := range section.actions {
			if help := a.keys.Help(); help.Desc != "" && (!a.writes || !m.Board.ReadOnly) {
				keys = append(keys, theme.Hang("  "+theme.Pad(th.Paint(theme.Accent, help.Key), len("shift+tab  ")), help.Desc, width)...)
			}
		}
		block(section.title, keys)
	}
	return lines
}
