package console

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
)

// busy returns a console on a run whose steps are in every sort of state.
func busy(steps int, name string) *model {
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
	m := newModel(context.Background(), Options{Board: b, Lock: &sync.Mutex{}, Environ: []string{"LANG=C.UTF-8"}})
	m.Update(tea.ColorProfileMsg{Profile: colorprofile.TrueColor})
	m.Update(tea.BackgroundColorMsg{Color: ansi.Black})
	m.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
	return m
}

func press(m *model, key rune) { m.Update(tea.KeyPressMsg{Code: key, Text: string(key)}) }

func TestEveryScreenFitsEverySize(t *testing.T) {
	sizes := [][2]int{{250, 70}, {0, 0}, {1, 1}, {39, 9}, {40, 10}, {60, 15}, {61, 23}, {79, 24}, {80, 24}, {120, 40}}
	screens := map[string]func(*model){
		"board":   func(*model) {},
		"details": func(m *model) { m.view = onDetails },
		"diff":    func(m *model) { press(m, 'h') },
		"chart":   func(m *model) { press(m, 't') },
		"help":    func(m *model) { press(m, '?') },
		"filter":  func(m *model) { press(m, '/'); m.typeFilter(strings.Repeat("配", 50)) },
		"plan":    func(m *model) { m.Board.Apply(&event.ConfirmationNeeded{}) },
		"dialog": func(m *model) {
			press(m, 'a')
			m.dialog.consequence.answer = &event.Answer{Consequence: strings.Repeat("It rolls back. ", 200)}
			m.refuse(strings.Repeat("no ", 500))
		},
	}
	for _, name := range []string{"web", strings.Repeat("配置🚀é-", 60)} {
		for screen, enter := range screens {
			m := busy(30, name)
			m.Board.Apply(&event.Note{Text: name})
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
	m.move(321)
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
	for _, row := range m.Board.Rows {
		m.Board.Apply(&event.StepFinished{Header: event.Header{Step: row.ID}, Verdict: event.Failed})
	}
	m.Board.Apply(&event.RunSettled{})
	for _, key := range "jt?" {
		if press(m, key); m.frame.movesEvery != 0 {
			t.Errorf("after %c a settled run ticks every %v", key, m.frame.movesEvery)
		}
	}
}

func TestPlanThatWasNeverDrawnCannotBeAccepted(t *testing.T) {
	m := busy(3, "web")
	m.Board.Apply(&event.ConfirmationNeeded{})
	if press(m, 'y'); m.screen() != onPlan {
		t.Fatal("a y that came before the plan's first frame accepted it")
	}
	if press(m, 'y'); m.screen() == onPlan {
		t.Error("a y after that frame did not")
	}
}

func TestNoKeyMeansTwoThingsOnOneScreen(t *testing.T) {
	taken := map[string]screen{}
	for _, section := range keyTable() {
		for _, a := range section.actions {
			for _, key := range a.keys.Keys() {
				if taken[key]&a.on != 0 {
					t.Errorf("%q is bound twice", key)
				}
				taken[key] |= a.on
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
