package home

import (
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/screen"
)

// tryAgain is how long a place that cannot be watched is left alone.
const tryAgain = 15 * time.Second

// A visit keeps one place watched, for as long as the screen shows it.
type visit struct {
	console screen.Console
	host    host.Host
	log     *Log
	place   host.Place

	// watch is nil until one has started. problem says why the last attempt did not lead to one.
	watch   *feed.Feed
	problem string
	// mustChoose is set when the place turns out to be any of several.
	mustChoose bool
	// adopted says that the watch is the command's own, whose end is the console's.
	adopted bool

	// attempt numbers the attempts, so that the end of an earlier one can be recognised. pending says
	// that one is under way, or waits for its time.
	attempt int
	pending bool
	left    bool
	focused []string
}

func (v *visit) adopt(watch *feed.Feed) {
	v.watch, v.adopted = watch, true
	v.log.keepOpen(watch)
}

func (v *visit) isOver() bool { return v.adopted && !v.left && v.watch.Ended() }

func (v *visit) leave() {
	v.left = true
	if v.watch != nil {
		v.log.detach(v.watch)
	}
}

// refresh starts a watch if there is none, or if it has ended.
func (v *visit) refresh() tea.Cmd {
	if v.watch != nil && v.watch.Ended() && !v.adopted {
		v.problem = "The watch has ended."
		if v.watch.Board.Refused() {
			v.problem = strings.Join(v.watch.Board.Finished.Problems, "\n")
		}
		v.watch, v.focused = nil, nil
	}
	if v.watch != nil && v.watch.Board.Confirmed {
		v.problem = ""
	}
	switch {
	case v.watch != nil || v.pending:
		return nil
	case v.attempt == 0:
		return v.openNow()
	}
	return v.open(tryAgain)
}

// shown returns the watch whose rows are shown. After a failure that is none until one is known to
// work, so that the reason stays on the screen.
func (v *visit) shown() *feed.Feed {
	if v.problem != "" {
		return nil
	}
	return v.watch
}

// openNow gives the terminal to whatever signing in asks. Only a key leads here, and no timer.
func (v *visit) openNow() tea.Cmd {
	v.attempt++
	v.pending = true
	ctx, place, attempt := v.console.Context(), v.place, v.attempt
	return screen.Later(func() (host.Program, error) { return v.host.SignIn(ctx, place), nil }, func(prompt host.Program, _ error) tea.Cmd {
		switch {
		case !v.isCurrent(attempt):
			return nil
		case prompt == nil:
			return v.open(0)
		}
		// A failure to sign in is met again, and explained, by the watch.
		return tea.Exec(prompt, func(error) tea.Msg { return screen.Done(func() tea.Cmd { return v.open(0) }) })
	})
}

func (v *visit) isCurrent(attempt int) bool { return attempt == v.attempt && !v.left }

func (v *visit) open(after time.Duration) tea.Cmd {
	v.attempt++
	v.pending = true
	ctx, attempt := v.console.Context(), v.attempt
	start := func() tea.Cmd {
		if !v.isCurrent(attempt) {
			return nil
		}
		place := v.place
		return screen.Later(func() (run host.Run, err error) {
			run, place, err = v.host.Watch(ctx, place)
			return run, err
		}, func(run host.Run, err error) tea.Cmd {
			if v.isCurrent(attempt) {
				v.opened(run, place, err)
			} else if err == nil {
				v.log.detach(v.log.follow(run))
			}
			return nil
		})
	}
	return func() tea.Msg {
		screen.Sleep(ctx, after)
		return screen.Done(start)
	}
}

func (v *visit) opened(run host.Run, place host.Place, err error) {
	if err == nil {
		v.watch, v.place, v.pending = v.log.follow(run), place, false
		return
	}
	// No timer will make the choice, so it stays pending.
	v.mustChoose = errors.Is(err, host.ErrChoose)
	v.pending, v.problem = v.mustChoose, err.Error()
}

// focus tells the watch which steps are in view, so that it reads those first.
func (v *visit) focus(ids []string) tea.Cmd {
	if v.watch == nil || slices.Equal(ids, v.focused) {
		return nil
	}
	v.focused = ids
	ctx, run := v.console.Context(), v.watch.Run
	return func() tea.Msg {
		_ = run.Do(ctx, event.Focus{Steps: ids}) // without it the rows only fill in another order
		return nil
	}
}
