package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// A bench is the sandbox, and the two tools pointed at it.
type bench struct {
	cloud                       *awssim.Cloud
	terraform, plugins, slipway string
	scratch                     string
	env                         []string
}

func newBench(ctx context.Context, cloud *awssim.Cloud, url, prefix, scratch string) (*bench, error) {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return nil, err
	}
	b := &bench{
		cloud: cloud, scratch: scratch, slipway: filepath.Join(scratch, "slipway"),
		terraform: filepath.Join(prefix, "bin", "terraform"), plugins: filepath.Join(prefix, "plugins"),
		env: append(sandbox.Environment(url), "HOME="+scratch, "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_CLI_ARGS=-no-color", "TF_VAR_endpoint="+url),
	}
	log.Print("building slipway")
	return b, prepare(exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", b.slipway, "github.com/slipway/slipway"))
}

// prepare runs a command that is not measured, and must succeed.
func prepare(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func (b *bench) command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, b.env
	// Killed outright, Terraform would leave its provider running.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	return cmd
}

// project returns a new folder that holds both tools' files, with Terraform initialised.
func (b *bench) project(ctx context.Context, files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(b.scratch, "project-")
	if err != nil {
		return "", err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	return dir, prepare(b.command(ctx, dir, b.terraform, "init", "-plugin-dir="+b.plugins))
}

// A tool is a command line that does a project's work, given its variables.
type tool struct {
	name, program string
	args          []string
	varFlag       string
}

func (b *bench) terraformAt(parallelism int) tool {
	flag := fmt.Sprint("-parallelism=", parallelism)
	name := "Terraform, `" + flag + "`"
	if parallelism == defaultParallelism {
		name += " (default)"
	}
	return tool{name, b.terraform, []string{"apply", "-auto-approve", "-input=false", flag}, "-var"}
}

func (b *bench) slipwayDeploy() tool {
	return tool{"slipway", b.slipway, []string{"deploy", "--yes"}, "--var"}
}

func (b *bench) invocation(ctx context.Context, c tool, dir string, vars ...string) *exec.Cmd {
	args := slices.Clone(c.args)
	for _, v := range vars {
		args = append(args, c.varFlag, v)
	}
	return b.command(ctx, dir, c.program, args...)
}

func printHeading(title string) {
	fmt.Printf("%s\n\n", title)
	fmt.Println("| Tool | Wall time | First write | CPU | Peak memory | Calls | Throttled | Collisions | Exit code | Done |")
	fmt.Println(strings.Repeat("| --- ", 10) + "|")
}

// runTool runs a tool against full token buckets and prints its row. done is called as soon as the
// tool has exited, so work that it did not wait for does not count.
func (b *bench) runTool(ctx context.Context, c tool, cmd *exec.Cmd, total int, done func() int) error {
	select {
	case <-time.After(refill):
	case <-ctx.Done():
		return ctx.Err()
	}
	b.cloud.ResetCalls()
	began := time.Now()
	used, err := measure(cmd)
	if err != nil {
		return err
	}
	finished, counts, calls := done(), b.cloud.Counts(), b.cloud.Calls()
	first := slices.IndexFunc(calls, func(call awssim.Call) bool { return call.Write })
	if first < 0 || ctx.Err() != nil {
		return fmt.Errorf("%s did not get to do the work:\n%s", c.name, used.output)
	}
	fmt.Printf("| %s | %.1f s | %.1f s | %.1f s | %d MB | %d | %d | %d | %d | %d of %d |\n",
		c.name, used.wall.Seconds(), calls[first].At.Sub(began).Seconds(), used.cpu.Seconds(), used.peakBytes/1e6,
		counts.Calls, counts.Throttles, counts.Collisions, used.exitCode, finished, total)
	return nil
}
