package ui_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/vt"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui"
)

// A screen is a terminal emulator that may be written and read at once.
type screen struct {
	mu       sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
	bells    int
}

// newScreen returns a screen that sends its replies to the program's input.
func newScreen(t testing.TB, width, height int, input io.Writer) *screen {
	s := &screen{emulator: vt.NewEmulator(width, height)}
	s.emulator.SetCallbacks(vt.Callbacks{Bell: func() { s.bells++ }})
	go func() { _, _ = io.Copy(input, s.emulator) }()
	t.Cleanup(func() { s.emulator.InputPipe().(io.Closer).Close() })
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw.Write(p)
	return s.emulator.Write(p)
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

func (s *screen) written() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.raw.String()
}

func (s *screen) fullScreen() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.IsAltScreen()
}

// line returns the first line that holds all the words, with single spaces between its own.
func (s *screen) line(words ...string) string {
next:
	for line := range strings.Lines(s.text()) {
		line = strings.Join(strings.Fields(line), " ")
		for _, word := range words {
			if !strings.Contains(line, word) {
				continue next
			}
		}
		return line
	}
	return ""
}

// A keyboard is input with a buffer, as a terminal's is.
type keyboard chan string

func (k keyboard) Write(p []byte) (int, error) {
	k <- string(p)
	return len(p), nil
}

func (k keyboard) Read(p []byte) (int, error) {
	keys, open := <-k
	if !open {
		return 0, io.EOF
	}
	return copy(p, keys), nil
}

// A terminal is the console on an emulator, inside a synctest bubble.
type terminal struct {
	*screen
	t    *testing.T
	keys keyboard
	done chan struct{}
	code int
	err  error
}

const (
	enter, esc, tab, backTab = "\r", "\x1b", "\t", "\x1b[Z"
	up, down, pageDown       = "\x1b[A", "\x1b[B", "\x1b[6~"
	ctrlC, backspace         = "\x03", "\x7f"
	ctrlK, ctrlR, ctrlU      = "\x0b", "\x12", "\x15"
)

func open(t *testing.T, run ui.Run, width, height int, adjust ...func(*ui.Options)) *terminal {
	term := start(t, func(opts ui.Options) (int, error) { return ui.Show(context.Background(), run, opts) }, width, height, adjust...)
	t.Cleanup(func() {
		if scripted, ok := run.(*script); ok {
			scripted.end()
		} else {
			_ = run.Do(context.Background(), event.Detach{})
		}
		<-term.done
	})
	return term
}

// start calls show with a terminal. The test must see to it that show returns.
func start(t *testing.T, show func(ui.Options) (int, error), width, height int, adjust ...func(*ui.Options)) *terminal {
	term := &terminal{t: t, keys: make(keyboard, 64), done: make(chan struct{})}
	t.Cleanup(func() {
		synctest.Wait()
		close(term.keys)
	})
	term.screen = newScreen(t, width, height, term.keys)
	_, _ = term.emulator.WriteString("\x1b[20h") // a line feed returns the carriage, as a terminal's driver sees to
	opts := ui.Options{
		Format: ui.Console, In: term.keys, Out: term.screen, Err: term.screen,
		Environ: []string{"TERM=xterm-256color", "LANG=C.UTF-8", "CLICOLOR_FORCE=1", fmt.Sprint("COLUMNS=", width), fmt.Sprint("LINES=", height)},
	}
	for _, change := range adjust {
		change(&opts)
	}
	go func() {
		defer close(term.done)
		term.code, term.err = show(opts)
	}()
	return term
}

func environ(entries ...string) func(*ui.Options) {
	return func(o *ui.Options) { o.Environ = append(o.Environ, entries...) }
}

// pass lets time go by in the bubble, and the screen catch up.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

const moment = 200 * time.Millisecond

func (term *terminal) press(keys ...string) {
	for _, key := range keys {
		pass(moment)
		term.keys <- key
	}
	pass(moment)
}

// see waits, for minutes of the bubble's time if need be, for a line that holds all the words.
func (term *terminal) see(words ...string) {
	term.t.Helper()
	synctest.Wait()
	for deadline := time.Now().Add(5 * time.Minute); term.line(words...) == ""; pass(moment) {
		if time.Now().After(deadline) {
			term.t.Fatalf("no line holds %q:\n%s", words, term.text())
		}
	}
}

func (term *terminal) seeNo(words ...string) {
	term.t.Helper()
	pass(moment)
	if term.line(words...) != "" {
		term.t.Fatalf("a line holds %q:\n%s", words, term.text())
	}
}

// exit waits for Show to return, and checks its exit code and that the terminal is as it was.
func (term *terminal) exit(want int) {
	term.t.Helper()
	select {
	case <-term.done:
	case <-time.After(time.Minute):
		term.t.Fatalf("the console is still open:\n%s", term.text())
	}
	if term.code != want || term.err != nil {
		term.t.Errorf("Show returned %d, %v; want %d\n%s", term.code, term.err, want, term.text())
	}
	if term.fullScreen() || term.emulator.CursorHidden() {
		term.t.Error("the terminal was not restored")
	}
}
