package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A usage is what a command and its children cost.
type usage struct {
	wall, cpu time.Duration
	peakBytes int
	exitCode  int
	output    string
}

// measure samples memory, since the kernel keeps no peak for a tree of processes, and Terraform's
// provider is a process of its own. A failing exit code is a result, not an error.
func measure(cmd *exec.Cmd) (usage, error) {
	var (
		used   usage
		output bytes.Buffer
	)
	cmd.Stdout, cmd.Stderr = &output, &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return used, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for sample := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-sample:
			used.peakBytes = max(used.peakBytes, residentBytes(cmd.Process.Pid))
		case err := <-ended:
			if err != nil && !errors.As(err, new(*exec.ExitError)) {
				return used, err
			}
			state := cmd.ProcessState
			used.wall, used.cpu = time.Since(began), state.UserTime()+state.SystemTime()
			used.exitCode, used.output = state.ExitCode(), output.String()
			return used, nil
		}
	}
}

// residentBytes sums the resident memory of a process and its descendants.
func residentBytes(root int) (total int) {
	// The places of the parent and the resident pages in proc_pid_stat(5), after the command's name.
	const parentField, residentField = 1, 21
	children, pages := map[int][]int{}, map[int]int{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= residentField {
			continue // it has exited
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		parent, _ := strconv.Atoi(fields[parentField])
		children[parent] = append(children[parent], pid)
		pages[pid], _ = strconv.Atoi(fields[residentField])
	}
	for queue := []int{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		total += pages[queue[0]] * os.Getpagesize()
	}
	return total
}
