package runview

import (
	"cmp"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A proposal is a command that needs a y.
type proposal struct {
	command event.Command
	// verb labels the y key, and news is said when the command has been accepted.
	title, verb, news string
}

// A dialog says what a command would do, in the run's own words, and waits for y.
type dialog struct {
	env      Env
	proposal proposal
	// step and try are what the command was meant for. The row is nil for the run.
	step Step
	try  int

	consequence screen.Loader
	page        screen.Page[dialogState]
	// read is the version of the consequence that has been drawn.
	read int
}

type dialogState struct {
	screen.Look
	answers, images int
}

func (e Env) proposing(s Step, p proposal) func() tea.Cmd {
	return keys.Local(func() {
		d := &dialog{env: e, proposal: p, step: s}
		if s.Row != nil {
			d.try = max(1, s.Row.Try)
			d.proposal.title = theme.Join(" in ", p.title, phrase.Where(s.Board, s.Row))
		}
		e.Console.Open(d)
	})
}

func (*dialog) Layer() screen.Layer { return screen.Sheet }

func (d *dialog) Bindings() []keys.Binding {
	hasBeenRead := d.consequence.Current && d.read == d.consequence.Version
	return append([]keys.Binding{
		{Key: keys.Yes, Hint: d.proposal.verb, Blocked: theme.When(!hasBeenRead, "Wait to read what this would do."), Run: d.accept},
		{Key: keys.Cancel, Hint: "cancel", Run: keys.Local(func() { d.env.Console.Close(d) })},
	}, d.page.Bindings()...)
}

func (d *dialog) accept() tea.Cmd {
	if d.overtaken() {
		return nil // Refresh closes it, and says why
	}
	d.env.Console.Close(d)
	return d.env.Do(d.step.Feed, d.proposal.command, d.proposal.news)
}

// overtaken reports whether the step has begun another try since the command was proposed.
func (d *dialog) overtaken() bool { return d.step.Row != nil && d.step.Row.Try > d.try }

func (d *dialog) Input(msg tea.Msg) tea.Cmd {
	d.page.Wheel(msg)
	return d.env.insistOnAnswer(msg)
}

func (e Env) insistOnAnswer(msg tea.Msg) tea.Cmd {
	if _, isKey := msg.(tea.KeyPressMsg); isKey {
		e.Console.Refuse("Answer first: y or n.")
	}
	return nil
}

// Refresh keeps the dialog's words true while the run moves on behind it.
func (d *dialog) Refresh(inView bool) tea.Cmd {
	console, row := d.env.Console, d.step.Row
	request := screen.Request{Of: d.step.Feed, Query: event.ConsequenceQuery{Command: d.proposal.command}}
	switch {
	case !inView:
		d.consequence.Forget()
	case d.consequence.Problem != "":
		console.Refuse(d.consequence.Problem)
		console.Close(d)
	case row == nil:
		return d.consequence.Load(console.Context(), request, 0, 3*time.Second)
	case d.overtaken():
		console.Refuse(row.ID + " has started again since you asked, so nothing was sent.")
		console.Close(d)
	default:
		request.Phase, request.Result = row.Phase.Phase, row.Result
		return d.consequence.Load(console.Context(), request, 0, 0)
	}
	return nil
}

func (d *dialog) Draw(c *screen.Canvas) []string {
	words := []string{c.Theme.Paint(theme.Muted, "Finding out what this would do…")}
	if answer := d.consequence.Answer; answer != nil {
		words = nil
		for _, paragraph := range d.byStep(answer.Consequence) {
			about := cmp.Or(d.step.Row, d.subjectOf(paragraph))
			words = append(words, theme.Hang("", phrase.WithImages(about, strings.TrimSpace(paragraph)), c.BoxWidth()-2)...)
		}
	}
	d.read = d.consequence.Version
	lines := d.page.Show(dialogState{c.Look(), d.read, d.step.Board.Learnt}, max(1, min(len(words), c.Height-2)), func() []string { return words })
	return c.Box(theme.Warn, d.proposal.title+"?", lines, d.page.Place())
}

// subjectOf returns the row whose id a text starts with, or nil.
func (d *dialog) subjectOf(text string) *board.Row {
	first, _, _ := strings.Cut(text, " ")
	return d.step.Board.Row(strings.TrimRight(first, ":,"))
}

// byStep starts a paragraph at each sentence that starts with a step's id.
func (d *dialog) byStep(text string) []string {
	var paragraphs []string
	for sentence := range strings.SplitAfterSeq(text, ". ") {
		if len(paragraphs) == 0 || d.subjectOf(sentence) != nil {
			paragraphs = append(paragraphs, "")
		}
		paragraphs[len(paragraphs)-1] += sentence
	}
	return paragraphs
}
