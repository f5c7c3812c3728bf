package console

import (
	"fmt"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/panes"
	"github.com/slipway/slipway/ui/internal/theme"
)

// A page is text that scrolls. It is drawn again only when what it is drawn from has changed, so a
// long plan or log costs a frame no more than a short one.
type page struct {
	subject   subject
	drawState drawState
	lines     []string

	top, height int
	// follows keeps the end in view, unless the operator has scrolled away from it.
	follows, away bool
}

// A subject is what a page is about. A new one starts the scrolling afresh.
type subject struct {
	row  *board.Row
	pane panes.Pane
	plan *event.Planned
}

// A drawState is everything besides its subject that a page's lines depend on.
type drawState struct {
	width, height, events, answers, values int
	theme                                  theme.Theme
	at                                     time.Time
}

// show returns height lines of the page.
func (p *page) show(s subject, e drawState, height int, draw func() []string) []string {
	if s != p.subject {
		*p = page{subject: s, follows: s.pane.Follows()}
	}
	if e != p.drawState || p.lines == nil {
		p.drawState, p.lines = e, draw()
	}
	p.height = height
	if p.top = clamp(p.top, p.last()); p.follows && !p.away {
		p.top = p.last()
	}
	lines := make([]string, height)
	for i := range min(height, len(p.lines)-p.top) {
		lines[i] = " " + p.lines[p.top+i]
	}
	return lines
}

func (p *page) last() int { return max(0, len(p.lines)-p.height) }

func (p *page) move(by int) {
	p.top = clamp(p.top+by, p.last())
	p.away = p.top < p.last()
}

// place says which lines are in view, if not all are.
func (p *page) place() string { return place(p.top, p.height, len(p.lines)) }

func place(top, height, total int) string {
	if total <= height {
		return ""
	}
	var above, below string
	if top > 0 {
		above = "↑"
	}
	if top+height < total {
		below = "↓"
	}
	return fmt.Sprintf("%s%s %d–%d of %d", above, below, top+1, min(total, top+height), total)
}
