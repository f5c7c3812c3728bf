package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

// bothWays runs a line with the manifest, whose tag is not given, and then with --cluster.
func bothWays(t *testing.T, sh *clitest.Shell, line string, code int, texts ...string) {
	t.Helper()
	verb, rest, _ := strings.Cut(line, " ")
	for _, source := range []string{" ", " --cluster prod "} {
		result := sh.Run(strings.Fields(verb + source + rest)...)
		lacks := func(text string) bool { return !strings.Contains(result.Out+result.Err, text) }
		if result.Code != code || slices.ContainsFunc(texts, lacks) {
			t.Errorf("want exit %d and %q from %s", code, texts, result)
		}
	}
}

func wantNoTrace(t *testing.T, sh *clitest.Shell) {
	t.Helper()
	if n := writes(sh); n > 0 {
		t.Errorf("%d writes", n)
	}
	_ = filepath.WalkDir(sh.StateDir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("%s was written", path)
		}
		return nil
	})
}

func TestReadingCommandsTakeGlobsAndNeedNoTag(t *testing.T) {
	sh := team(t)
	for line, texts := range map[string][]string{
		"status w*":        {"service/web", "service/worker", "shop:v100"},
		"watch w*":         {"service/web", "service/worker"},
		"logs w* --tail 9": {"web", "worker"},
		"deployments w*":   {"service/web", "service/worker", "shop:v99"},
		"env w*":           {"web", "worker"},
	} {
		bothWays(t, sh, line, 0, texts...)
	}
	if n := writes(sh); n > 0 {
		t.Errorf("%d writes", n)
	}
	sh.Run("plan").Want(2, "tag")
}

func TestADryRunPrintsThePlanAndLeavesNoTrace(t *testing.T) {
	sh := team(t)
	sh.AWS.Tag("service/prod/geo", map[string]string{"slipway:lock": "a freeze"})
	sh.AWS.AddService(awssim.Service{Name: "slow", Timing: awssim.Timing{Rollout: time.Hour}})
	sh.AWS.DeployImage("prod", "slow", "example/slow:v2")
	sh.File("slipway.yaml", sh.Read("slipway.yaml")+"  slow: {image: 'example/slow:${tag}'}\n")
	for line, text := range map[string]string{
		"rollback --dry-run w*":         "shop:v99",
		"abort --dry-run s*":            "stop the rollout",
		"restart --dry-run w*":          "worker",
		"scale --dry-run w*=3":          "2 -> 3",
		"scale --dry-run w* --min 1":    "2 -> 1",
		"env --dry-run w* MODE=live":    "MODE",
		"run --dry-run wo* -- bin/task": "bin/task",
		"lock --dry-run w* -m incident": "incident",
		"unlock --dry-run g*":           "a freeze",
	} {
		bothWays(t, sh, line, 0, text)
	}
	sh.Run("deploy", "--dry-run", "w*", "--var", "tag=v101").Want(0, "shop:v101")
	wantNoTrace(t, sh)
}

func TestARunOverAGlobIsUndoneWithoutItsTag(t *testing.T) {
	for name, source := range map[string][]string{"manifest": {"--var", "tag=v1"}, "cluster": {"--cluster", "prod"}} {
		t.Run(name, func(t *testing.T) {
			sh := team(t)
			wantMinimums := func(web, worker int) {
				t.Helper()
				if got := [2]int{sh.AWS.Autoscaling("prod", "web").Min, sh.AWS.Autoscaling("prod", "worker").Min}; got != [2]int{web, worker} {
					t.Fatalf("the minimums are %v, not %d and %d", got, web, worker)
				}
			}
			scaled := sh.Run(append([]string{"scale", "w*", "--min", "1", "--yes", "-o", "json"}, source...)...).Want(0)
			run, before := clitest.Events[*event.RunStarted](scaled)[0].Run, writes(sh)
			sh.Run("rollback", "--run", run, "--dry-run").Want(0, "1 -> 2")
			if runs := strings.Count(sh.Run("history", "-o", "json").Out, "\n"); writes(sh) != before || runs != 1 {
				t.Errorf("the dry run sent %d writes, and %d runs are listed", writes(sh)-before, runs)
			}
			wantMinimums(1, 1)
			sh.Run("rollback", "--run", run, "wo*", "--yes").Want(0)
			wantMinimums(1, 2)
		})
	}
}

func TestBadInputSaysWhatToTypeInstead(t *testing.T) {
	sh := team(t)
	for line, texts := range map[string][]string{
		"restart x* --yes":                {`"x*"`, "worker"},
		"logs wbe":                        {"wbe", "web"},
		"run w* --yes -- true":            {"web", "worker", "one"},
		"rollback web --before 9999h -y":  {"history", "--to"},
		"scale web --min 9 --max 3 --yes": {"--min", "--max"},
		"env web =hunter2 --yes":          {"NAME=VALUE"},
	} {
		bothWays(t, sh, line, 2, texts...)
	}
	sh.Run("status", "--cluster", "prod", "wbe").Want(0, "missing", "geo, web, worker")
	sh.Run("status", "--cluster", "pord").Want(2, "pord", "prod")
	wantNoTrace(t, sh)
}
