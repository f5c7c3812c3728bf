//go:build unix

package cli_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
)

const gated = `
aws: {cluster: prod}
services:
  api: {image: "example/api:${tag}", approve: true}
`

func TestARunThatReadAPipeResumes(t *testing.T) {
	for name, c := range map[string]struct{ deploy, flag, resume string }{
		"substitution":   {"slipway deploy -y --var-file <(echo tag=v77)", "--var-file", "slipway resume -y --approve api --var-file <(echo tag=v77)"},
		"standard input": {"echo tag=v77 | slipway deploy -y --var-file /dev/stdin", "--var-file", "echo tag=v77 | slipway resume -y --approve api"},
		"redirection":    {"slipway deploy -y --var-file /dev/stdin < right.env", "--var-file", "mkdir in; cd in; slipway resume -y --approve api --var-file ../right.env"},
		"between files":  {"slipway deploy -y --var-file wrong.env --var-file <(echo tag=wrong) --var-file right.env", "--var-file", "slipway resume -y --approve api --var-file wrong.env"},
		"the same flags": {"slipway deploy -y --var-file wrong.env --var-file <(echo tag=v77)", "--var-file", "slipway resume -y --approve api --var-file wrong.env --var-file <(echo tag=v77)"},
		"a removed FIFO": {"mkfifo p; echo tag=v77 > p & slipway deploy -y --var-file p", "--var-file", "rm p; slipway resume -y --approve api --var-file right.env"},
		"the manifest":   {"slipway deploy -y --var-file right.env -f <(cat slipway.yaml)", "--file", "slipway resume -y --approve api -f <(cat slipway.yaml)"},
	} {
		t.Run(name, func(t *testing.T) {
			sh := shop(t, "")
			sh.File("slipway.yaml", gated)
			sh.File("right.env", "tag=v77")
			sh.File("wrong.env", "tag=wrong")
			sh.Script(c.deploy).Want(event.ExitIncomplete, " "+c.flag+" PATH")
			sh.Script(c.resume).Want(0, "succeeded")
		})
	}
}

func TestResumeSaysWhichFileToGiveAgain(t *testing.T) {
	sh := shop(t, "")
	sh.File("slipway.yaml", gated)
	sh.File("right.env", "tag=v77\ndb_password=swordfish")
	sh.Script("slipway deploy -y --var-file <(cat right.env)").Want(event.ExitIncomplete)
	sh.Run("resume", "-y").Want(event.ExitRefused, "/dev/fd/", "--var-file PATH")
	sh.Run("resume", "-y", "--var-file", "right.env", "--var-file", "right.env").Want(event.ExitRefused, "--var-file")
	sh.Script("slipway resume -y --var-file <(echo tag=other)").Want(event.ExitRefused, "render differently")
	// The journal still names the pipe, whatever stood in for it this time.
	sh.Run("resume", "-y", "--var-file", "right.env").Want(event.ExitIncomplete, "--var-file PATH")
	if journal := sh.Script(`cat "$SLIPWAY_STATE_DIR"/runs/*.jsonl`).Want(0).Out; strings.Contains(journal, "swordfish") {
		t.Error(journal)
	}
}
