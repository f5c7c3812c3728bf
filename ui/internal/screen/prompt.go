package screen

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A Prompt asks for a line of text, and may offer choices that narrow as it is typed.
type Prompt struct {
	console Console
	Question
	field   *Field
	list    List[Choice]
	variant int
	problem string
	// offered is what the list was made from.
	offered offered
}

// A Question is what a Prompt asks.
type Question struct {
	Title string
	// Example stands in the field while that is empty, and Verb labels enter.
	Example, Verb string
	// Offer, if set, is called after every message, and returns what there is to choose from.
	Offer func(inView bool, variant string) (Offer, tea.Cmd)
	// Variants, if it returns several, are a second choice that tab goes through, named Varies.
	Variants func() []string
	Varies   string
	// Submit takes the chosen value, or else the typed text. The prompt stays open, with the error if
	// there is one, until somebody closes it.
	Submit func(p *Prompt, value, variant string) (tea.Cmd, error)
}

// An Offer is the choices of a prompt.
type Offer struct {
	Choices []Choice
	// Version changes whenever Choices do.
	Version int
	// Note is a line below them: that they are loading, or why some are missing.
	Note string
	// Typed says where the typed text stands among the choices, if it is none of them.
	Typed Rank
}

// A Rank is a place among choices.
type Rank int

// The ranks.
const (
	Never Rank = iota
	First      // the choices are only suggestions
	Last       // the choices should be all that there is
)

// A Choice is a value, and what to say about it.
type Choice struct {
	Value string
	// Detail is not searched.
	Detail string
	// Badge is a word that sets the choice apart, such as "running".
	Badge string
}

type offered struct {
	version        int
	typed, variant string
	note           string
	rank           Rank
	made           bool
}

// NewPrompt returns a screen that is yet to be opened.
func NewPrompt(console Console, q Question) *Prompt {
	const longest = 4096
	return &Prompt{console: console, Question: q, field: NewField(longest)}
}

// Refuse shows why what was submitted will not do. What was typed stays.
func (p *Prompt) Refuse(problem string) { p.problem = text.Clean(problem) }

// Layer implements Screen.
func (*Prompt) Layer() Layer { return Sheet }

// Bindings implements Screen.
func (p *Prompt) Bindings() []keys.Binding {
	several := len(p.list.Items()) > 1
	return []keys.Binding{
		{Key: keys.Submit, Hint: p.Verb, Run: p.submit},
		{Key: keys.Escape, Hint: "cancel", Run: keys.Local(func() { p.console.Close(p) })},
		{Key: keys.Previous, Run: keys.Local(func() { p.list.Move(-1) })},
		{Key: keys.Next, Hint: theme.When(several, "choose"), Run: keys.Local(func() { p.list.Move(+1) })},
		{Key: keys.Vary, Hint: theme.When(len(p.variants()) > 1, p.Varies), Run: keys.Local(func() { p.variant++ })},
	}
}

func (p *Prompt) variants() []string {
	if p.Variants == nil {
		return nil
	}
	return p.Variants()
}

func (p *Prompt) chosenVariant() string {
	if variants := p.variants(); len(variants) > 0 {
		return variants[p.variant%len(variants)]
	}
	return ""
}

func (p *Prompt) typed() string { return strings.TrimSpace(p.field.Value()) }

func (p *Prompt) submit() tea.Cmd {
	value := p.typed()
	if p.Offer != nil {
		value = p.list.Cursor.Value
	}
	if value == "" {
		p.Refuse("Type " + p.Example + ".")
		return nil
	}
	cmd, err := p.Submit(p, value, p.chosenVariant())
	if p.problem = ""; err != nil {
		p.Refuse(err.Error())
	}
	return cmd
}

// Input implements Listener.
func (p *Prompt) Input(msg tea.Msg) tea.Cmd {
	if wheel, ok := msg.(tea.MouseWheelMsg); ok {
		p.list.Move(Notches(wheel))
	} else if fault := p.field.PasteFault(msg); fault != "" {
		p.problem = fault
	} else if p.field.Input(msg) {
		p.problem = ""
	}
	return nil
}

// Refresh implements Screen.
func (p *Prompt) Refresh(inView bool) tea.Cmd {
	if p.Offer == nil {
		return nil
	}
	offer, cmd := p.Offer(inView, p.chosenVariant())
	now := offered{offer.Version, p.typed(), p.chosenVariant(), offer.Note, offer.Typed, true}
	if inView && now != p.offered {
		if hadNoChoices := p.offered.rank != now.rank; hadNoChoices || now.typed != p.offered.typed {
			p.list.Cursor = Choice{}
		}
		p.offered = now
		p.list.Set(narrow(offer, now.typed))
	}
	return cmd
}

// narrow returns the choices that hold every typed word. One that is exactly what was typed comes first.
func narrow(offer Offer, typed string) []Choice {
	words := strings.Fields(strings.ToLower(typed))
	var exact, others []Choice
	for _, choice := range offer.Choices {
		searched := strings.ToLower(choice.Value)
		switch {
		case choice.Value == typed:
			exact = append(exact, choice)
		case !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(searched, word) }):
			others = append(others, choice)
		}
	}
	asTyped := []Choice{{Value: typed, Detail: "as typed"}}
	switch {
	case len(exact) > 0 || typed == "" || offer.Typed == Never:
		return append(exact, others...)
	case offer.Typed == First:
		return append(asTyped, others...)
	}
	return append(others, asTyped...)
}

// Draw implements Screen.
func (p *Prompt) Draw(c *Canvas) []string {
	const mostChoices = 12
	th, width := c.Theme, c.BoxWidth()-2
	head := []string{th.Paint(theme.Accent, "› ") + p.field.Draw(width-2) + th.Paint(theme.Muted, theme.When(p.field.Value() == "", " "+p.Example))}
	if len(p.variants()) > 1 {
		head = append(head, th.Paint(theme.Muted, "  "+p.Varies+": ")+th.Paint(theme.Strong, p.chosenVariant()))
	}
	var foot []string
	if p.problem != "" {
		foot = theme.Hang("", th.Paint(theme.Bad, p.problem), width)
	} else if p.offered.note != "" {
		foot = theme.Hang("", th.Paint(theme.Muted, p.offered.note), width)
	}
	room := c.Height - 2 - len(head)
	foot = foot[:min(len(foot), room-1)]
	lines := slices.Concat(head, p.choiceLines(c, min(room-len(foot), mostChoices)), foot)
	return c.Box(theme.Accent, p.Title, theme.Indent(" ", lines), p.list.Place())
}

func (p *Prompt) choiceLines(c *Canvas, height int) []string {
	th, width := c.Theme, c.BoxWidth()-2
	inView := p.list.Window(0, height)
	var labelWidth int
	for _, choice := range inView {
		labelWidth = max(labelWidth, min(theme.Width(choice.Value), width*2/3))
	}
	lines := make([]string, len(inView))
	for i, choice := range inView {
		label := theme.Pad(theme.Squeeze(text.Clean(choice.Value), labelWidth), labelWidth)
		about := theme.Join("  ", th.Paint(theme.Muted, choice.Detail), th.Paint(theme.Good, choice.Badge))
		if lines[i] = "  " + label + "  " + about; choice == p.list.Cursor {
			lines[i] = th.Select(theme.Fit(th.Paint(theme.Accent, "▸ ")+th.Paint(theme.Strong, label)+"  "+about, width))
		}
	}
	return lines
}
