// Package render evaluates Go templates and Jsonnet within limits of time, memory and output.
//
// Neither interpreter can be stopped from outside, and one built-in call can ask for gigabytes, so
// they run in a child process: this same executable, which the package's init turns into a worker.
// The worker only computes. Files, the environment and every function stay with the parent.
package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// The limits on one evaluation.
const (
	maxCPU       = time.Second
	maxMemory    = 96 << 20
	maxOutput    = 8 << 20
	maxCalls     = 2000
	maxArguments = 1 << 20
)

// A Language is what a text is written in.
type Language string

// The languages.
const (
	Template Language = "template"
	Jsonnet  Language = "Jsonnet"
)

// A Job is one text to evaluate.
type Job struct {
	Language Language
	// File names Text in errors, and is what Jsonnet's imports are relative to.
	File            string
	Text            string
	Funcs           map[string]Func
	ExtStr, ExtCode map[string]string
	// Import reads a file that Jsonnet imports.
	Import func(path string) (string, error) `json:"-"`
}

// A Func is a function that the text may call. Arguments and results are JSON values.
type Func struct {
	// Arity is the number of arguments in Jsonnet. Templates leave counting to Call.
	Arity int
	// Formats says that a template's arguments go through fmt.Sprintf, and Call gets the result.
	Formats bool
	Call    func(args []json.RawMessage) (json.RawMessage, error) `json:"-"`
}

// An Error is why a text could not be evaluated. Line is 0 where no place is to blame.
type Error struct {
	File         string
	Line, Column int
	Message      string
	// OverLimit says that the text went past a limit.
	OverLimit bool
	// Cause is the error of the Func or Import that ended the evaluation, if one did.
	Cause error `json:"-"`
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Cause }

// A report is a line from the worker: a call, an import, or the end of the job.
type report struct {
	Call   string            `json:",omitempty"`
	Args   []json.RawMessage `json:",omitempty"`
	Import string            `json:",omitempty"`
	Output string            `json:",omitempty"`
	Error  *Error            `json:",omitempty"`
}

// An answer is the parent's line after a call or an import.
type answer struct {
	Value  json.RawMessage `json:",omitempty"`
	Failed bool            `json:",omitempty"`
}

// A Worker evaluates one Job at a time. The zero value is ready, and starts its process on first use.
type Worker struct {
	process *exec.Cmd
	send    *json.Encoder
	receive *json.Decoder
}

// Run returns the job's output. A fault of the text is an *Error.
func (w *Worker) Run(ctx context.Context, job Job) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if w.process == nil {
		if err := w.start(); err != nil {
			return "", fmt.Errorf("cannot start the process that evaluates templates and Jsonnet: %w", err)
		}
	}
	process := w.process.Process
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()

	end, err := w.exchange(job)
	switch {
	case ctx.Err() != nil:
		w.Close()
		return "", ctx.Err()
	case err != nil:
		return "", w.exitError(job)
	case end.Error != nil:
		return "", end.Error
	}
	return end.Output, nil
}

// Close ends the worker's process. The Worker can be used again.
func (w *Worker) Close() {
	if w.process != nil {
		_ = w.process.Process.Kill()
		_ = w.process.Wait()
		w.process = nil
	}
}

func (w *Worker) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	process := exec.Command(self)
	// Two threads: one evaluates, and the other is free to watch it.
	process.Env = []string{workerVariable + "=1", "GOMAXPROCS=2"}
	var (
		in  io.Writer
		out io.Reader
	)
	if in, err = process.StdinPipe(); err != nil {
		return err
	}
	if out, err = process.StdoutPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	w.process, w.send, w.receive = process, json.NewEncoder(in), json.NewDecoder(out)
	w.send.SetEscapeHTML(false)
	return nil
}

// exchange sends the job and serves the worker until its last report. An error means that it died.
func (w *Worker) exchange(job Job) (report, error) {
	var cause error
	for err := w.send.Encode(job); ; {
		var r report
		if err == nil {
			err = w.receive.Decode(&r)
		}
		if err != nil {
			return report{}, err
		}
		var value json.RawMessage
		switch {
		case r.Call != "":
			value, cause = job.Funcs[r.Call].Call(r.Args)
		case r.Import != "":
			var text string
			text, cause = job.Import(r.Import)
			value, _ = json.Marshal(text)
		default:
			if r.Error != nil && cause != nil {
				r.Error.Cause, r.Error.Message = cause, cause.Error()
			}
			return r, nil
		}
		err = w.send.Encode(answer{Value: value, Failed: cause != nil})
	}
}

// exitError says why the worker died.
func (w *Worker) exitError(job Job) error {
	process := w.process
	w.Close()
	switch process.ProcessState.ExitCode() {
	case exitCPU:
		return limitError(job, fmt.Sprintf("is still computing after %v", maxCPU))
	case exitMemory, exitRuntime:
		return limitError(job, fmt.Sprintf("needs more than %d MiB of memory", maxMemory>>20))
	}
	return errors.New("the process that evaluates templates and Jsonnet ended early: " + process.ProcessState.String())
}

func limitError(job Job, what string) *Error {
	return &Error{
		File:      job.File,
		Message:   fmt.Sprintf("the %s %s, which is the limit; look for a loop or recursion that runs away", job.Language, what),
		OverLimit: true,
	}
}
