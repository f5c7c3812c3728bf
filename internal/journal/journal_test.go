package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
)

var web = event.Header{Step: "service/web", Try: 1}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// interrupted returns a store with one run, "r1", that was killed after an intent.
func interrupted(t testing.TB) (Store, []byte) {
	store := Store{t.TempDir()}
	w, err := store.Create(Header{Run: "r1", Verb: event.VerbDeploy, Steps: []string{web.Step}})
	check(t, err)
	w.Event(&event.Planned{Header: web})
	w.Event(&event.Log{Header: web, LogLine: event.LogLine{Text: "a log line"}})
	w.Event(&event.Cause{Header: web, Summary: "it crashed", Logs: []string{"a log line"}})
	check(t, w.Note(Memo{Step: web.Step, Try: 1, Op: "UpdateService", Values: map[string]string{"revision": "web:2"}}))
	check(t, w.Close())
	content, err := os.ReadFile(store.path("r1"))
	check(t, err)
	return store, content
}

func TestAJournalIsPrivateAndHoldsNoLogs(t *testing.T) {
	store, content := interrupted(t)
	info, err := os.Stat(store.path("r1"))
	check(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 || bytes.Contains(content, []byte("a log line")) {
		t.Errorf("mode %s, content %s", info.Mode(), content)
	}
}

func TestAJournalCutAnywhereOpensAndGoesOn(t *testing.T) {
	store, content := interrupted(t)
	for size := bytes.IndexByte(content, '\n'); size <= len(content); size += 1 + min(7, max(0, len(content)-size-3)) {
		check(t, os.WriteFile(store.path("r1"), content[:size], 0o600))
		run, w, err := store.Reopen("r1")
		check(t, err)
		p := run.Progress[web.Step]
		if inFlight := p != nil && p.InFlight; inFlight != (size >= len(content)-1) || !run.Interrupted() {
			t.Fatalf("cut at %d of %d: progress %+v", size, len(content), p)
		}
		w.Event(&event.RunFinished{ExitCode: 3})
		check(t, w.Close())
		if run, err = store.Open("r1"); err != nil || run.Finished.ExitCode != 3 {
			t.Fatalf("cut at %d: %+v, %v", size, run, err)
		}
	}
}

func TestAJournalSavedByAnEditorReadsTheSame(t *testing.T) {
	store, content := interrupted(t)
	saved := "\ufeff" + strings.ReplaceAll(string(content), "\n", "\r\n") + "\r\n"
	check(t, os.WriteFile(store.path("r1"), []byte(saved), 0o600))
	if run, err := store.Open("r1"); err != nil || run.Progress[web.Step].Memo.Values["revision"] != "web:2" {
		t.Errorf("%+v, %v", run, err)
	}
}

func TestADamagedOrNewerJournalIsNamedAndLeft(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`{"type":"cause"`, "\x00\x00", "line 3: it is damaged"},
		{`"try":1`, `"try":"x"`, "line 2: it is damaged"},
		{`"version":1`, `"version":2`, "version 2"},
		{`"type":"journal"`, `"type":"diary"`, "does not start as a journal"},
	} {
		store, content := interrupted(t)
		content = bytes.Replace(content, []byte(c.old), []byte(c.new), 1)
		check(t, os.WriteFile(store.path("r1"), content, 0o600))
		_, _, err := store.Reopen("r1")
		after, _ := os.ReadFile(store.path("r1"))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), store.path("r1")) || !bytes.Equal(after, content) {
			t.Errorf("with %q: %v", c.new, err)
		}
	}
}

func TestOnlyOneProcessResumesARun(t *testing.T) {
	store, _ := interrupted(t)
	_, first, err := store.Reopen("r")
	check(t, err)
	if _, _, err := store.Reopen("r1"); !errors.Is(err, errLocked) || !store.Active("r1") {
		t.Errorf("the second got %v", err)
	}
	check(t, first.Close())
	if store.Active("r1") {
		t.Error("still locked")
	}
}

// tightDisk writes what fits, as a full disk does.
type tightDisk struct {
	appendFile
	room chan int64
}

func (d tightDisk) WriteAt(p []byte, at int64) (int, error) {
	room := <-d.room
	d.room <- room
	if at+int64(len(p)) <= room {
		return d.appendFile.WriteAt(p, at)
	}
	n, _ := d.appendFile.WriteAt(p[:max(0, room-at)], at)
	return n, syscall.ENOSPC
}

func TestAFullDiskRefusesTheIntentAndRecovers(t *testing.T) {
	store, content := interrupted(t)
	_, w, err := store.Reopen("r1")
	check(t, err)
	room := make(chan int64, 1)
	room <- int64(len(content)) + 20
	w.file = tightDisk{w.file, room}
	intent := Memo{Step: web.Step, Try: 2, Op: "UpdateService"}
	if err := w.Note(intent); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "SLIPWAY_STATE_DIR") {
		t.Errorf("on a full disk: %v", err)
	}
	<-room
	room <- 1 << 20
	check(t, w.Note(intent))
	check(t, w.Close())
	if run, err := store.Open("r1"); err != nil || run.Progress[web.Step].Try != 2 {
		t.Errorf("%+v, %v", run, err)
	}
}

func TestPruningKeepsTheRecentAndTheNewest(t *testing.T) {
	store, content := interrupted(t)
	old := time.Now().Add(-keepFor - time.Hour)
	for i := range keepCount + 2 {
		path := store.path(fmt.Sprintf("a%03d", i))
		check(t, os.WriteFile(path, content, 0o600))
		if i != 0 {
			check(t, os.Chtimes(path, old, old))
		}
	}
	w, err := store.Create(Header{Run: "r2"})
	check(t, err)
	check(t, w.Close())
	ids, err := store.IDs()
	check(t, err)
	if last := ids[len(ids)-2:]; len(ids) != keepCount+1 || last[0] != "a004" || last[1] != "a000" {
		t.Errorf("%d journals, the oldest %v", len(ids), last)
	}
}

func FuzzParse(f *testing.F) {
	_, content := interrupted(f)
	f.Add(content)
	f.Add([]byte("{}\nnull\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if run, err := parse(bytes.NewReader(content)); err == nil && (run.Version != Version || run.intact > int64(len(content))) {
			t.Errorf("accepted %+v", run)
		}
	})
}
