package printer

import (
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/theme"
)

func (p *Plain) keepVariables(e *event.Variables) {
	if p.listed == nil {
		p.listed = map[string]*event.Variables{}
	}
	p.listed[e.Step] = e
}

// variables writes a block for each container of each step.
func (p *Plain) variables() {
	for _, row := range p.Board.Rows {
		listing := p.listed[row.ID]
		if listing == nil {
			continue
		}
		heading := p.Theme.Paint(theme.Strong, row.ID) + "  " + listing.Revision
		if len(listing.Variables) == 0 {
			p.Out.Lines(heading + "  no variables or secrets")
		}
		var width int
		for _, v := range listing.Variables {
			width = max(width, theme.Width(v.Name))
		}
		for i, v := range listing.Variables {
			if i == 0 || v.Container != listing.Variables[i-1].Container {
				p.Out.Lines(heading + "  container " + v.Container)
			}
			// No line is wrapped, so that an ARN or a value can be copied.
			p.Out.Verbatim("  " + theme.Pad(v.Name, width) + "  " + p.source(v))
		}
	}
}

func (p *Plain) source(v event.Variable) string {
	switch {
	case v.Secret:
		return p.Theme.Paint(theme.Muted, "secret  ") + "  " + v.ValueFrom
	case v.Value != nil:
		return p.Theme.Paint(theme.Muted, "variable") + "  " + *v.Value
	}
	return p.Theme.Paint(theme.Muted, "variable")
}
