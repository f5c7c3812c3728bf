package simulation

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var sabotage = flag.Bool("sabotage", false, "break the engine in several ways, and see the simulation notice each")

// An edit replaces text in a file, whose path is relative to the engine's internal folder.
type edit struct{ file, old, new string }

var sabotages = []struct {
	name, complaint string
	edits           []edit
}{
	{"a rollback counts as success", "is succeeded", []edit{
		{"ecs/follow.go", "return f.conclude(ctx, ending)", "if ending == rollout.RolledBack { ending = rollout.Succeeded }; return f.conclude(ctx, ending)"},
	}},
	{"a lost registration is sent again unseen", "is a duplicate revision", []edit{
		{"ecs/register.go", "if throttled && !lost {", "if throttled || lost {"},
	}},
	{"a lost update is sent again unseen", "was rolled out 2 times", []edit{
		{"ecs/write.go", "if w.want == nil {\n\t\treturn false, nil", "if w.want == nil || lost {\n\t\treturn false, nil"},
	}},
	{"a task is sent again with a new token", "times for 1 attempts: [", []edit{
		{"ecs/launch.go", "in.ClientToken = &token", "in.ClientToken = nil"},
	}},
	{"Azure writes carry no precondition", "lost the foreign rule", []edit{
		{"azure/armapi/raw.go", "req.Raw().Header.Set(write.header, write.value)", ""},
	}},
	{"Azure writes drop what slipway does not know", "lost a field", []edit{
		{"azure/armapi/raw.go", "if err := runtime.MarshalAsJSON(", `delete(write.body.Properties(), "addedNextYear"); if err := runtime.MarshalAsJSON(`},
	}},
	{"a lane admits everybody", "two registrations overlapped", []edit{
		{"worker/worker.go", "w.Lanes.Get(name)", "w.Lanes.Get(name + w.Step)"},
	}},
	{"a step starts after its need has failed", "started while", []edit{
		{"schedule/graph.go", "case n.verdict.OK():", "case n.verdict.OK() || n.verdict == event.RolledBack:"},
	}},
	{"a goroutine is left behind", "blocked goroutines remain", []edit{
		{"worker/worker.go", "result, err := action(ctx, w)", "go func() { <-make(chan int) }(); result, err := action(ctx, w)"},
	}},
	{"log lines are not masked", "a secret got out", []edit{
		{"ecs/secrets.go", "return s.mask.Hide(said)", "return said"},
		{"stream/scrub.go", "text.Clean(mask.Hide(v.String()))", "text.Clean(v.String())"},
	}},
}

// The edits reach the compiler as an overlay, so no source file changes.
func TestTheChecksBite(t *testing.T) {
	if !*sabotage {
		t.Skip("it compiles the engine once for each sabotage: run it with -sabotage")
	}
	for _, s := range sabotages {
		t.Run(s.name, func(t *testing.T) {
			out, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay(t, s.edits), "-run", "TestSimulation", ".", "-seeds", "200").CombinedOutput()
			complaints := strings.Count(string(out), s.complaint)
			if t.Logf("%d times: %s", complaints, s.complaint); complaints == 0 {
				t.Errorf("the simulation did not notice:\n%.2000s", out)
			}
		})
	}
}

func overlay(t *testing.T, edits []edit) string {
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	replace := map[string]string{}
	for _, e := range edits {
		path := filepath.Join("..", "..", "..", "engine", "internal", e.file)
		source, err := os.ReadFile(path)
		if err != nil || strings.Count(string(source), e.old) != 1 {
			t.Fatalf("%s does not hold %q exactly once: %v", path, e.old, err)
		}
		replace[path] = write([]byte(strings.Replace(string(source), e.old, e.new, 1)))
	}
	description, _ := json.Marshal(map[string]map[string]string{"Replace": replace})
	return write(description)
}
