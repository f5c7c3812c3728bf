package console

import (
	"cmp"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A dialog says what a command would do, in the run's own words, and waits for y.
type dialog struct {
	command event.Command
	// verb labels the y key, and news is said when the command has been accepted.
	title, verb, news string
	// row and try are what the command was meant for: nil for the run.
	row *board.Row
	try int

	consequence loader
	page        page
}

func (m *model) propose(d dialog) tea.Cmd {
	if d.row != nil {
		d.try = max(1, d.row.Try)
		if where := phrase.Where(m.Board, d.row); where != "" {
			d.title = strings.TrimSuffix(d.title, "?") + " in " + where + "?"
		}
	}
	m.dialog = &d
	return nil
}

// loadConsequence keeps the dialog's words true while the run moves on behind it.
func (m *model) loadConsequence() tea.Cmd {
	d := m.dialog
	switch {
	case d == nil:
		return nil
	case d.consequence.problem != "":
		m.refuse(d.consequence.problem)
		return m.closeDialog()
	case d.row != nil && d.row.Try > d.try:
		m.refuse(d.row.ID + " has started again since you asked, so nothing was sent.")
		return m.closeDialog()
	}
	r := request{query: event.ConsequenceQuery{Command: d.command}}
	if d.row != nil {
		r.phase, r.result = d.row.Phase.Phase, d.row.Result
		return m.load(&d.consequence, r, 0, 0)
	}
	return m.load(&d.consequence, r, 0, 3*time.Second)
}

func (m *model) closeDialog() tea.Cmd {
	m.dialog.consequence.stop()
	m.dialog = nil
	return nil
}

func (m *model) acceptDialog() tea.Cmd {
	d := m.dialog
	if d.row != nil && d.row.Try > d.try {
		return nil // loadConsequence closes it, and says why
	}
	m.closeDialog()
	return m.do(d.command, d.news)
}

// dialogBox returns the open dialog in at most height lines.
func (m *model) dialogBox(height int) []string {
	d, th := m.dialog, &m.theme
	inner := m.width - 4
	e := m.drawState()
	e.answers, e.events = d.consequence.answers, m.Board.Learnt
	words := []string{th.Paint(theme.Muted, "Finding out what this would do…")}
	if answer := d.consequence.answer; answer != nil {
		words = nil
		for _, paragraph := range m.byStep(answer.Consequence) {
			about := cmp.Or(d.row, m.subjectOf(paragraph))
			words = append(words, theme.Hang("", phrase.WithImages(about, strings.TrimSpace(paragraph)), inner-2)...)
		}
	}
	text := d.page.show(subject{}, e, max(1, min(len(words), height-2)), func() []string { return words })

	edge := func(s string) string { return th.Paint(theme.Warn, s) }
	border := func(left, words, right string) string {
		words = when(words != "", " "+theme.Cut(words, inner-3)+" ")
		return " " + edge(left+"─") + words + edge(strings.Repeat("─", inner-1-theme.Width(words))+right)
	}
	lines := []string{border("╭", th.Paint(theme.Strong, d.title), "╮")}
	for _, line := range text {
		lines = append(lines, " "+edge("│")+theme.Fit(line, inner)+edge("│"))
	}
	return append(lines, border("╰", d.page.place(), "╯"))
}

// subjectOf returns the row whose id a text starts with, or nil.
func (m *model) subjectOf(text string) *board.Row {
	first, _, _ := strings.Cut(text, " ")
	return m.Board.Row(strings.TrimRight(first, ":,"))
}

// byStep starts a paragraph at each sentence that starts with a step's id.
func (m *model) byStep(text string) []string {
	var paragraphs []string
	for sentence := range strings.SplitAfterSeq(text, ". ") {
		if len(paragraphs) == 0 || m.subjectOf(sentence) != nil {
			paragraphs = append(paragraphs, "")
		}
		paragraphs[len(paragraphs)-1] += sentence
	}
	return paragraphs
}
