// Package home is the screen that shows everything in one place, and starts runs on it.
//
// Its rows come from a watch. A key that writes starts a run of its own, whose board then speaks for
// the rows that it acts on.
package home

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/phrase"
	"github.com/slipway/slipway/ui/internal/runview"
	"github.com/slipway/slipway/ui/internal/screen"
)

// Options are what the home screen is given.
type Options struct {
	Env   runview.Env
	Feeds *feed.Set
	// Host is nil if the screen can only show Watch, and act through that.
	Host host.Host
	// Watch, if set, is the watch of the first place. The console ends when that does.
	Watch *feed.Feed
	// Log takes the runs that the screen starts.
	Log *Log
	// Interrupted is closed if the console is to end as for q.
	Interrupted <-chan struct{}
}

// A Home implements screen.Root and runview.Source.
type Home struct {
	env         runview.Env
	host        host.Host
	log         *Log
	visit       *visit
	rows        *rows
	panes       *runview.Panes
	interrupted <-chan struct{}
	leaving     bool
	// simulated says that every place is.
	simulated bool
}

// New returns the home screen of the host's first place.
func New(opts Options) *Home {
	h := &Home{env: opts.Env, host: opts.Host, log: opts.Log, interrupted: opts.Interrupted, simulated: opts.Env.Simulated}
	h.log.feeds = opts.Feeds
	var first host.Place
	if h.host != nil {
		first = h.host.First()
	}
	h.goTo(first)
	if opts.Watch != nil {
		h.visit.adopt(opts.Watch)
	}
	return h
}

// goTo shows another place. The runs that were started in this one go on.
func (h *Home) goTo(place host.Place) {
	if h.visit != nil {
		h.visit.leave()
	}
	h.env.Simulated = h.simulated || place.Demo
	h.visit = &visit{console: h.env.Console, host: h.host, log: h.log, place: place}
	h.rows, h.panes = newRows(h.env.Console), runview.NewPanes(h.env)
}

// Layer implements screen.Screen.
func (*Home) Layer() screen.Layer { return screen.View }

// Refresh implements screen.Screen.
func (h *Home) Refresh(inView bool) tea.Cmd {
	if h.leaving = h.leaving || h.visit.isOver(); h.leaving {
		return h.quitOnceDetached()
	}
	cmds := []tea.Cmd{h.awaitInterrupt(), h.visit.refresh(), h.log.refresh(h.env)}
	if h.visit.mustChoose {
		h.visit.mustChoose = false
		h.env.Console.Open(h.newPlacePrompt())
	}
	here, _ := h.log.runsOf(h.visit)
	h.rows.refresh(h.visit.shown(), here)
	return tea.Batch(append(cmds, h.visit.focus(h.rows.inView()), h.panes.Refresh(h.Step(), inView))...)
}

// awaitInterrupt returns its command once.
func (h *Home) awaitInterrupt() tea.Cmd {
	interrupted, ctx := h.interrupted, h.env.Console.Context()
	if h.interrupted = nil; interrupted == nil {
		return nil
	}
	return func() tea.Msg {
		select {
		case <-interrupted:
			return screen.Done(h.Leave)
		case <-ctx.Done():
			return nil
		}
	}
}

// Leave implements screen.Root. Asking twice gives the terminal back at once.
func (h *Home) Leave() tea.Cmd {
	if h.leaving {
		return tea.Quit
	}
	h.leaving = true
	h.env.Console.Tell("Detaching. Nothing in the cloud changes.")
	h.visit.leave()
	return nil
}

func (h *Home) quitOnceDetached() tea.Cmd {
	if h.log.detachAll(); h.log.anyOpen() {
		return nil
	}
	return tea.Quit
}

// LeaveHint implements screen.Root.
func (h *Home) LeaveHint() string {
	if h.log.anyUnderWay() {
		return "detach"
	}
	return "quit"
}

// Notes implements screen.Root.
func (h *Home) Notes() []string {
	if h.visit.watch == nil {
		return nil
	}
	return phrase.Notes(h.visit.watch.Board)
}

// Step implements runview.Source.
func (h *Home) Step() runview.Step {
	if e := h.rows.list.Cursor; e != nil {
		return e.step()
	}
	return runview.Step{Feed: h.visit.watch}
}

// Input implements screen.Listener.
func (h *Home) Input(msg tea.Msg) tea.Cmd {
	h.rows.hold()
	if !h.rows.list.Mouse(msg) {
		h.panes.Wheel(msg)
	}
	return nil
}

// Draw implements screen.Screen.
func (h *Home) Draw(c *screen.Canvas) []string {
	if len(h.rows.all) == 0 {
		return h.drawEmpty(c)
	}
	note := append(c.Gap(), h.noteLine(c)...)
	height := c.Height - len(note)
	lines := slices.Concat(c.Gap(), h.rows.draw(c, len(c.Gap()), height-max(4, height*2/5)), c.Gap())
	return slices.Concat(screen.Fill(append(lines, h.panes.Draw(c, height-len(lines))...), height), note)
}

// noteLine says first what the runs out of sight are doing, so that no silence passes for success.
func (h *Home) noteLine(c *screen.Canvas) []string {
	notes := h.Notes()
	_, elsewhere := h.log.runsOf(h.visit)
	counts := map[string]int{}
	for _, r := range elsewhere {
		counts[r.state()]++
	}
	var states []string
	for _, state := range []string{runWaits, runEndedBadly, runUnderWay} {
		if counts[state] > 0 {
			states = append(states, phrase.Count(counts[state], "run")+" "+state)
		}
	}
	if len(states) > 0 {
		notes = append(notes, strings.Join(states, ", ")+" in another place: press : to go back")
	}
	return runview.NoteLine(c, notes)
}

// Headline implements runview.Source.
func (h *Home) Headline(c *screen.Canvas) []string { return append(c.Gap(), h.rows.drawCursor(c)...) }
