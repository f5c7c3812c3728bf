//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestALostReportIsNotASuccess(t *testing.T) {
	sh := shop(t, "")
	sh.File("slipway.yaml", "aws: {cluster: prod}\nservices: {api: {image: example/api:v42}}")
	// Every write to a file that is open for reading fails, on any system.
	readOnly, err := os.Open(filepath.Join(sh.Dir, "slipway.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	reader, closedPipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closedPipe.Close()
	_ = reader.Close()
	run := func(out *os.File, args string) (*exec.Cmd, string) {
		var complaint strings.Builder
		cmd := sh.Command(strings.Fields(args)...)
		cmd.Stdout, cmd.Stderr = out, &complaint
		_ = cmd.Run()
		return cmd, complaint.String()
	}

	if cmd, said := run(readOnly, "deploy -y"); !cmd.ProcessState.Success() || !strings.Contains(said, "write the output") {
		t.Errorf("deploy: %v: %s", cmd.ProcessState, said)
	}
	id := strings.Fields(strings.Split(sh.Run("history").Want(0).Out, "\n")[1])[0]
	for _, args := range []string{
		"plan", "plan -o json", "status", "status -o json", "logs api", "validate", "validate -o json",
		"history", "history -o json", "history " + id, "demo --list", "--help", "help plan", "--version", "completion bash",
	} {
		if cmd, said := run(readOnly, args); cmd.ProcessState.Success() || strings.Count(said, "slipway: ") != 1 {
			t.Errorf("%s: %v: %s", args, cmd.ProcessState, said)
		}
		if cmd, said := run(closedPipe, args); cmd.ProcessState.Success() || strings.Contains(said, "slipway: ") {
			t.Errorf("%s, to a closed pipe: %v: %s", args, cmd.ProcessState, said)
		}
	}
}
