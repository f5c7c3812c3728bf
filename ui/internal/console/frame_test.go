package console

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/runview"
	"github.com/slipway/slipway/ui/internal/screen"
)

// A busyConsole shows a run whose steps are in every sort of state.
type busyConsole struct {
	*model
	board *board.Board
}

// wordy is a run that answers every query at length.
type wordy struct{}

func (wordy) Do(context.Context, event.Command) error { return nil }

func (wordy) Ask(context.Context, event.Query) (event.Answer, error) {
	return event.Answer{Consequence: strings.Repeat("It rolls back. ", 200)}, nil
}

func busy(steps int, name string) busyConsole {
	b, now := &board.Board{}, time.Now()
	b.Apply(&event.RunStarted{Header: event.Header{Time: now}, Verb: event.VerbDeploy, Name: name})
	for i := range steps {
		h := event.Header{Time: now, Step: fmt.Sprintf("service/%s%d", name, i), Try: 1}
		b.Apply(&event.Planned{Header: h, Target: event.Target{Region: fmt.Sprint(name, i%2)}, Changes: []event.Change{{Path: name, From: &name, To: &name}}})
		b.Apply(&event.StepStarted{Header: h})
		b.Apply(&event.Phase{Header: h, Phase: event.PhaseRollingOut, Detail: name})
		b.Apply(&event.Rollout{Header: h, Desired: 4, Running: i % 5, Failed: (i + 1) % 3, Threshold: 3, From: name + ":1", To: name + ":2"})
		switch i % 4 {
		case 0:
			b.Apply(&event.Cause{Header: h, Summary: name, Logs: []string{name, name}})
		case 1:
			b.Apply(&event.Backoff{Header: h, DelayMS: 3_600_000, Reason: event.ReasonThrottled, Detail: name})
		case 2:
			b.Apply(&event.StepFinished{Header: h, Verdict: event.Succeeded, Serving: name + ":2"})
		}
	}
	m := newModel(context.Background(), Options{Feeds: feed.NewSet(), Environ: []string{"LANG=C.UTF-8"}, Root: func(c screen.Console) screen.Root {
		return runview.NewBoard(runview.Env{Console: c, Values: runview.NewValues(false)}, &feed.Feed{Run: wordy{}, Board: b})
	}})
	m.Update(tea.ColorProfileMsg{Profile: colorprofile.TrueColor})
	m.Update(tea.BackgroundColorMsg{Color: ansi.Black})
	m.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
	return busyConsole{m, b}
}

func (m busyConsole) press(keys ...rune) {
	for _, key := range keys {
		press := tea.KeyPressMsg{Code: key, Text: string(key)}
		if key == tea.KeyEnter {
			press.Text = ""
		}
		m.Update(press)
	}
}

// everyScreen holds the way to each.
var everyScreen = map[string]func(busyConsole){
	"board":   func(busyConsole) {},
	"details": func(m busyConsole) { m.press(tea.KeyEnter) },
	"diff":    func(m busyConsole) { m.press('h') },
	"chart":   func(m busyConsole) { m.press('t') },
	"help":    func(m busyConsole) { m.press('?') },
	"filter": func(m busyConsole) {
		m.press('/')
		m.Update(tea.PasteMsg{Content: strings.Repeat("配", 50)})
	},
	"plan": func(m busyConsole) {
		m.board.Apply(&event.ConfirmationNeeded{})
		m.Update(changedMsg{})
	},
	"dialog": func(m busyConsole) {
		m.press('a')
		dialog := m.top()
		dialog.Refresh(false)
		m.Update(dialog.Refresh(true)())
		m.Refuse(strings.Repeat("no ", 500))
	},
}

func TestEveryScreenFitsEverySize(t *testing.T) {
	sizes := [][2]int{{250, 70}, {0, 0}, {1, 1}, {39, 9}, {40, 10}, {60, 15}, {61, 23}, {79, 24}, {80, 24}, {120, 40}}
	for _, name := range []string{"web", strings.Repeat("配置🚀é-", 60)} {
		for screen, enter := range everyScreen {
			m := busy(30, name)
			m.board.Apply(&event.Note{Text: name})
			enter(m)
			for _, size := range sizes {
				width, height := size[0], size[1]
				m.Update(tea.WindowSizeMsg{Width: width, Height: height})
				lines := strings.Split(ansi.Strip(m.View().Content), "\n")
				for _, line := range lines {
					if ansi.StringWidth(line) > width {
						t.Errorf("%s at %v: too wide: %q", screen, size, line)
					}
				}
				if len(lines) > max(1, height) || width >= leastWidth && len(lines) != height {
					t.Errorf("%s at %v has %d lines", screen, size, len(lines))
				}
				if screen == "board" && width >= leastWidth && !strings.HasSuffix(lines[height-1], "q detach") {
					t.Errorf("the board at %v ends with %q", size, lines[height-1])
				}
			}
		}
	}
}

func TestCursorStaysInViewAcrossResizes(t *testing.T) {
	m := busy(500, "web")
	m.press(slices.Repeat([]rune{'j'}, 321)...)
	for _, height := range []int{70, 15, 10, 40} {
		m.Update(tea.WindowSizeMsg{Width: 100, Height: height})
		if frame := ansi.Strip(m.View().Content); !strings.Contains(frame, "▸◔ service/web321 ") {
			t.Errorf("at height %d:\n%s", height, frame)
		}
	}
}

func TestNothingTicksWhenNothingMoves(t *testing.T) {
	m := busy(3, "web")
	if m.frame.movesEvery == 0 {
		t.Error("a run under way does not tick")
	}
	for _, row := range m.board.Rows {
		m.board.Apply(&event.StepFinished{Header: event.Header{Step: row.ID}, Verdict: event.Failed})
	}
	m.board.Apply(&event.RunSettled{})
	for _, key := range "jt?" {
		if m.press(key); m.frame.movesEvery != 0 {
			t.Errorf("after %c a settled run ticks every %v", key, m.frame.movesEvery)
		}
	}
}

func TestPlanThatWasNeverDrawnCannotBeAccepted(t *testing.T) {
	m := busy(3, "web")
	m.board.Apply(&event.ConfirmationNeeded{})
	if m.press('y'); len(m.stack) == 1 {
		t.Fatal("a y that came before the plan's first frame accepted it")
	}
	m.Update(tea.WindowSizeMsg{Width: 20, Height: 5})
	if m.press('y'); len(m.stack) == 1 {
		t.Fatal("a y on a terminal that is too small for the plan accepted it")
	}
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	if m.press('y'); len(m.stack) > 1 {
		t.Error("a y after that frame did not")
	}
}

func TestNoKeyMeansTwoThingsOnOneScreen(t *testing.T) {
	for name, enter := range everyScreen {
		m := busy(3, "web")
		enter(m)
		taken := map[string]bool{}
		for _, binding := range m.bindingsOf(m.top()) {
			for _, press := range binding.Presses {
				if taken[press] {
					t.Errorf("%q is bound twice on the %s", press, name)
				}
				taken[press] = true
			}
		}
	}
}

// BenchmarkFrame draws the board at 120×40.
func BenchmarkFrame(b *testing.B) {
	for _, steps := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint("steps=", steps), func(b *testing.B) {
			m := busy(steps, "web")
			for b.Loop() {
				m.Update(tickMsg{})
				m.View()
			}
		})
	}
}
