// Package host is the contract between the home screen, which knows runs only by their events, and
// the program around it, which can start them.
package host

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/slipway/slipway/engine/event"
)

// A Host starts what the operator asks for on the home screen. Its methods may block, and are called
// from several goroutines. Their errors say what to do next, and are safe to show.
type Host interface {
	// First is the place that the command line names.
	First() Place
	// ReadOnly reports whether Start and Connect refuse everything.
	ReadOnly() bool
	// SignIn returns what must have the terminal before a place can be watched, such as an MFA prompt, or nil.
	SignIn(ctx context.Context, at Place) Program
	// Watch starts an interactive watch of a place, and returns the place with what it chose filled in,
	// such as the only cluster. It fails with ErrChoose if there are several and none is named.
	Watch(ctx context.Context, at Place) (Run, Place, error)
	// Destinations returns where the operator can go from a place. With an error, some are missing.
	Destinations(ctx context.Context, from Place) ([]Destination, error)
	// Start starts an interactive run, which waits for its plan to be accepted.
	Start(ctx context.Context, at Place, change Change) (Run, error)
	// Connect checks that a shell or a port forward can work, and returns it, not yet running.
	Connect(ctx context.Context, at Place, to Connection) (Program, error)
}

// ErrChoose matches the error for a place that could be any of several.
var ErrChoose = errors.New("there are several places to choose from")

// A Run is ui.Run. Its events must be read to their end.
type Run interface {
	Events() <-chan event.Event
	Do(context.Context, event.Command) error
	Ask(context.Context, event.Query) (event.Answer, error)
}

// A Place is what the home screen shows. An empty field is left to the manifest or the environment.
type Place struct {
	// Cluster, if set, has the rows be that cluster's services, whatever manifest there is.
	Cluster string
	// Environment, beside a Cluster, only supplies the region and the profile.
	Environment string
	Region      string
	Profile     string
	// Demo is the simulated account, and goes with no other fields but Cluster and Region.
	Demo bool
}

// A Destination is a place that differs from the present one in one respect.
type Destination struct {
	// Kind is "manifest", "environment", "cluster", "region" or "profile".
	Kind, Name string
	Place      Place
}

// A Change is what one of the keys that write asks for. Each verb reads only its own fields.
type Change struct {
	Verb event.Verb
	// Steps are ids.
	Steps []string

	// Image is a tag or a whole image, for a deploy. Only the chosen container's image changes.
	Image string
	// Container is for a deploy or an env. Empty means each service's main one.
	Container string
	// To is the FAMILY:N that a rollback goes to, in place of the last good revision.
	To string
	// Count, Min and Max are for a scale. nil is one that stays.
	Count, Min, Max *int32
	// Set and Unset are the variables of an env.
	Set   map[string]string
	Unset []string
	// Reason and For are those of a lock. A For of 0 lasts until it is unlocked.
	Reason string
	For    time.Duration
	// Task is the one that a stop is for.
	Task string
}

// A Connection is a shell in a task or, with Ports, a port forward to it.
type Connection struct {
	Step string
	// Shown is where the screen shows the step, if it knows. A connection to anywhere else is refused.
	Shown event.Target
	// Task and Container may be empty, for a healthy task and its main container.
	Task, Container string
	// Ports is LOCAL:[HOST:]PORT.
	Ports string
}

// A Program has the terminal to itself while it runs. It is tea.ExecCommand.
type Program interface {
	Run() error
	SetStdin(io.Reader)
	SetStdout(io.Writer)
	SetStderr(io.Writer)
}
