package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// workerVariable, set in a process's environment, makes it a worker.
const workerVariable = "SLIPWAY_INTERNAL_RENDER_WORKER"

// How a worker says which limit it met.
const (
	exitRuntime = 2 // the Go runtime's own code, for an allocation or a stack that it refuses
	exitCPU     = 71
	exitMemory  = 72
)

// The switch is here, not in main, so that the limits hold in any program that loads a manifest.
func init() {
	if os.Getenv(workerVariable) != "" {
		serve()
		os.Exit(0)
	}
}

// serve evaluates jobs until the parent closes the pipe.
func serve() {
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	debug.SetMaxStack(maxMemory / 2)
	send, receive := json.NewEncoder(os.Stdout), json.NewDecoder(os.Stdin)
	send.SetEscapeHTML(false)
	for {
		e := evaluation{send: send, receive: receive}
		if receive.Decode(&e.Job) != nil || send.Encode(e.run()) != nil {
			return
		}
	}
}

// An evaluation is the worker's side of a Job.
type evaluation struct {
	Job
	send    *json.Encoder
	receive *json.Decoder
	guard   guard
	calls   int
	// exceeded names the limit that ended the evaluation.
	exceeded string
}

var errStop = errors.New("stopped")

func (e *evaluation) run() report {
	e.guard = guard{deadline: cpuTime() + maxCPU}
	e.guard.resume()
	defer e.guard.pause()

	evaluate := e.template
	if e.Language == Jsonnet {
		evaluate = e.jsonnet
	}
	output, err := evaluate()
	if len(output) > maxOutput {
		e.exceeded = fmt.Sprintf("writes more than %d MiB", maxOutput>>20)
	}
	switch {
	case e.exceeded != "":
		return report{Error: limitError(e.Job, e.exceeded)}
	case err != nil:
		const longest = 1000
		if len(err.Message) > longest {
			err.Message = err.Message[:longest] + "…"
		}
		return report{Error: err}
	}
	return report{Output: output}
}

// call has the parent run a function.
func (e *evaluation) call(name string, args []any) (json.RawMessage, error) {
	r, size := report{Call: name}, 0
	for _, arg := range args {
		encoded, err := json.Marshal(arg)
		if err != nil {
			return nil, err
		}
		if size += len(encoded); size > maxArguments {
			e.exceeded = fmt.Sprintf("passes more than %d MiB to %s", maxArguments>>20, name)
			return nil, errStop
		}
		r.Args = append(r.Args, encoded)
	}
	return e.ask(r)
}

func (e *evaluation) ask(r report) (json.RawMessage, error) {
	if e.calls++; e.calls > maxCalls {
		e.exceeded = fmt.Sprintf("makes more than %d look-ups and imports", maxCalls)
		return nil, errStop
	}
	e.guard.pause()
	defer e.guard.resume()
	var a answer
	if e.send.Encode(r) != nil || e.receive.Decode(&a) != nil || a.Failed {
		return nil, errStop
	}
	return a.Value, nil
}

// A guard ends the process when it goes past a limit. It counts processor time, so that a busy
// machine or a slow look-up cannot fail an ordinary file.
type guard struct {
	deadline time.Duration
	stop     chan struct{}
}

func (g *guard) resume() {
	g.stop = make(chan struct{})
	go watch(g.deadline, g.stop)
}

func (g *guard) pause() { close(g.stop) }

func watch(deadline time.Duration, stop <-chan struct{}) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	tick := time.Tick(time.Millisecond)
	for {
		metrics.Read(memory)
		if memory[0].Value.Uint64()-memory[1].Value.Uint64() > maxMemory {
			os.Exit(exitMemory)
		}
		if cpuTime() > deadline {
			os.Exit(exitCPU)
		}
		select {
		case <-stop:
			return
		case <-tick:
		}
	}
}
